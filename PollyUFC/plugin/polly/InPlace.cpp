// Polly gives an access one array. But it copies a call of the loaded value and the source's
// address, and so computes that address in the new loops.
#include "plugin/polly/InPlace.h"

#include "plugin/polly/NewCode.h"

#include "polly/ScopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using namespace pollyufc;

static constexpr StringLiteral MarkerName = "pollyufc.in_place.marker";

/// A micro-kernel cannot follow a counter through a cast or a quotient.
bool pollyufc::canReadInPlace(polly::MemoryAccess &Access) {
  polly::ScopStmt &Stmt = *Access.getStatement();
  auto *Load = dyn_cast_or_null<LoadInst>(Access.getAccessInstruction());
  if (!Load || Access.hasNewAccessRelation() || Load->getParent() != Stmt.getBasicBlock() ||
      !is_contained(Stmt.getInstructions(), Load))
    return false;
  ScalarEvolution &SE = *Stmt.getParent()->getSE();
  return !SCEVExprContains(SE.getSCEV(Load->getPointerOperand()), [&](const SCEV *Part) {
    return !isa<SCEVAddExpr, SCEVAddRecExpr>(Part) &&
           !SE.isLoopInvariant(Part, Stmt.getLoopForDimension(0));
  });
}

void pollyufc::markInPlaceReads(ArrayRef<InPlaceRead> Reads) {
  for (auto [Number, Read] : enumerate(Reads)) {
    auto *Load = cast<LoadInst>(Read.Access->getAccessInstruction());
    IRBuilder<> B(Load->getNextNode());
    FunctionCallee Marker = Load->getModule()->getOrInsertFunction(
        MarkerName, FunctionType::get(B.getVoidTy(), /*isVarArg=*/true));
    polly::ScopStmt &Stmt = *Read.Access->getStatement();
    std::vector<Instruction *> Listed = Stmt.getInstructions();
    Listed.insert(std::next(find(Listed, Load)),
                  B.CreateCall(Marker, {B.getInt32(Number), Load, Load->getPointerOperand()}));
    Stmt.setInstructions(Listed);
  }
}

/// The select comes after an operation that scaleWhileCopying might move into the copy.
static void selectInPlace(Value *IsPacked, LoadInst &Packed, LoadInst &InPlace) {
  Instruction *First = &Packed, *Second = &InPlace;
  if (Packed.hasOneUse() && isa<BinaryOperator>(Packed.user_back())) {
    First = Packed.user_back();
    Second = First->clone();
    Second->replaceUsesOfWith(&Packed, &InPlace);
    Second->insertAfter(First);
  }
  auto *Either = SelectInst::Create(IsPacked, Second, Second, "", std::next(Second->getIterator()));
  First->replaceAllUsesWith(Either);
  Either->setTrueValue(First);
  Either->setDebugLoc(First->getDebugLoc());
  for (Instruction *Marked : std::array<Instruction *, 2>{Either, &InPlace})
    Marked->setMetadata(InPlaceKind, MDNode::get(Marked->getContext(), {}));
}

void pollyufc::emitInPlaceReads(polly::Scop &S, ArrayRef<InPlaceRead> Reads) {
  if (Reads.empty())
    return;
  SizeExpressions Sizes(S, &findVersionBranch(S));
  SmallVector<Value *> Tests;
  for (const InPlaceRead &Read : Reads)
    Tests.push_back(Sizes.test(Read.Packed, isl::set::universe(S.getParamSpace())));
  Function *Marker = S.getFunction().getParent()->getFunction(MarkerName);
  while (!Marker->use_empty()) {
    auto *Call = cast<CallInst>(Marker->user_back());
    uint64_t Number = cast<ConstantInt>(Call->getArgOperand(0))->getZExtValue();
    auto *Source = cast<LoadInst>(Reads[Number].Access->getAccessInstruction());
    auto *Packed = cast<LoadInst>(Call->getArgOperand(1));
    LoadInst *InPlace = Packed == Source
                            ? nullptr
                            : IRBuilder<>(Call).CreateAlignedLoad(
                                  Source->getType(), Call->getArgOperand(2), Source->getAlign());
    Call->eraseFromParent();
    if (InPlace)
      selectInPlace(Tests[Number], *Packed, *InPlace);
  }
  Marker->eraseFromParent();
}
