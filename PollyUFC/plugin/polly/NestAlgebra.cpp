#include "plugin/polly/NestAlgebra.h"

#include "plugin/polly/Trips.h"
#include "plugin/support/Expressions.h"

#include "llvm/Analysis/LoopInfo.h"

using namespace llvm;
using namespace pollyufc;

NestAlgebra::NestAlgebra(Loop &Root, Instruction *At, FunctionAnalysisManager &FAM,
                         Premises &Assumed)
    : Root(Root), F(*At->getFunction()), LI(FAM.getResult<LoopAnalysis>(F)),
      SE(FAM.getResult<ScalarEvolutionAnalysis>(F)), Math(SE), Expander(SE, "pollyufc", false),
      Before(At), Assumed(Assumed) {}

bool NestAlgebra::isAvailable(const SCEV *S) {
  return SE.isLoopInvariant(S, &Root) && !isTooLarge(S) &&
         Expander.isSafeToExpandAt(S, &*Before.GetInsertPoint()) &&
         !SCEVExprContains(S, [&](const SCEV *Part) {
           const auto *Counter = dyn_cast<SCEVAddRecExpr>(Part);
           return Counter && !Counter->getLoop()->contains(&Root);
         });
}

const Loop *NestAlgebra::findCountedLoop(Atom A) const {
  const Loop *L = Math.findCountedLoop(A);
  return L && Root.contains(L) ? L : nullptr;
}

bool NestAlgebra::isCounter(Atom A) const { return findCountedLoop(A); }

NestAlgebra::Affine NestAlgebra::split(const Polynomial &P) const {
  Affine Parts;
  for (const auto &[Product, Coefficient] : P) {
    Monomial Rest = Product;
    auto *Counter = find_if(Rest, [&](Atom A) { return isCounter(A); });
    Polynomial &Part = Counter == Rest.end() ? Parts.Start : Parts.Steps[*Counter];
    if (Counter != Rest.end())
      Rest.erase(Counter);
    Part[Rest] = Coefficient;
  }
  return Parts;
}

std::optional<Polynomial> NestAlgebra::convert(const SCEV *S, Instruction &User) {
  Polynomial P = Math.convert(S);
  for (const Monomial &Product : make_first_range(P)) {
    auto IsKnown = [&](Atom A) {
      const SCEV *Value = Math.valueOf(A);
      return isCounter(A) ? findCountedLoop(A)->contains(&User)
                          : isAvailable(Value) && Value->getType()->isIntegerTy() &&
                                SE.getTypeSizeInBits(Value->getType()) <= 64;
    };
    if (!all_of(Product, IsKnown) || count_if(Product, [&](Atom A) { return isCounter(A); }) > 1)
      return std::nullopt;
  }
  return P;
}

bool NestAlgebra::isAtom(const SCEV *S) {
  Polynomial P = Math.convert(S);
  return P.size() == 1 && P.begin()->second == 1 && P.begin()->first.size() == 1 &&
         Math.valueOf(P.begin()->first.front()) == S;
}

/// Makes premises of all that the algebra has ignored in \p S.
bool NestAlgebra::justify(const SCEV *S, Instruction &User) {
  if (!Justified.insert(S).second || isAtom(S))
    return true;
  unsigned Bits = SE.getTypeSizeInBits(S->getType());
  if (Bits > 64)
    return false;
  if (const auto *Shift = dyn_cast<SCEVUnknown>(S))
    return justifyShift(*cast<Instruction>(Shift->getValue()), User);
  if (isa<SCEVSignExtendExpr, SCEVZeroExtendExpr>(S)) {
    const SCEV *Narrow = S->operands().front();
    unsigned Width = SE.getTypeSizeInBits(Narrow->getType());
    bool IsSigned = isa<SCEVSignExtendExpr>(S);
    if (!(isAtom(Narrow) && (IsSigned || SE.isKnownNonNegative(Narrow))) &&
        !assumeRange(Narrow, IsSigned ? minIntN(Width) : 0,
                     IsSigned ? maxIntN(Width) : int64_t(maxUIntN(Width)), User))
      return false;
  }
  return all_of(S->operands(), [&](const SCEV *Part) { return justify(Part, User); });
}

/// The algebra has shifted each stride in place of their sum.
bool NestAlgebra::justifyShift(Instruction &Shift, Instruction &User) {
  const SCEV *Bytes = SE.getSCEV(Shift.getOperand(0));
  uint64_t LostBits = (1ULL << cast<ConstantInt>(Shift.getOperand(1))->getZExtValue()) - 1;
  if (!assumeRange(Bytes, INT64_MIN, INT64_MAX, User))
    return false;
  Polynomial Terms = Math.convert(Bytes);
  for (Monomial Stride : make_first_range(Terms)) {
    erase_if(Stride, [&](Atom A) { return Math.findCountedLoop(A); });
    if (!Aligned.insert({Stride, LostBits}).second)
      continue;
    assume(Before.CreateIsNull(Before.CreateAnd(emitExactly({{Stride, 1}}), LostBits)));
    if (Stride.size() == 1)
      InBytes[Stride.front()] = {
          {{Math.shiftStride(Stride, popcount(LostBits))}, int64_t(LostBits + 1)}};
  }
  IsUseful = true;
  return justify(Bytes, User);
}

bool NestAlgebra::assumeRange(const SCEV *S, int64_t Least, int64_t Most, Instruction &User) {
  std::optional<Polynomial> P = convert(S, User);
  if (!P)
    return false;
  Affine Parts = split(*P);
  IndexRange Range{emitExactly(Parts.Start), {}, Least, Most};
  for (const auto &[Counter, Step] : Parts.Steps) {
    Range.Steps.emplace_back(findCountedLoop(Counter)->getHeader(), emitExactly(Step));
    IsUseful |= !isConstant(Step);
  }
  Assumed.Ranges.push_back(std::move(Range));
  return true;
}

std::optional<Polynomial> NestAlgebra::readOffset(const SCEV *Address, Instruction &User) {
  const SCEV *Offset = SE.removePointerBase(Address);
  std::optional<Polynomial> P = convert(Offset, User);
  return P && justify(Offset, User) ? P : std::nullopt;
}

Value *NestAlgebra::expand(const SCEV *S) {
  return Expander.expandCodeFor(S, S->getType(), Before.GetInsertPoint());
}

Value *NestAlgebra::emitAtom(Atom A) {
  Value *&Known = Atoms[A];
  if (!Known)
    Known = isCounter(A) ? addCounter(*LI.getLoopFor(findCountedLoop(A)->getHeader()))
                         : Before.CreateSExt(expand(Math.valueOf(A)), Before.getInt64Ty());
  return Known;
}

Value *NestAlgebra::emit(const Polynomial &P,
                         function_ref<Value *(bool IsSum, Value *, Value *)> Combine) {
  Value *Sum = nullptr;
  for (const auto &[Product, Coefficient] : P) {
    Value *Term = Coefficient == 1 && !Product.empty() ? nullptr : Before.getInt64(Coefficient);
    for (Atom A : Product)
      Term = Term ? Combine(false, emitAtom(A), Term) : emitAtom(A);
    Sum = Sum ? Combine(true, Sum, Term) : Term;
  }
  return Sum ? Sum : Before.getInt64(0);
}

Value *NestAlgebra::emit(const Polynomial &P, IRBuilder<> &B) {
  return emit(P, [&](bool IsSum, Value *Left, Value *Right) {
    return IsSum ? B.CreateAdd(Left, Right) : B.CreateMul(Left, Right);
  });
}

Value *NestAlgebra::emitExactly(const Polynomial &P) {
  return emit(P, [&](bool IsSum, Value *Left, Value *Right) {
    return emitChecked(Before, IsSum, Left, Right, Assumed.Tests);
  });
}

void NestAlgebra::assume(Value *Test) { Assumed.Tests.push_back(Before.CreateFreeze(Test)); }
