#include "plugin/polly/Rounding.h"

#include "plugin/polly/SampleRun.h"
#include "plugin/region/Session.h"
#include "plugin/support/Callees.h"
#include "plugin/support/Target.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using namespace pollyufc;

namespace {

/// The vectoriser gathers elements that lie further apart.
constexpr int64_t MaxReversedBytes = 128;

/// Only a user's flag allows reassociation.
bool mayContract(const Instruction &I) {
  return isa<FPMathOperator>(I) && I.hasAllowContract() && !I.hasAllowReassoc();
}

bool isSum(const User &U) {
  return is_contained({Instruction::FAdd, Instruction::FSub}, Operator::getOpcode(&U));
}

/// The back end fuses through these, and blocks that are merged lose their phis.
bool reachesSum(const Value &V, SmallPtrSetImpl<const User *> &Seen) {
  return any_of(V.users(), [&](const User *U) {
    return isSum(*U) || (isa<UnaryOperator, FPExtInst, PHINode, SelectInst>(U) &&
                         Seen.insert(U).second && reachesSum(*U, Seen));
  });
}

SmallVector<Instruction *> findFusableProducts(BasicBlock &Block) {
  SmallVector<Instruction *> Products;
  for (Instruction &I : Block)
    if (SmallPtrSet<const User *, 4> Seen;
        I.getOpcode() == Instruction::FMul && mayContract(I) && reachesSum(I, Seen))
      Products.push_back(&I);
  return Products;
}

/// The back end fuses a product whose one use is a sum in its block. Of two products, the SLP
/// vectoriser may take both away from their sums, and the order of operands may decide.
bool isContractionCertain(BasicBlock &Block) {
  SmallVector<Instruction *> Products = findFusableProducts(Block);
  if (Products.empty())
    return true;
  auto *Sum = cast<Instruction>(Products.front()->user_back());
  return Products.size() == 1 && Products.front()->hasOneUse() && isSum(*Sum) &&
         mayContract(*Sum) && Sum->getParent() == &Block && !Sum->getType()->isX86_FP80Ty();
}

/// In a loop that walks an array backwards, the vectoriser reverses its lanes, and that may come to
/// stand between a product and its sum.
bool mayReverseProducts(const Loop &L, SampleRun &Run) {
  auto StepsBack = [&](Instruction &I) {
    Value *Address = getLoadStorePointerOperand(&I);
    return Address && Run.strideOf(Address, L) < 0 && Run.strideOf(Address, L) >= -MaxReversedBytes;
  };
  return L.isInnermost() &&
         any_of(L.blocks(),
                [](BasicBlock *Block) { return !findFusableProducts(*Block).empty(); }) &&
         any_of(L.blocks(), [&](BasicBlock *Block) { return any_of(*Block, StepsBack); });
}

bool areContractionsCertain(Function &F, const LoopInfo &LI) {
  SampleRun Run(LI);
  return all_of(F, isContractionCertain) &&
         none_of(LI.getLoopsInPreorder(), [&](Loop *L) { return mayReverseProducts(*L, Run); });
}

} // namespace

bool pollyufc::contractsByDefault(const Function &F) {
  return isFortran(*F.getParent()) && any_of(instructions(F), mayContract) &&
         hasFusedMultiplyAdd(F);
}

/// The whole function counts, since all of it is simplified once more with the new loops.
const char *pollyufc::findLooseRounding(Function &F, FunctionAnalysisManager &FAM) {
  const TargetLibraryInfo &TLI = FAM.getResult<TargetLibraryAnalysis>(F);
  if (mayCallVectorLibrary(F, TLI))
    return "another order could change which calls go to the vector library, and so their "
           "rounding; -ffast-math allows that";
  if (contractsByDefault(F) && !areContractionsCertain(F, FAM.getResult<LoopAnalysis>(F)))
    return "another order could change which products are fused with sums, and so their rounding; "
           "-ffp-contract=off or -ffast-math lets it be rescheduled";
  return nullptr;
}

void pollyufc::pinContractions(Function &F) {
  if (!contractsByDefault(F))
    return;
  for (BasicBlock &Block : F)
    for (Instruction *Product : findFusableProducts(Block)) {
      auto *Sum = cast<Instruction>(Product->user_back());
      IRBuilder<> Builder(Sum);
      bool IsFirst = Sum->getOperand(0) == Product;
      Value *Factor = Product->getOperand(0), *Addend = Sum->getOperand(IsFirst);
      if (Sum->getOpcode() == Instruction::FSub)
        (IsFirst ? Addend : Factor) = Builder.CreateFNeg(IsFirst ? Addend : Factor);
      Sum->replaceAllUsesWith(Builder.CreateIntrinsic(Intrinsic::fmuladd, Sum->getType(),
                                                      {Factor, Product->getOperand(1), Addend}));
      Sum->eraseFromParent();
      Product->eraseFromParent();
    }
  for (Instruction &I : instructions(F))
    if (mayContract(I))
      I.setHasAllowContract(false);
}
