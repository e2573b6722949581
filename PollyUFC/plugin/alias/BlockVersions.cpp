#include "plugin/alias/BlockVersions.h"

#include "plugin/alias/Folding.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/BlockFrequencyInfo.h"
#include "llvm/Analysis/OptimizationRemarkEmitter.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace {

constexpr int64_t MaxBlockBytes = 1 << 16;
constexpr double InstructionsPerPair = 4;
/// Of the function's instructions. This is all that a call with overlapping blocks loses.
constexpr double MaxTestShare = 0.04;
constexpr double MinSavedAccessShare = 0.25;
/// Copies are compiled too. They may add this share of the module's instructions, or this many.
constexpr double MaxGrowthShare = 0.1;
constexpr unsigned FreeGrowth = 3000;

/// The bytes that a function may touch around an argument or a variable.
struct Block {
  int64_t Begin = MaxBlockBytes, End = -MaxBlockBytes;
  bool IsWritten = false;
};

using Blocks = MapVector<Value *, Block>;
using BlockPair = std::pair<Value *, Value *>;

/// Whether a call from \p F to a copy of itself would do just what \p F does.
bool canForward(const Function &F) {
  return !F.isVarArg() && !F.hasFnAttribute(Attribute::Cold) && !F.hasPersonalityFn() &&
         is_contained({CallingConv::C, CallingConv::Fast}, F.getCallingConv()) &&
         none_of(F, std::mem_fn(&BasicBlock::hasAddressTaken)) &&
         none_of(F.args(), std::mem_fn(&Argument::hasPassPointeeByValueCopyAttr));
}

bool hasOnlyPlainAccesses(const Function &F) {
  return all_of(instructions(F), [](const Instruction &I) {
    if (isa<LoadInst, StoreInst>(I))
      return !I.isVolatile() && !I.isAtomic();
    if (const auto *Call = dyn_cast<IntrinsicInst>(&I))
      return Call->isAssumeLikeIntrinsic() || Call->hasFnAttr(Attribute::Speculatable);
    return !isa<CallBase>(I) && !I.mayReadOrWriteMemory();
  });
}

/// Returns false if \p Access may lie anywhere.
bool addAccess(Blocks &Found, Instruction &Access, ScalarEvolution &SE) {
  const SCEV *Address = SE.getSCEV(getLoadStorePointerOperand(&Access));
  const auto *Root = dyn_cast<SCEVUnknown>(SE.getPointerBase(Address));
  if (!Root || getLoadStoreAddressSpace(&Access) != 0)
    return false;
  Value *Base = Root->getValue();
  const auto *Variable = dyn_cast<GlobalVariable>(Base);
  if (isa<AllocaInst>(Base) || (Variable && Variable->isConstant()))
    return true;
  TypeSize Bytes = Access.getDataLayout().getTypeStoreSize(getLoadStoreType(&Access));
  ConstantRange Offsets = SE.getSignedRange(SE.removePointerBase(Address));
  if ((!Variable && !isa<Argument>(Base)) || Bytes.isScalable() || Offsets.isEmptySet() ||
      Offsets.getSignedMin().slt(-MaxBlockBytes) || Offsets.getSignedMax().sgt(MaxBlockBytes))
    return false;
  Block &Around = Found[Base];
  Around.Begin = std::min(Around.Begin, Offsets.getSignedMin().getSExtValue());
  Around.End = std::max<int64_t>(Around.End, Offsets.getSignedMax().getSExtValue() + Bytes);
  Around.IsWritten |= isa<StoreInst>(Access);
  return true;
}

/// Empty unless all that \p F touches is known.
Blocks findBlocks(Function &F, ScalarEvolution &SE) {
  Blocks Found;
  for (Instruction &I : instructions(F))
    if (isa<LoadInst, StoreInst>(I) && !addAccess(Found, I, SE))
      return {};
  return Found;
}

/// The pairs that must lie apart for all arguments to be noalias.
SmallVector<BlockPair> findConflicts(const Blocks &Found) {
  SmallVector<BlockPair> Pairs;
  for (const auto &[Base, Around] : Found) {
    const auto *First = dyn_cast<Argument>(Base);
    if (!First || First->hasNoAliasAttr())
      continue;
    for (const auto &[OtherBase, Other] : Found) {
      const auto *Second = dyn_cast<Argument>(OtherBase);
      if ((Around.IsWritten || Other.IsWritten) &&
          (!Second || (!Second->hasNoAliasAttr() && First->getArgNo() < Second->getArgNo())))
        Pairs.emplace_back(Base, OtherBase);
    }
  }
  return Pairs;
}

/// What one call is expected to run.
struct Work {
  double Instructions = 0, Accesses = 0;
};

Work countWork(Function &F, FunctionAnalysisManager &FAM) {
  const BlockFrequencyInfo &Frequencies = FAM.getResult<BlockFrequencyAnalysis>(F);
  Work Sum;
  for (Instruction &I : instructions(F)) {
    double Runs = static_cast<double>(Frequencies.getBlockFreq(I.getParent()).getFrequency()) /
                  Frequencies.getEntryFreq().getFrequency();
    Sum.Instructions += isa<GetElementPtrInst>(I) ? 0 : Runs;
    Sum.Accesses += isa<LoadInst, StoreInst>(I) ? Runs : 0;
  }
  return Sum;
}

Function &copyWithNoAlias(Function &F, const Blocks &Found) {
  ValueToValueMapTy Map;
  Function &Copy = *CloneFunction(&F, Map);
  Copy.setName(F.getName() + ".noalias");
  Copy.setLinkage(GlobalValue::InternalLinkage);
  Copy.setComdat(F.getComdat());
  for (Argument &A : F.args())
    if (Found.contains(&A))
      Copy.addParamAttr(A.getArgNo(), Attribute::NoAlias);
  return Copy;
}

/// Two blocks overlap if the last byte of the first lies fewer bytes after the start of the second
/// than both have, less one. This holds modulo the address space, and so for any pointer.
Value *emitApart(IRBuilder<> &Builder, const Blocks &Found, BlockPair Pair) {
  Type *Word = Builder.getIntPtrTy(Builder.GetInsertBlock()->getDataLayout());
  auto Address = [&](Value *Base) { return Builder.CreatePtrToInt(Base, Word); };
  Block First = Found.lookup(Pair.first), Second = Found.lookup(Pair.second);
  Value *From = Address(Pair.second);
  Value *Distance = Builder.CreateAdd(Builder.CreateSub(Address(Pair.first), From),
                                      ConstantInt::getSigned(Word, First.End - 1 - Second.Begin));
  int64_t Bytes = (First.End - First.Begin) + (Second.End - Second.Begin);
  return Builder.CreateICmpUGE(Distance, ConstantInt::get(Word, Bytes - 1));
}

void forwardIfApart(Function &F, Function &Copy, const Blocks &Found, ArrayRef<BlockPair> Pairs) {
  BasicBlock::iterator Start = F.getEntryBlock().getFirstNonPHIOrDbgOrAlloca();
  for (Instruction &I : make_early_inc_range(make_range(Start, F.getEntryBlock().end())))
    if (auto *Slot = dyn_cast<AllocaInst>(&I); Slot && Slot->isStaticAlloca())
      Slot->moveBefore(Start);
  IRBuilder<> Builder(Start->getParent(), Start);
  DISubprogram *Scope = F.getSubprogram();
  DebugLoc Place =
      Scope ? DILocation::get(F.getContext(), Scope->getScopeLine(), 0, Scope) : nullptr;
  Builder.SetCurrentDebugLocation(Place);
  SmallVector<Value *> Tests;
  for (BlockPair Pair : Pairs)
    Tests.push_back(emitApart(Builder, Found, Pair));
  // An argument that this call does not use may be undefined.
  Value *Apart = Builder.CreateFreeze(Builder.CreateAnd(Tests));
  Instruction *End = SplitBlockAndInsertIfThen(Apart, Start, /*Unreachable=*/true);
  Builder.SetInsertPoint(End);
  Builder.SetCurrentDebugLocation(Place);
  CallInst *Call = Builder.CreateCall(&Copy, SmallVector<Value *>(make_pointer_range(F.args())));
  Call->setCallingConv(Copy.getCallingConv());
  Call->setAttributes(Copy.getAttributes().removeFnAttributes(F.getContext()));
  Call->setTailCall();
  Call->getType()->isVoidTy() ? Builder.CreateRetVoid() : Builder.CreateRet(Call);
  End->eraseFromParent();
}

/// Returns the instructions that it has copied, whether the copy stays or not.
unsigned version(Function &F, FunctionPassManager &Simplify, FunctionAnalysisManager &FAM) {
  if (none_of(F.args(), [](const Argument &A) { return A.getType()->isPointerTy(); }) ||
      !canForward(F) || !hasOnlyPlainAccesses(F))
    return 0;
  Blocks Found = findBlocks(F, FAM.getResult<ScalarEvolutionAnalysis>(F));
  SmallVector<BlockPair> Pairs = findConflicts(Found);
  if (Pairs.empty())
    return 0;
  Work Before = countWork(F, FAM);
  double Test = InstructionsPerPair * Pairs.size();
  if (Test > MaxTestShare * Before.Instructions)
    return 0;
  Function &Copy = copyWithNoAlias(F, Found);
  pollyufc::pinMultiplyAdds(Copy);
  Simplify.run(Copy, FAM);
  double Saved = Before.Accesses - countWork(Copy, FAM).Accesses;
  if (Saved < std::max(2 * Test, MinSavedAccessShare * Before.Accesses)) {
    FAM.clear(Copy, Copy.getName());
    Copy.eraseFromParent();
    return F.getInstructionCount();
  }
  FAM.getResult<OptimizationRemarkEmitterAnalysis>(F).emit([&] {
    return OptimizationRemark("pollyufc", "Versioned", &F)
           << "function versioned: where its arguments do not overlap, it runs "
           << ore::NV("Percent", static_cast<int>(100 * Saved / Before.Accesses))
           << "% fewer loads and stores";
  });
  forwardIfApart(F, Copy, Found, Pairs);
  return F.getInstructionCount();
}

} // namespace

void pollyufc::versionOnOverlap(ArrayRef<Function *> Functions, FunctionPassManager &Simplify,
                                FunctionAnalysisManager &FAM) {
  if (Functions.empty())
    return;
  double Left = std::max<double>(
      FreeGrowth, MaxGrowthShare * Functions.front()->getParent()->getInstructionCount());
  for (Function *F : Functions)
    if (F->getInstructionCount() <= Left) {
      Left -= version(*F, Simplify, FAM);
      FAM.invalidate(*F, PreservedAnalyses::none());
    }
}
