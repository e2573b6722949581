// The vectoriser compares whole ranges, often those of an enclosing loop too. So a nest that
// updates one row of a matrix from another can fail its check each time, though no proof shows it.
// The checks are therefore tried at a few typical points of the nest.
#include "plugin/core/AliasChecks.h"

#include "plugin/support/Analysis.h"
#include "plugin/support/Expressions.h"
#include "plugin/support/LoopAnalyses.h"

#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/PatternMatch.h"

#include <cmath>

using namespace llvm;

namespace pollyufc::core {
namespace {

constexpr unsigned PointCount = 3;
constexpr unsigned MaxConditionDepth = 64;

/// A check that does not depend on the nest lies just before it.
constexpr unsigned MaxStepsOutside = 6;
constexpr unsigned MaxSteps = 64;

/// A point inside a nest.
class SamplePoint {
public:
  SamplePoint(unsigned Number, ScalarEvolution &SE) : Number(Number), SE(SE) {}

  /// The value of a condition, where comparisons of addresses within one array decide it.
  std::optional<bool> decide(Value *Condition, unsigned Depth = 0) {
    using namespace PatternMatch;
    if (Depth == MaxConditionDepth || !Seen.insert(Condition).second)
      return std::nullopt;
    Value *Left = nullptr;
    Value *Right = nullptr;
    if (match(Condition, m_Freeze(m_Value(Left))))
      return decide(Left, Depth + 1);
    bool IsOr = match(Condition, m_LogicalOr(m_Value(Left), m_Value(Right)));
    if (!IsOr && !match(Condition, m_LogicalAnd(m_Value(Left), m_Value(Right))))
      return compare(Condition);
    std::optional<bool> First = decide(Left, Depth + 1);
    std::optional<bool> Second = First == IsOr ? First : decide(Right, Depth + 1);
    return Second == IsOr || First ? Second : std::nullopt;
  }

private:
  std::optional<bool> compare(Value *Condition) {
    auto *Compare = dyn_cast<ICmpInst>(Condition);
    if (!Compare || !Compare->isUnsigned() || !Compare->getOperand(0)->getType()->isPointerTy())
      return std::nullopt;
    const SCEV *Gap =
        SE.getMinusSCEV(SE.getSCEV(Compare->getOperand(0)), SE.getSCEV(Compare->getOperand(1)));
    double Bytes = valueOf(Gap);
    if (!std::isfinite(Bytes))
      return std::nullopt;
    if (Bytes == 0)
      return Compare->isTrueWhenEqual();
    return (Bytes < 0) == ICmpInst::isLT(Compare->getStrictPredicate());
  }

  /// Steps of the golden ratio spread the points, and keep the loops of one off the diagonal.
  double iterationOf(const Loop &L) {
    double Last = valueOf(SE.getBackedgeTakenCount(&L));
    double Part = std::fmod(0.618034 * (Number * PointCount + L.getLoopDepth()), 1);
    return std::round(Part * (Last >= 0 ? Last : double(pollyufc_guess_size(1))));
  }

  double valueOf(const SCEV *S) {
    if (auto Known = Values.find(S); Known != Values.end())
      return Known->second;
    Values[S] = NAN;
    double Computed = isTooLarge(S) ? NAN : compute(S);
    return Values[S] = Computed;
  }

  /// Not a number where it cannot be told.
  double compute(const SCEV *S) {
    if (const auto *Constant = dyn_cast<SCEVConstant>(S))
      return Constant->getAPInt().signedRoundToDouble();
    if (isa<SCEVUnknown>(S))
      return S->getType()->isIntegerTy() ? double(pollyufc_guess_size(1)) : NAN;
    if (const auto *Cast = dyn_cast<SCEVCastExpr>(S))
      return valueOf(Cast->getOperand());
    if (const auto *Moving = dyn_cast<SCEVAddRecExpr>(S))
      return Moving->isAffine() ? valueOf(Moving->getStart()) + valueOf(Moving->getOperand(1)) *
                                                                    iterationOf(*Moving->getLoop())
                                : NAN;
    if (!isa<SCEVNAryExpr, SCEVUDivExpr>(S))
      return NAN;
    double Result = valueOf(S->operands().front());
    for (const SCEV *Operand : S->operands().drop_front())
      Result = combine(S->getSCEVType(), Result, valueOf(Operand));
    return Result;
  }

  static double combine(SCEVTypes Kind, double A, double B) {
    switch (Kind) {
    case scAddExpr:
      return A + B;
    case scMulExpr:
      return A * B;
    case scUDivExpr:
      return std::floor(A / B);
    case scSMaxExpr:
    case scUMaxExpr:
      return std::max(A, B);
    default:
      return std::min(A, B);
    }
  }

  unsigned Number;
  ScalarEvolution &SE;
  DenseMap<const SCEV *, double> Values;
  SmallPtrSet<const Value *, 16> Seen;
};

bool isMostly(Value *Condition, bool Outcome, ScalarEvolution &SE) {
  unsigned Count = 0;
  for (unsigned Number = 0; Number < PointCount; ++Number)
    Count += SamplePoint(Number, SE).decide(Condition) == Outcome;
  return 2 * Count > PointCount;
}

} // namespace

bool failsAliasCheck(const BasicBlock &BB, LoopAnalyses &Loops) {
  const Loop *Nest = Loops.LI.getLoopFor(&BB)->getOutermostLoop();
  unsigned Steps = 0;
  unsigned StepsOutside = 0;
  for (const DomTreeNode *Node = Loops.DT.getNode(&BB); Node->getIDom(); Node = Node->getIDom()) {
    const BasicBlock *Before = Node->getIDom()->getBlock();
    if (++Steps > MaxSteps || (!Nest->contains(Before) && ++StepsOutside > MaxStepsOutside))
      break;
    const auto *Branch = dyn_cast<BranchInst>(Before->getTerminator());
    if (!Branch || !Branch->isConditional() || Node->getBlock()->getSinglePredecessor() != Before)
      continue;
    const Loop *Around = Loops.LI.getLoopFor(Before);
    if (Around && Around->isLoopExiting(Before))
      continue;
    if (isMostly(Branch->getCondition(), Branch->getSuccessor(1) == Node->getBlock(), Loops.SE))
      return true;
  }
  return false;
}

} // namespace pollyufc::core
