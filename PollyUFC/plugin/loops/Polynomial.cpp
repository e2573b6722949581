#include "plugin/loops/Polynomial.h"

#include "plugin/support/Expressions.h"

#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;
using namespace pollyufc;

namespace {

constexpr size_t MaxTerms = 48;
constexpr unsigned MaxCompoundParts = 256;
constexpr unsigned MaxShiftDepth = 4;
constexpr unsigned MaxDivisionSteps = 64;
constexpr int64_t MaxCoefficient = int64_t(1) << 60;

/// An unsigned value narrower than this is a mask or a small code, and does wrap.
constexpr unsigned PlainIntegerBits = 32;

bool addTerm(Polynomial &Sum, const Monomial &Product, int64_t Coefficient) {
  int64_t &Total = Sum[Product];
  if (AddOverflow(Total, Coefficient, Total) || Total > MaxCoefficient || Total < -MaxCoefficient)
    return false;
  if (Total == 0)
    Sum.erase(Product);
  return Sum.size() <= MaxTerms;
}

bool hasLowerOrder(const Monomial &A, const Monomial &B) {
  return std::pair(A.size(), A) < std::pair(B.size(), B);
}

bool isMask(const SCEV *S) {
  const auto *Extension = dyn_cast<SCEVZeroExtendExpr>(S);
  return Extension && Extension->getOperand()->getType()->getScalarSizeInBits() < PlainIntegerBits;
}

std::optional<int64_t> getDivisor(const APInt &Value) {
  if (Value.isStrictlyPositive() && Value.getActiveBits() < 63)
    return Value.getSExtValue();
  return std::nullopt;
}

} // namespace

bool pollyufc::addProduct(Polynomial &Sum, const Polynomial &Left, const Polynomial &Right) {
  for (const auto &[A, X] : Left)
    for (const auto &[B, Y] : Right) {
      Monomial Product;
      std::merge(A.begin(), A.end(), B.begin(), B.end(), std::back_inserter(Product));
      int64_t Coefficient;
      if (MulOverflow(X, Y, Coefficient) || !addTerm(Sum, Product, Coefficient))
        return false;
    }
  return true;
}

Polynomial pollyufc::makeConstant(int64_t Value) {
  return Value ? Polynomial{{{}, Value}} : Polynomial();
}

int64_t pollyufc::coefficientOf(const Polynomial &P, const Monomial &Product) {
  auto Found = P.find(Product);
  return Found == P.end() ? 0 : Found->second;
}

bool pollyufc::isConstant(const Polynomial &P) { return P.size() == P.count({}); }

Monomial pollyufc::leadOf(const Polynomial &P) {
  return *max_element(make_first_range(P), hasLowerOrder);
}

bool pollyufc::isSmaller(const Polynomial &A, const Polynomial &B) {
  Polynomial Difference = A;
  return addProduct(Difference, B, makeConstant(-1)) && !Difference.empty() &&
         Difference.at(leadOf(Difference)) < 0;
}

std::optional<Polynomial> pollyufc::divide(Polynomial &Rest, const Polynomial &Divisor) {
  Monomial Lead = leadOf(Divisor);
  int64_t Factor = Divisor.at(Lead);
  Polynomial Quotient;
  for (unsigned Step = 0; Step < MaxDivisionSteps; ++Step) {
    const Monomial *Highest = nullptr;
    for (const auto &[Product, Coefficient] : Rest)
      if (Coefficient % Factor == 0 && includes(Product, Lead) &&
          (!Highest || hasLowerOrder(*Highest, Product)))
        Highest = &Product;
    if (!Highest)
      return Quotient;
    Monomial Left;
    std::set_difference(Highest->begin(), Highest->end(), Lead.begin(), Lead.end(),
                        std::back_inserter(Left));
    int64_t Times = Rest.at(*Highest) / Factor;
    if (!addProduct(Quotient, {{Left, Times}}, makeConstant(1)) ||
        !addProduct(Rest, {{Left, -Times}}, Divisor))
      break;
  }
  return std::nullopt;
}

std::optional<Polynomial> pollyufc::substitute(const Polynomial &P, Atom A,
                                               const Polynomial &Value) {
  Polynomial Result;
  for (const auto &[Product, Coefficient] : P) {
    Monomial Rest = Product;
    erase(Rest, A);
    if (Rest.size() + 1 < Product.size() ||
        !addProduct(Result, {{Rest, Coefficient}}, Rest == Product ? makeConstant(1) : Value))
      return std::nullopt;
  }
  return Result;
}

Atom Algebra::intern(const SCEV *S) {
  auto [Known, IsNew] = Numbers.try_emplace(S, Atoms.size());
  if (IsNew)
    Atoms.push_back(S);
  return Known->second;
}

/// Its value is a constant that no optimized program has: an offset from null, not yet folded.
Atom Algebra::createSymbol() {
  LLVMContext &Ctx = SE.getContext();
  Type *Int64 = Type::getInt64Ty(Ctx);
  Constant *Unique = ConstantExpr::getGetElementPtr(
      Type::getInt8Ty(Ctx), ConstantPointerNull::get(PointerType::getUnqual(Ctx)),
      ConstantInt::get(Int64, Atoms.size() + 1));
  return intern(SE.getUnknown(ConstantExpr::getPtrToInt(Unique, Int64)));
}

Atom Algebra::counterOf(const Loop &L) {
  Type *Int64 = Type::getInt64Ty(SE.getContext());
  Atom Counter =
      intern(SE.getAddRecExpr(SE.getZero(Int64), SE.getOne(Int64), &L, SCEV::FlagAnyWrap));
  CountedLoops[Counter] = &L;
  return Counter;
}

Polynomial Algebra::convert(const SCEV *S) {
  if (auto Known = Converted.find(S); Known != Converted.end())
    return Known->second;
  std::optional<Polynomial> Expanded = isTooLarge(S) ? std::nullopt : expand(S);
  return Converted[S] = Expanded ? *Expanded : Polynomial{{Monomial{intern(S)}, 1}};
}

/// Nothing where \p S is an atom.
std::optional<Polynomial> Algebra::expand(const SCEV *S) {
  Polynomial Result;
  if (const auto *Constant = dyn_cast<SCEVConstant>(S)) {
    std::optional<int64_t> Value = Constant->getAPInt().trySExtValue();
    return Value && addTerm(Result, {}, *Value) ? std::optional(Result) : std::nullopt;
  }
  if (isa<SCEVCastExpr>(S) && !isa<SCEVPtrToIntExpr>(S) && !isMask(S))
    return convert(cast<SCEVCastExpr>(S)->getOperand());
  if (isa<SCEVAddExpr>(S)) {
    for (const SCEV *Operand : S->operands())
      if (!addProduct(Result, convert(Operand), makeConstant(1)))
        return std::nullopt;
    return Result;
  }
  if (isa<SCEVMulExpr>(S)) {
    Result = makeConstant(1);
    for (const SCEV *Operand : S->operands())
      if (!addProduct(Result, std::exchange(Result, {}), convert(Operand)))
        return std::nullopt;
    return Result;
  }
  if (isa<SCEVUnknown>(S))
    return expandShift(S);
  const auto *Recurrence = dyn_cast<SCEVAddRecExpr>(S);
  if (!Recurrence || !Recurrence->isAffine())
    return std::nullopt;
  Atom Counter = counterOf(*Recurrence->getLoop());
  Result = convert(Recurrence->getStart());
  if (!addProduct(Result, convert(Recurrence->getOperand(1)), {{Monomial{Counter}, 1}}))
    return std::nullopt;
  return Result;
}

Atom Algebra::shiftStride(const Monomial &Stride, unsigned Bits) {
  const SCEV *Whole = rebuild(Stride, 1);
  const SCEV *Shifted = SE.getUDivExpr(Whole, SE.getConstant(APInt::getOneBitSet(64, Bits)));
  return intern(SE.getSignExtendExpr(
      SE.getTruncateExpr(Shifted, IntegerType::get(SE.getContext(), 64 - Bits)), Whole->getType()));
}

/// Flang makes an index from a counter times a stride in bytes by a shift, which loses no bits. So
/// the shift goes to the stride.
std::optional<Polynomial> Algebra::expandShift(const SCEV *S) {
  using namespace PatternMatch;
  Value *Bytes;
  const APInt *Bits;
  if (!S->getType()->isIntegerTy(64) ||
      !match(cast<SCEVUnknown>(S)->getValue(), m_AShr(m_Value(Bytes), m_APInt(Bits))) ||
      Bits->isZero() || Bits->uge(PlainIntegerBits) || ShiftDepth == MaxShiftDepth)
    return std::nullopt;
  SaveAndRestore Deeper(ShiftDepth, ShiftDepth + 1);
  Polynomial Result;
  bool HasCounter = false;
  for (const auto &[Product, Coefficient] : convert(SE.getSCEV(Bytes))) {
    Monomial Counters, Stride;
    for (Atom A : Product)
      (findCountedLoop(A) ? Counters : Stride).push_back(A);
    HasCounter |= !Counters.empty();
    if (Stride.empty() || !addProduct(Result, {{Counters, Coefficient}},
                                      {{Monomial{shiftStride(Stride, Bits->getZExtValue())}, 1}}))
      return std::nullopt;
  }
  return HasCounter ? std::optional(Result) : std::nullopt;
}

std::optional<Compound> Algebra::decompose(Atom A) {
  if (auto Known = Decomposed.find(A); Known != Decomposed.end())
    return Known->second;
  unsigned Budget = MaxCompoundParts;
  std::optional<Compound> Parts = spendOnParts(A, Budget) ? findOperands(A) : std::nullopt;
  return Decomposed[A] = std::move(Parts);
}

/// Values that each use the last one twice have exponentially many parts.
bool Algebra::spendOnParts(Atom A, unsigned &Budget) {
  if (Budget == 0)
    return false;
  --Budget;
  if (std::optional<Compound> Parts = findOperands(A))
    for (const Polynomial &Operand : Parts->Operands)
      for (const auto &Term : Operand)
        if (!all_of(Term.first, [&](Atom Part) { return spendOnParts(Part, Budget); }))
          return false;
  return true;
}

std::optional<Compound> Algebra::findOperands(Atom A) {
  const SCEV *S = Atoms[A];
  if (isTooLarge(S))
    return std::nullopt;
  auto Divide = [&](auto Kind, const SCEV *Dividend, const APInt &By) -> std::optional<Compound> {
    if (std::optional<int64_t> Divisor = getDivisor(By))
      return Compound{Kind, {convert(Dividend)}, *Divisor};
    return std::nullopt;
  };
  if (isa<SCEVMinMaxExpr, SCEVSequentialMinMaxExpr>(S)) {
    Compound Result{isa<SCEVSMaxExpr, SCEVUMaxExpr>(S) ? Compound::Max : Compound::Min, {}};
    for (const SCEV *Operand : S->operands())
      Result.Operands.push_back(convert(Operand));
    return Result;
  }
  if (isMask(S)) {
    const SCEV *Narrow = S->operands().front();
    return Divide(Compound::Remainder, Narrow,
                  APInt::getOneBitSet(64, Narrow->getType()->getScalarSizeInBits()));
  }
  if (const auto *Quotient = dyn_cast<SCEVUDivExpr>(S))
    if (const auto *By = dyn_cast<SCEVConstant>(Quotient->getRHS()))
      return Divide(Compound::Quotient, Quotient->getLHS(), By->getAPInt());
  const auto *Unknown = dyn_cast<SCEVUnknown>(S);
  if (!Unknown || !S->getType()->isIntegerTy())
    return std::nullopt;
  using namespace PatternMatch;
  Value *Dividend;
  const APInt *By;
  if (match(Unknown->getValue(), m_SDiv(m_Value(Dividend), m_APInt(By))))
    return Divide(Compound::Quotient, SE.getSCEV(Dividend), *By);
  if (match(Unknown->getValue(), m_SRem(m_Value(Dividend), m_APInt(By))))
    return Divide(Compound::Remainder, SE.getSCEV(Dividend), *By);
  if (match(Unknown->getValue(), m_AShr(m_Value(Dividend), m_APInt(By))) && By->ult(63))
    return Divide(Compound::Quotient, SE.getSCEV(Dividend),
                  APInt::getOneBitSet(64, By->getZExtValue()));
  return std::nullopt;
}

const SCEV *Algebra::rebuild(const Monomial &Product, int64_t Coefficient) const {
  Type *Int64 = Type::getInt64Ty(SE.getContext());
  SmallVector<const SCEV *> Factors{SE.getConstant(Int64, Coefficient, /*isSigned=*/true)};
  for (Atom A : Product)
    Factors.push_back(SE.getTruncateOrSignExtend(Atoms[A], Int64));
  return SE.getMulExpr(Factors);
}
