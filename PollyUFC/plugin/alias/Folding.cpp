#include "plugin/alias/Folding.h"

#include "plugin/support/Target.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

/// Local arrays and constant tables are left out: unrolling may yet fold their loads in any case.
static SetVector<Value *> findLoadedValues(Function &F) {
  SetVector<Value *> Loaded;
  for (Instruction &Load : make_filter_range(instructions(F), IsaPred<LoadInst>)) {
    const Value *Object = getUnderlyingObject(Load.getOperand(0));
    const auto *Variable = dyn_cast<GlobalVariable>(Object);
    if (!isa<AllocaInst>(Object) && !(Variable && Variable->isConstant()))
      Loaded.insert(&Load);
  }
  for (size_t Next = 0; Next < Loaded.size(); ++Next)
    Loaded.insert_range(Loaded[Next]->users());
  return Loaded;
}

void pollyufc::pinMultiplyAdds(Function &F) {
  SetVector<Value *> Loaded = findLoadedValues(F);
  bool HasFma = hasFusedMultiplyAdd(F);
  auto Fuses = [&](const Value &Sum) {
    return HasFma && (Sum.getType()->getScalarType()->isFloatTy() ||
                      Sum.getType()->getScalarType()->isDoubleTy());
  };
  SmallVector<IntrinsicInst *> Sums;
  for (Value *V : Loaded)
    if (auto *Sum = dyn_cast<IntrinsicInst>(V);
        Sum && Sum->getIntrinsicID() == Intrinsic::fmuladd && !Sum->hasAllowReassoc() &&
        Sum->getType()->getScalarSizeInBits() >= 32 &&
        (!Fuses(*Sum) || Loaded.contains(Sum->getOperand(0)) ||
         Loaded.contains(Sum->getOperand(1))))
      Sums.push_back(Sum);
  for (IntrinsicInst *Sum : Sums) {
    IRBuilder<> B(Sum);
    B.setFastMathFlags(Sum->getFastMathFlags());
    Value *Left = Sum->getOperand(0), *Right = Sum->getOperand(1), *Addend = Sum->getOperand(2);
    Sum->replaceAllUsesWith(Fuses(*Sum) ? B.CreateFMA(Left, Right, Addend)
                                        : B.CreateFAdd(B.CreateFMul(Left, Right), Addend));
    Sum->eraseFromParent();
  }
}
