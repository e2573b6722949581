#include "plugin/polly/Draft.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;
using namespace pollyufc;

namespace {

constexpr char NumberProperty[] = "pollyufc.number";
constexpr char ErrnoMetadata[] = "pollyufc.errno";

/// The constant that all callers pass for \p A, or null.
Constant *findConstantArgument(Argument &A) {
  Function &F = *A.getParent();
  if (!F.hasLocalLinkage() || F.hasAddressTaken() || !A.getType()->isIntegerTy())
    return nullptr;
  Constant *Common = nullptr;
  for (User *U : F.users()) {
    auto *Call = dyn_cast<CallBase>(U);
    auto *Passed = Call ? dyn_cast<ConstantInt>(Call->getArgOperand(A.getArgNo())) : nullptr;
    if (!Passed || (Common && Common != Passed))
      return nullptr;
    Common = Passed;
  }
  return Common;
}

enum class ErrnoKind { Other, Domain, Range };

/// The one error that a function of libm can report.
ErrnoKind getErrnoKind(const CallInst &Call, const TargetLibraryInfo &TLI) {
  LibFunc Known;
  if (Call.doesNotAccessMemory() || Call.use_empty() || !TLI.getLibFunc(Call, Known))
    return ErrnoKind::Other;
  StringRef Name = Call.getCalledFunction()->getName();
  Name.consume_back("f");
  return StringSwitch<ErrnoKind>(Name)
      .Cases({"sqrt", "sin", "cos", "acos", "acosh"}, ErrnoKind::Domain)
      .Cases({"exp", "exp2", "expm1", "sinh", "cosh", "tanh"}, ErrnoKind::Range)
      .Default(ErrnoKind::Other);
}

bool hasFreedCall(const Function &F) {
  return any_of(instructions(F), [](const Instruction &I) { return I.getMetadata(ErrnoMetadata); });
}

} // namespace

Draft::Draft(Function &Original, FunctionAnalysisManager &FAM)
    : Original(Original), FAM(FAM),
      Copy(Function::Create(Original.getFunctionType(), Original.getLinkage(),
                            Original.getAddressSpace(), "", Original.getParent())) {
  Copy->copyAttributesFrom(&Original);
  Copy->setSubprogram(Original.getSubprogram());
  // Polly's options and remarks, and the functions that it outlines, go by the name.
  Copy->takeName(&Original);
  copyBody();
  numberLoops();
}

/// The draft shares the original's debug information, since only one of the two survives.
void Draft::copyBody() {
  ValueToValueMapTy Map;
  for (auto [From, To] : zip(Original.args(), Copy->args())) {
    Constant *Passed = findConstantArgument(From);
    Map[&From] = Passed ? static_cast<Value *>(Passed) : &To;
    To.setName(From.getName());
  }
  SmallVector<BasicBlock *> Blocks;
  for (BasicBlock &Block : Original) {
    Blocks.push_back(CloneBasicBlock(&Block, Map, "", Copy, nullptr, /*MapAtoms=*/false));
    Map[&Block] = Blocks.back();
  }
  remapInstructionsInBlocks(Blocks, Map);
}

void Draft::numberLoops() {
  append_range(OriginalLoops, FAM.getResult<LoopAnalysis>(Original).getLoopsInPreorder());
  for (auto [Number, L] : enumerate(FAM.getResult<LoopAnalysis>(*Copy).getLoopsInPreorder()))
    addStringMetadataToLoop(L, NumberProperty, Number);
}

Loop *Draft::findOriginal(const Loop &L) const {
  std::optional<int> Number = getOptionalIntLoopAttribute(&L, NumberProperty);
  return Number && size_t(*Number) < OriginalLoops.size() ? OriginalLoops[*Number] : nullptr;
}

void Draft::freeMathCalls() {
  const LoopInfo &LI = FAM.getResult<LoopAnalysis>(*Copy);
  const TargetLibraryInfo &TLI = FAM.getResult<TargetLibraryAnalysis>(*Copy);
  SmallVector<CallInst *> Calls;
  for (Instruction &I : instructions(*Copy)) {
    auto *Call = dyn_cast<CallInst>(&I);
    if (!Call || !Call->getCalledFunction())
      continue;
    if (Call->getCalledFunction()->getName() == "__errno_location")
      return;
    if (LI.getLoopFor(I.getParent()) && getErrnoKind(*Call, TLI) != ErrnoKind::Other)
      Calls.push_back(Call);
  }
  if (!all_equal(map_range(Calls, [&](CallInst *Call) { return getErrnoKind(*Call, TLI); })))
    return;
  for (CallInst *Call : Calls) {
    Call->setMetadata(ErrnoMetadata, MDNode::get(Call->getContext(), {}));
    Call->setDoesNotAccessMemory();
  }
}

/// Polly appends the functions that it outlines to the module.
std::vector<Function *> Draft::findOutlined() const {
  std::vector<Function *> Outlined;
  for (Function &F : make_range(std::next(Copy->getIterator()), Copy->getParent()->end()))
    if (!F.isDeclaration())
      Outlined.push_back(&F);
  return Outlined;
}

bool Draft::lostErrno() const {
  return any_of(findOutlined(), [](const Function *F) { return hasFreedCall(*F); });
}

void Draft::adopt() {
  FAM.clear(Original, Copy->getName());
  FAM.clear(*Copy, Copy->getName());
  OriginalLoops.clear();
  for (Instruction &I : instructions(*Copy))
    if (I.getMetadata(ErrnoMetadata)) {
      I.setMetadata(ErrnoMetadata, nullptr);
      cast<CallInst>(I).removeFnAttr(Attribute::Memory);
    }
  for (BasicBlock &Block : Original)
    Block.dropAllReferences();
  Original.erase(Original.begin(), Original.end());
  Original.splice(Original.end(), Copy);
  for (auto [From, To] : zip(Copy->args(), Original.args()))
    From.replaceAllUsesWith(&To);
}

Draft::~Draft() {
  std::vector<Function *> Unused = Copy->empty() ? std::vector<Function *>() : findOutlined();
  Unused.push_back(Copy);
  Original.takeName(Copy);
  for (Function *F : Unused) {
    FAM.clear(*F, F->getName());
    F->dropAllReferences();
  }
  for (Function *F : Unused)
    F->eraseFromParent();
}
