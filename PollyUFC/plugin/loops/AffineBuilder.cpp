#include "plugin/loops/AffineBuilder.h"

#include "support/assert.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace pollyufc;

/// The nearest tests are the ones about a nest's sizes.
static constexpr unsigned MaxTestDistance = 64;

/// A domain with more pieces than this is replaced by its hull.
static constexpr int MaxPieces = 6;

/// Parts of one condition past these count as tests on data.
static constexpr unsigned MaxConditionParts = 64;

/// Past this many sizes, tests get no new ones, and count as tests on data.
static constexpr size_t MaxSizesForTests = POLLYUFC_MAX_SIZES / 2;

static __isl_give isl_aff *addParameter(__isl_take isl_aff *Sum, __isl_take isl_id *Id,
                                        __isl_take isl_val *Factor) {
  isl_space *Space = isl_space_add_param_id(isl_aff_get_domain_space(Sum), isl_id_copy(Id));
  int Place = isl_space_find_dim_by_id(Space, isl_dim_param, Id);
  isl_id_free(Id);
  return isl_aff_add_coefficient_val(isl_aff_align_params(Sum, Space), isl_dim_param, Place,
                                     Factor);
}

SmallVector<BranchOutcome> pollyufc::findDominatingTests(const BasicBlock &Block,
                                                         const LoopContext &Ctx) {
  SmallVector<BranchOutcome> Tests;
  const DomTreeNode *Node = Ctx.DT.getNode(&Block)->getIDom();
  for (unsigned Distance = 0; Node && Distance < MaxTestDistance;
       Node = Node->getIDom(), ++Distance) {
    const BasicBlock *Where = Node->getBlock();
    const auto *Branch = dyn_cast<BranchInst>(Where->getTerminator());
    const Loop *Around = Ctx.LI.getLoopFor(Where);
    if (!Branch || !Branch->isConditional() || (Around && !Around->contains(&Block)))
      continue;
    for (unsigned Way : {0, 1})
      if (Ctx.DT.dominates(BasicBlockEdge(Where, Branch->getSuccessor(Way)), &Block))
        Tests.push_back({Branch->getCondition(), Way == 0, Where});
  }
  return Tests;
}

AffineBuilder::AffineBuilder(Nest &Out, isl::ctx Isl, ArrayRef<const LoopFacts *> Chain,
                             LoopContext &Ctx)
    : Out(Out), Isl(Isl), Chain(Chain), Ctx(Ctx) {
  for (const LoopFacts *Facts : Chain)
    Essential.insert(Facts->Sizes.begin(), Facts->Sizes.end());
}

bool AffineBuilder::isKnownOnEntry(const SCEV *S) const {
  return all_of(Chain, [&](const LoopFacts *Facts) { return Ctx.isKnownAt(S, Facts->Entry); });
}

unsigned AffineBuilder::findSize(const Monomial &Product) {
  return Out.findSize(
      Product.size() == 1 ? Ctx.Math.valueOf(Product.front()) : Ctx.Math.rebuild(Product, 1), Isl);
}

isl::set AffineBuilder::universe(unsigned Depth) const {
  return isl::set::universe(isl::space(Isl, 0, Depth));
}

isl::pw_aff AffineBuilder::counter(unsigned Dimension, unsigned Depth) const {
  return isl::aff::var_on_domain(isl::local_space(isl::space(Isl, 0, Depth)), isl::dim::set,
                                 Dimension);
}

isl::pw_aff AffineBuilder::constant(int64_t Value, unsigned Depth) const {
  return isl::aff(isl::local_space(isl::space(Isl, 0, Depth)), isl::val(Isl, Value));
}

isl::pw_aff AffineBuilder::buildSize(unsigned Size, unsigned Depth) const {
  return isl::manage(
      isl_pw_aff_param_on_domain_id(universe(Depth).release(), Out.Sizes[Size].Id.copy()));
}

/// [n] -> { [i, j] -> [(2i + j + n - 1)] }. Plain terms are set as coefficients, which takes a
/// fraction of the time that adding functions does.
isl::pw_aff AffineBuilder::build(const Polynomial &Affine, unsigned Depth) {
  isl_aff *Plain = isl_aff_zero_on_domain_space(isl_space_set_alloc(Isl.get(), 0, Depth));
  SmallVector<isl::pw_aff> Compounds;
  for (const auto &[Product, Coefficient] : Affine) {
    isl_val *Factor = isl_val_int_from_si(Isl.get(), Coefficient);
    if (Product.empty()) {
      Plain = isl_aff_set_constant_val(Plain, Factor);
    } else if (Current->isSize(Product.front(), Ctx)) {
      unsigned Size = findSize(Product);
      Plain = addParameter(Plain, Out.Sizes[Size].Id.copy(), Factor);
    } else if (std::optional<int> Dimension = findDimension(Product.front())) {
      Plain = isl_aff_add_coefficient_val(Plain, isl_dim_in, *Dimension, Factor);
    } else {
      Compounds.push_back(isl::manage(
          isl_pw_aff_scale_val(buildCompound(Product.front(), Depth).release(), Factor)));
    }
  }
  isl::pw_aff Sum = isl::manage(isl_pw_aff_from_aff(Plain));
  for (const isl::pw_aff &Term : Compounds)
    Sum = Sum.add(Term);
  return Sum;
}

/// Nothing unless \p A is a loop's counter.
std::optional<int> AffineBuilder::findDimension(Atom A) const {
  const auto &Collapsed = Current->Collapsed;
  if (const auto *Own = Collapsed.find(A); Own != Collapsed.end())
    return Own - Collapsed.begin();
  const Loop *Counted = Ctx.Math.findCountedLoop(A);
  if (!Counted)
    return std::nullopt;
  POLLYUFC_ASSERT(Current->Root->contains(Counted));
  unsigned BelowRoot = Counted->getLoopDepth() - Current->Root->getLoopDepth();
  return BelowRoot + std::max<size_t>(Collapsed.size(), 1) - 1;
}

isl::pw_aff AffineBuilder::buildCompound(Atom A, unsigned Depth) {
  std::optional<Compound> Parts = Ctx.Math.decompose(A);
  if (!Parts)
    return {};
  isl_pw_aff *Result = build(Parts->Operands.front(), Depth).release();
  for (const Polynomial &Operand : drop_begin(Parts->Operands))
    Result = (Parts->Kind == Compound::Max ? isl_pw_aff_max : isl_pw_aff_min)(
        Result, build(Operand, Depth).release());
  isl::val Divisor(Isl, Parts->Divisor);
  if (Parts->Kind == Compound::Quotient)
    Result = isl_pw_aff_floor(isl_pw_aff_scale_down_val(Result, Divisor.release()));
  else if (Parts->Kind == Compound::Remainder)
    Result = isl_pw_aff_mod_val(Result, Divisor.release());
  return isl::manage(Result);
}

/// Of the tests before a nest, only those on its own variables matter: a trip count such as n / 2
/// is right only behind the test that n is positive.
bool AffineBuilder::mayAddForTest(const SCEV *Size) const {
  auto RestsOnIt = [&](Atom A) {
    return SCEVExprContains(Ctx.Math.valueOf(A), [&](const SCEV *Part) { return Part == Size; });
  };
  return Out.Sizes.size() < MaxSizesForTests && isKnownOnEntry(Size) &&
         (!AtEntry || any_of(Essential, RestsOnIt));
}

/// Null where an operand is not affine.
isl::set AffineBuilder::buildComparison(const ICmpInst &Test, bool Outcome, const BasicBlock *Where,
                                        unsigned Depth) {
  if (!Test.getOperand(0)->getType()->isIntegerTy())
    return {};
  Polynomial Sides[2];
  std::set<Atom> Used;
  for (unsigned Side : {0, 1}) {
    Sides[Side] = Current->convert(Ctx.SE.getSCEV(Test.getOperand(Side)), Where, Ctx);
    if (!Current->isAffine(Sides[Side], Where, Ctx, Used))
      return {};
  }
  if (!all_of(Used, [&](Atom A) { return isEssential(A) || mayAddForTest(Ctx.Math.valueOf(A)); }))
    return {};

  // Every predicate becomes "equal" or "less than", or the opposite of one.
  CmpInst::Predicate Predicate = Test.getPredicate();
  if (ICmpInst::isGT(Predicate) || ICmpInst::isLE(Predicate))
    std::swap(Sides[0], Sides[1]);
  if (ICmpInst::isGE(Predicate) || ICmpInst::isLE(Predicate) || Predicate == CmpInst::ICMP_NE)
    Outcome = !Outcome;
  isl::pw_aff Left = build(Sides[0], Depth), Right = build(Sides[1], Depth);
  isl::set Holds = Test.isEquality() ? Left.eq_set(Right) : Left.lt_set(Right);
  // A negative constant is a huge unsigned one, and is how LLVM tests for a range.
  auto IsHuge = [](const Polynomial &P) { return P.size() == 1 && P.count({}) && P.at({}) < 0; };
  if (Test.isUnsigned() && IsHuge(Sides[1]))
    Holds = Holds.unite(Left.ge_set(constant(0, Depth)));
  else if (Test.isUnsigned() && IsHuge(Sides[0]))
    Holds = Holds.intersect(Right.lt_set(constant(0, Depth)));
  else if (Test.isUnsigned())
    Holds = Holds.intersect(Left.ge_set(constant(0, Depth)));
  return Outcome ? Holds : Holds.complement();
}

/// Any other test that is decided before the nest starts becomes a size that is 0 or 1.
isl::set AffineBuilder::buildSimpleCondition(const BranchOutcome &Test, unsigned Depth) {
  if (const auto *Comparison = dyn_cast<ICmpInst>(Test.Condition))
    if (isl::set Holds = buildComparison(*Comparison, Test.Outcome, Test.Where, Depth);
        !Holds.is_null())
      return Holds;
  if (AtEntry)
    return universe(Depth);
  const SCEV *Flag = Ctx.SE.getUnknown(Test.Condition);
  if (Out.Sizes.size() >= MaxSizesForTests || !isa<Instruction, Argument>(Test.Condition) ||
      !isKnownOnEntry(Flag)) {
    SawData = true;
    return universe(Depth);
  }
  isl::pw_aff Value = buildSize(Out.findSize(Flag, Isl), Depth);
  return Test.Outcome ? Value.gt_set(constant(0, Depth)) : Value.le_set(constant(0, Depth));
}

isl::set AffineBuilder::simplify(const isl::set &Domain) {
  if (isl_set_n_basic_set(Domain.get()) <= 1)
    return Domain;
  isl::set Merged = Domain.coalesce();
  if (isl_set_n_basic_set(Merged.get()) <= MaxPieces)
    return Merged;
  Out.IsUpperBound |= !AtEntry;
  return Merged.simple_hull();
}

isl::set AffineBuilder::buildCondition(const BranchOutcome &Test, unsigned Depth, bool &IsOnData) {
  unsigned Budget = MaxConditionParts;
  SawData = false;
  isl::set Holds = buildLogic(Test, Depth, Budget);
  IsOnData = SawData;
  return Holds;
}

isl::set AffineBuilder::buildLogic(const BranchOutcome &Test, unsigned Depth, unsigned &Budget) {
  using namespace PatternMatch;
  if (Budget == 0) {
    SawData = true;
    return universe(Depth);
  }
  --Budget;
  Value *Left, *Right;
  auto Part = [&](Value *Condition, bool Outcome) {
    return buildLogic({Condition, Outcome, Test.Where}, Depth, Budget);
  };
  if (match(Test.Condition, m_Not(m_Value(Left))))
    return Part(Left, !Test.Outcome);
  if (match(Test.Condition, m_Freeze(m_Value(Left))))
    return Part(Left, Test.Outcome);
  bool IsAnd = match(Test.Condition, m_LogicalAnd(m_Value(Left), m_Value(Right)));
  if (!IsAnd && !match(Test.Condition, m_LogicalOr(m_Value(Left), m_Value(Right))))
    return buildSimpleCondition(Test, Depth);
  isl::set First = Part(Left, Test.Outcome);
  if (isl_ctx_last_error(Isl.get()) == isl_error_quota)
    return {};
  isl::set Second = Part(Right, Test.Outcome);
  return simplify(IsAnd == Test.Outcome ? First.intersect(Second) : First.unite(Second));
}

isl::set AffineBuilder::buildEntryCondition() {
  AtEntry = true;
  isl::set Runs = universe(0);
  for (const BranchOutcome &Test : findDominatingTests(*Current->Entry->getParent(), Ctx)) {
    unsigned Budget = MaxConditionParts;
    isl::set Holds = buildLogic(Test, 0, Budget);
    if (isl_set_n_basic_set(Holds.get()) == 1)
      Runs = Runs.intersect(Holds);
  }
  AtEntry = false;
  return Runs;
}
