#include "plugin/alias/Folding.h"

#include "plugin/support/Target.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;
using namespace pollyufc;

namespace {

using ValueSet = SmallPtrSet<const Value *, 8>;

constexpr unsigned MaxDepth = 6;

/// A product with it needs no rounding.
bool isExactFactor(const Value *V) {
  const auto *Number = dyn_cast<ConstantFP>(V);
  return Number && (Number->isZero() || Number->getValue().getExactLog2Abs() != INT_MIN);
}

/// An array behind a pointer goes by where that is kept.
const Value *findArray(const Value *Address) {
  const Value *Object = getUnderlyingObject(Address);
  return isa<LoadInst>(Object) ? getLoadStorePointerOperand(Object) : Object;
}

/// A caller or a callee may have stored a constant there.
bool isFixedPlace(const Value *Address) {
  const Value *Base = Address->stripInBoundsConstantOffsets();
  return isa<GlobalVariable>(isa<LoadInst>(Base) ? getLoadStorePointerOperand(Base) : Base);
}

/// Adds the loads that \p V is made of. \p Filled are the arrays that hold constants.
bool mayBecomeConstant(const Value *V, const ValueSet &Filled, ValueSet &Loads,
                       unsigned Depth = 0) {
  if (const auto *Load = dyn_cast<LoadInst>(V)) {
    Loads.insert(Load);
    return isFixedPlace(Load->getPointerOperand()) ||
           Filled.contains(findArray(Load->getPointerOperand()));
  }
  if (!isa<BinaryOperator, UnaryOperator, CastInst, IntrinsicInst>(V) || Depth == MaxDepth)
    return isa<Constant, Argument>(V);
  return all_of(cast<User>(V)->operand_values(), [&](const Value *Operand) {
    return mayBecomeConstant(Operand, Filled, Loads, Depth + 1);
  });
}

ValueSet findFilledArrays(Function &F) {
  ValueSet Filled, Unused;
  for (Instruction &I : instructions(F))
    if (isa<StoreInst>(I) && !isExactFactor(I.getOperand(0)) &&
        mayBecomeConstant(I.getOperand(0), Filled, Unused))
      Filled.insert(findArray(I.getOperand(1)));
  return Filled;
}

} // namespace

ValueSet pollyufc::findFoldableLoads(Function &F) {
  ValueSet Filled = findFilledArrays(F), Foldable;
  std::optional<bool> Fuses;
  for (Instruction &I : instructions(F)) {
    auto *Sum = dyn_cast<IntrinsicInst>(&I);
    if (!Sum || Sum->getIntrinsicID() != Intrinsic::fmuladd || Sum->hasAllowReassoc())
      continue;
    ValueSet Loads;
    auto IsKnown = [&](const Value *V) { return mayBecomeConstant(V, Filled, Loads); };
    auto Factors = drop_end(Sum->args());
    if (any_of(Factors, isExactFactor) || !all_of(Factors, IsKnown))
      continue;
    if (!Fuses)
      Fuses = hasFusedMultiplyAdd(F);
    if (*Fuses || IsKnown(Sum->getArgOperand(2)))
      Foldable.insert_range(Loads);
  }
  return Foldable;
}
