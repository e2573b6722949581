#include "plugin/loops/TripCount.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;
using namespace pollyufc;

namespace {

/// A constant limit on iterations beyond this comes from the counter's type, not from the program.
constexpr uint64_t MaxCredibleLimit = 1U << 30;

constexpr unsigned MaxNestedChoices = 3;

class Counter {
public:
  Counter(const Loop &L, BasicBlock &Exiting, LoopFacts &Facts, LoopContext &Ctx)
      : L(L), Exiting(Exiting), Facts(Facts), Ctx(Ctx), SE(Ctx.SE) {}

  TripCount run() {
    if (!accept(askScalarEvolution()) && !accept(solveTest())) {
      Result.IsUpperBound = true;
      accept(findLimit());
    }
    return std::move(Result);
  }

private:
  const SCEV *askScalarEvolution() {
    const SCEV *Count = SE.getExitCount(&L, &Exiting);
    // The predicates only say that narrow counters do not wrap, which the model assumes anyway.
    SmallVector<const SCEVPredicate *> Assumed;
    if (isa<SCEVCouldNotCompute>(Count))
      Count = SE.getPredicatedExitCount(&L, &Exiting, &Assumed);
    return isa<SCEVCouldNotCompute>(Count) ? nullptr : Count;
  }

  const SCEV *findLimit() {
    const SCEV *Count = SE.getExitCount(&L, &Exiting, ScalarEvolution::SymbolicMaximum);
    const auto *Limit = dyn_cast<SCEVConstant>(Count);
    if (isa<SCEVCouldNotCompute>(Count) || (Limit && Limit->getAPInt().uge(MaxCredibleLimit)))
      return nullptr;
    return Count;
  }

  /// Scalar evolution has no count for a bound that is reloaded, or a step that may be zero.
  /// The loop is taken to go on while Step * iteration < Distance.
  const SCEV *solveTest() {
    const auto *Branch = dyn_cast<BranchInst>(Exiting.getTerminator());
    const auto *Test = Branch ? dyn_cast<ICmpInst>(Branch->getCondition()) : nullptr;
    if (!Test || !Test->getOperand(0)->getType()->isIntegerTy() ||
        Ctx.LI.getLoopFor(&Exiting) != &L || !Ctx.DT.dominates(&Exiting, L.getLoopLatch()))
      return nullptr;
    CmpInst::Predicate Stays =
        L.contains(Branch->getSuccessor(0)) ? Test->getPredicate() : Test->getInversePredicate();
    const SCEV *Step = number(0), *Distance = number(CmpInst::isNonStrictPredicate(Stays));
    for (unsigned Side : {0, 1}) {
      int Sign = (ICmpInst::isGT(Stays) || ICmpInst::isGE(Stays)) == Side ? 1 : -1;
      for (const auto &[Product, Coefficient] :
           Facts.convert(SE.getSCEV(Test->getOperand(Side)), &Exiting, Ctx)) {
        Monomial Rest = Product;
        erase_if(Rest, [&](Atom A) { return Ctx.Math.findCountedLoop(A) == &L; });
        const SCEV *Term = Ctx.Math.rebuild(Rest, Sign * Coefficient);
        if (Rest.size() + 1 < Product.size() || !SE.isLoopInvariant(Term, &L))
          return nullptr;
        if (Rest == Product)
          Distance = SE.getMinusSCEV(Distance, Term);
        else
          Step = SE.getAddExpr(Step, Term);
      }
    }
    if (Stays == CmpInst::ICMP_NE && SE.isKnownNegative(Step)) {
      Step = SE.getNegativeSCEV(Step);
      Distance = SE.getNegativeSCEV(Distance);
    }
    if (Stays == CmpInst::ICMP_EQ || SE.isKnownNonPositive(Step))
      return nullptr;
    if (Step->isOne())
      return Distance;
    Step = SE.getSMaxExpr(Step, number(1));
    const SCEV *RoundedUp = SE.getAddExpr(Distance, Step, number(-1));
    return SE.getUDivExpr(SE.getSMaxExpr(RoundedUp, number(0)), Step);
  }

  const SCEV *number(int64_t Value) const { return Ctx.Math.rebuild({}, Value); }

  bool accept(const SCEV *Count) {
    if (!Count)
      return false;
    Result.IsKnown = true;
    // A count is unsigned, which shows in a constant with its top bit set.
    if (isa<SCEVConstant>(Count) && Count->getType()->getScalarSizeInBits() < 64)
      Count = SE.getZeroExtendExpr(Count, Type::getInt64Ty(SE.getContext()));
    Result.Last = simplify(Facts.convert(Count, L.getLoopPreheader(), Ctx), 0);
    if (Result.Last)
      Facts.isAffine(*Result.Last, L.getLoopPreheader(), Ctx, Facts.Sizes);
    return Result.Last.has_value();
  }

  bool isAffine(const Polynomial &P) const {
    std::set<Atom> Unused;
    return Facts.isAffine(P, L.getLoopPreheader(), Ctx, Unused);
  }

  /// Hand-made tiles count to max(0, min(tile, what is left)). The maximum only says that a body
  /// runs once before its test. Where the minimum is not affine, one of its sides bounds it.
  std::optional<Polynomial> simplify(const Polynomial &Last, unsigned Depth) {
    for (const auto &[Product, Coefficient] : Last) {
      if (Product.size() != 1 || Coefficient != 1 || Facts.isSize(Product.front(), Ctx) ||
          Depth == MaxNestedChoices)
        continue;
      std::optional<Compound> Parts = Ctx.Math.decompose(Product.front());
      if (!Parts || (Parts->Kind != Compound::Max && Parts->Kind != Compound::Min))
        continue;
      std::vector<Polynomial> Sides;
      for (const Polynomial &Operand : Parts->Operands)
        Sides.push_back(substitute(Last, Product.front(), Operand).value_or(Last));
      erase(Sides, Polynomial());
      if (Parts->Kind == Compound::Max && Sides.size() == 1)
        return simplify(Sides.front(), Depth + 1);
      if (Parts->Kind == Compound::Min && !isAffine(Last))
        for (const Polynomial &Side : Sides)
          if (std::optional<Polynomial> Bound = simplify(Side, Depth + 1)) {
            Result.IsUpperBound = true;
            return Bound;
          }
    }
    return isAffine(Last) ? std::optional(Last) : std::nullopt;
  }

  const Loop &L;
  BasicBlock &Exiting;
  LoopFacts &Facts;
  LoopContext &Ctx;
  ScalarEvolution &SE;
  TripCount Result;
};

} // namespace

TripCount pollyufc::countTrips(const Loop &L, BasicBlock &Exiting, LoopFacts &Facts,
                               LoopContext &Ctx) {
  return Counter(L, Exiting, Facts, Ctx).run();
}
