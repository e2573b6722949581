#include "plugin/loops/Edges.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Instructions.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;
using namespace pollyufc;

namespace {

constexpr unsigned MaxReplacements = 12;
constexpr unsigned MaxChoiceDepth = 2;

class Interior {
public:
  Interior(const BasicBlock *Where, const LoopFacts &Facts, LoopContext &Ctx)
      : Where(Where), Facts(Facts), Ctx(Ctx), SE(Ctx.SE) {}

  /// The first atom of \p P that is neither a size nor affine.
  std::optional<Atom> findObstacle(const Polynomial &P) const {
    std::set<Atom> Unused;
    for (const auto &Term : P)
      for (Atom A : Term.first)
        if (!Facts.isAffine({{{A}, 1}}, Where, Ctx, Unused))
          return A;
    return std::nullopt;
  }

  std::optional<Polynomial> findValue(Atom A) const {
    const SCEV *S = Ctx.Math.valueOf(A);
    // A test's outcome, as in j + (j < n - 1), moves a subscript by one at most.
    if ((isa<SCEVZeroExtendExpr>(S) ? S->operands().front() : S)->getType()->isIntegerTy(1))
      return Polynomial();
    // Scalar evolution writes x % n as x - x / n * n.
    if (const auto *Quotient = dyn_cast<SCEVUDivExpr>(S))
      return divide(Quotient->getLHS(), Quotient->getRHS(), /*WantsRemainder=*/false);
    if (isa<SCEVMinMaxExpr>(S))
      return findMoving(S->operands());
    const auto *Unknown = dyn_cast<SCEVUnknown>(S);
    auto *I = Unknown ? dyn_cast<Instruction>(Unknown->getValue()) : nullptr;
    if (!I || !I->getType()->isIntegerTy())
      return std::nullopt;
    auto Operand = [&](unsigned Index) { return SE.getSCEV(I->getOperand(Index)); };
    switch (I->getOpcode()) {
    case Instruction::SDiv:
    case Instruction::SRem:
      return divide(Operand(0), Operand(1), I->getOpcode() == Instruction::SRem);
    case Instruction::Select:
      return findMoving({Operand(1), Operand(2)});
    case Instruction::Freeze:
      return convert(Operand(0));
    case Instruction::PHI:
      return findMerged(cast<PHINode>(*I));
    default:
      return std::nullopt;
    }
  }

private:
  Polynomial convert(const SCEV *S) const { return Facts.convert(S, Where, Ctx); }

  bool isFixed(const Polynomial &P) const {
    return all_of(P, [&](const auto &Term) {
      return all_of(Term.first, [&](Atom A) { return Facts.isSize(A, Ctx); });
    });
  }

  /// Programs add the divisor to keep a remainder positive. The rest is taken to be under it.
  std::optional<Polynomial> divide(const SCEV *Dividend, const SCEV *Divisor,
                                   bool WantsRemainder) const {
    Polynomial Rest = convert(Dividend), Whole = convert(Divisor);
    if (!isFixed(Whole) || (isa<SCEVConstant>(Divisor) && !WantsRemainder))
      return std::nullopt;
    bool HasWhole = Whole.size() == 1 && is_contained(Rest, *Whole.begin());
    if (HasWhole)
      Rest.erase(Whole.begin()->first);
    if (WantsRemainder)
      return Rest;
    if (findObstacle(Rest))
      return std::nullopt;
    return HasWhole ? Polynomial{{Monomial(), 1}} : Polynomial();
  }

  /// One of the choices may be clamped, or be a choice itself.
  Polynomial withoutClamps(Polynomial P) const {
    SaveAndRestore Deeper(ChoiceDepth, ChoiceDepth + 1);
    for (const auto &Term : ChoiceDepth > MaxChoiceDepth ? Polynomial() : Polynomial(P))
      for (Atom A : Facts.varyingPart(Term.first, Ctx))
        if (std::optional<Polynomial> Value = findValue(A))
          P = substitute(P, A, *Value).value_or(P);
    return P;
  }

  /// A choice that moves with the loops, if all that do move alike; the others are for the edges.
  /// Where none moves, as after LLVM has peeled an edge off, any will do.
  std::optional<Polynomial> findMoving(ArrayRef<const SCEV *> Choices) const {
    std::map<Polynomial, Polynomial> ByMotion;
    for (const SCEV *Choice : Choices) {
      Polynomial P = withoutClamps(convert(Choice)), Motion;
      copy_if(P, std::inserter(Motion, Motion.end()),
              [&](const auto &Term) { return !isFixed({Term}); });
      ByMotion[Motion] = std::max(ByMotion[Motion], P);
    }
    if (ByMotion.size() - ByMotion.count({}) > 1)
      return std::nullopt;
    return ByMotion.rbegin()->second;
  }

  /// At the head of a loop, a phi has the value of the iteration before.
  std::optional<Polynomial> findMerged(const PHINode &Phi) const {
    const Loop *L = Ctx.LI.getLoopFor(Phi.getParent());
    if (!L || !L->contains(Where))
      return std::nullopt;
    SmallVector<const SCEV *> Choices;
    for (Value *Choice : Phi.incoming_values())
      Choices.push_back(SE.getSCEV(Choice));
    if (L->getHeader() != Phi.getParent())
      return findMoving(Choices);
    const auto *Next =
        dyn_cast<SCEVAddRecExpr>(SE.getSCEV(Phi.getIncomingValueForBlock(L->getLoopLatch())));
    if (!Next || Next->getLoop() != L)
      return std::nullopt;
    return convert(SE.getMinusSCEV(Next, Next->getStepRecurrence(SE)));
  }

  const BasicBlock *Where;
  const LoopFacts &Facts;
  LoopContext &Ctx;
  ScalarEvolution &SE;
  mutable unsigned ChoiceDepth = 0;
};

} // namespace

Polynomial pollyufc::ignoreEdges(Polynomial Offset, const BasicBlock *Where, const LoopFacts &Facts,
                                 LoopContext &Ctx) {
  Interior Inside(Where, Facts, Ctx);
  for (unsigned Count = 0; Count < MaxReplacements; ++Count) {
    std::optional<Atom> Obstacle = Inside.findObstacle(Offset);
    std::optional<Polynomial> Value = Obstacle ? Inside.findValue(*Obstacle) : std::nullopt;
    std::optional<Polynomial> Plain = Value ? substitute(Offset, *Obstacle, *Value) : std::nullopt;
    if (!Plain)
      break;
    Offset = std::move(*Plain);
  }
  return Offset;
}
