// Finds each statement in the code that Polly generates. Polly builds its loads and stores anew,
// without their metadata, but copies a call as it is, and gives each instance a block of its own.
#include "plugin/polly/StatementMarkers.h"

#include "plugin/core/Tags.h"
#include "plugin/support/LoopAnalyses.h"

#include "polly/ScopInfo.h"
#include "llvm/ADT/MapVector.h"

using namespace llvm;
using namespace pollyufc::core;

namespace pollyufc {
namespace {

/// A function of the region's and the statement's number. Its own body holds the calls that Polly
/// copies, so that the original code stays as it is.
constexpr StringLiteral MarkerName = "pollyufc.core.marker";

Function &markerOf(Module &M) {
  if (Function *Marker = M.getFunction(MarkerName))
    return *Marker;
  LLVMContext &Context = M.getContext();
  Type *Int = Type::getInt32Ty(Context);
  Function *Marker =
      Function::Create(FunctionType::get(Type::getVoidTy(Context), {Int, Int}, false),
                       GlobalValue::InternalLinkage, MarkerName, M);
  ReturnInst::Create(Context, BasicBlock::Create(Context, "", Marker));
  return *Marker;
}

unsigned numberOf(const CallInst &Call, unsigned Operand) {
  return cast<ConstantInt>(Call.getArgOperand(Operand))->getZExtValue();
}

/// Instances under a guard are alternatives to each other, as on the edges of a tile.
unsigned countRepeats(ArrayRef<BasicBlock *> Instances, const Loop &L, const DominatorTree &DT) {
  const BasicBlock *Latch = L.getLoopLatch();
  auto AlwaysRuns = [&](const BasicBlock *BB) { return Latch && DT.dominates(BB, Latch); };
  return std::max<unsigned>(count_if(Instances, AlwaysRuns), 1);
}

void replaceMarkers(Function &F, const Function &Marker) {
  LoopAnalyses Loops(F);
  MapVector<std::tuple<unsigned, unsigned, Loop *>, SmallVector<BasicBlock *, 1>> Copies;
  for (BasicBlock &BB : F) {
    for (Instruction &I : make_early_inc_range(BB)) {
      auto *Call = dyn_cast<CallInst>(&I);
      if (!Call || Call->getCalledOperand() != &Marker)
        continue;
      if (Loop *L = Loops.LI.getLoopFor(&BB))
        Copies[{numberOf(*Call, 0), numberOf(*Call, 1), L}].push_back(&BB);
      Call->eraseFromParent();
    }
  }
  for (const auto &[Key, Blocks] : Copies) {
    auto [Region, Statement, L] = Key;
    SmallVector<ArrayRef<BasicBlock *>> Instances;
    for (BasicBlock *const &BB : Blocks)
      Instances.emplace_back(BB);
    tagCopy({Region, Statement, countRepeats(Blocks, *L, Loops.DT)}, Instances, L, Loops.SE);
  }
}

} // namespace

void markStatement(polly::ScopStmt &Stmt, unsigned Region, unsigned Statement) {
  if (Stmt.isCopyStmt())
    return;
  Function &Marker = markerOf(*Stmt.getEntryBlock()->getModule());
  Type *Int = Marker.getArg(0)->getType();
  Stmt.prependInstruction(
      CallInst::Create(&Marker, {ConstantInt::get(Int, Region), ConstantInt::get(Int, Statement)},
                       "", Marker.front().begin()));
}

void tagMarkedStatements(Module &M) {
  Function *Marker = M.getFunction(MarkerName);
  if (!Marker)
    return;
  Marker->deleteBody();
  while (!Marker->use_empty())
    replaceMarkers(*cast<CallInst>(Marker->user_back())->getFunction(), *Marker);
  Marker->eraseFromParent();
}

} // namespace pollyufc
