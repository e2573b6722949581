// Polly's own assumptions cannot be relied on. It limits each of them to the instances of its
// model, and those may be missing just where the assumption fails: with an unsigned bound read as
// negative, `i != n` never ends, and Polly takes such a loop for one that never starts.
//
// So the branches are translated again here, and Polly's domains must be the fixed point of the
// flow along the edges. Then the model and the program run alike up to the first value that they
// read differently, and that value is computed in an instance of the model, where it is checked.
#include "plugin/polly/ExactSizes.h"

#include "plugin/polly/Tuning.h"

#include "polly/ScopInfo.h"
#include "polly/Support/GICHelper.h"
#include "polly/Support/SCEVValidator.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"

using namespace llvm;
using namespace pollyufc;
using polly::Scop;

namespace {

/// Polly models integers up to this width with their wrapping, as they stand for remainders.
constexpr unsigned MaxModularBits = 7;

/// New loops compute their bounds in 64 bits, from sizes times small factors.
constexpr unsigned SizeBits = 41, AddressBits = 58, LoopBits = 64;

/// A test of more cases would cost a short run too much.
constexpr int MaxMisreadPieces = 12;

isl::val powerOfTwo(isl::ctx Ctx, unsigned Exponent) { return isl::val(Ctx, Exponent).pow2(); }

/// Values at the instances of one block.
class Translator {
public:
  Translator(Scop &S, BasicBlock &Block, isl::set &Misread)
      : S(S), SE(*S.getSE()), Scope(S.getLI()->getLoopFor(&Block)),
        Domain(S.getDomainConditions(&Block)), Misread(Misread) {}

  /// The instances at which \p Condition holds, or null.
  isl::set where(Value *Condition) {
    if (const auto *Known = dyn_cast<ConstantInt>(Condition))
      return Known->isOne() ? Domain : isl::set::empty(Domain.get_space());
    if (auto *Logic = dyn_cast<BinaryOperator>(Condition)) {
      isl::set Left = where(Logic->getOperand(0)), Right = where(Logic->getOperand(1));
      return Logic->getOpcode() == Instruction::And ? Left.intersect(Right) : Left.unite(Right);
    }
    auto *Test = dyn_cast<ICmpInst>(Condition);
    return Test ? compare(Test->getPredicate(), Test->getOperand(0), Test->getOperand(1))
                : isl::set();
  }

  isl::set whereEqual(Value *Left, Value *Right) { return compare(CmpInst::ICMP_EQ, Left, Right); }

  /// Polly's reading of a subscript or a row's length must be the true one. Addresses wrap as
  /// subscripts of their width do.
  void checkSubscript(const SCEV *E, const isl::pw_aff &Pollys) {
    isl::pw_aff Own = bitsOf(E) < LoopBits ? exact(E) : congruent(E);
    if (isl_pw_aff_plain_is_equal(Own.get(), Pollys.get()) != isl_bool_true)
      exclude(Own.ne_set(Pollys));
  }

private:
  isl::set compare(CmpInst::Predicate Predicate, Value *Left, Value *Right) {
    if (ICmpInst::isGT(Predicate) || ICmpInst::isGE(Predicate))
      return compare(CmpInst::getSwappedPredicate(Predicate), Right, Left);
    isl::pw_aff L = exact(Left), R = exact(Right);
    if (CmpInst::isEquality(Predicate))
      return Predicate == CmpInst::ICMP_EQ ? L.eq_set(R) : L.ne_set(R);
    isl::set Less = ICmpInst::isLT(Predicate) ? L.lt_set(R) : L.le_set(R);
    if (CmpInst::isSigned(Predicate))
      return Less;
    exclude(R.lt_set(constant(0)));
    return Less.intersect(L.ge_set(constant(0)));
  }

  unsigned bitsOf(const SCEV *E) const { return SE.getTypeSizeInBits(E->getType()); }

  isl::pw_aff constant(const isl::val &Value) const {
    return isl::aff(isl::local_space(Domain.get_space()), Value);
  }
  isl::pw_aff constant(long Value) const { return constant(isl::val(Domain.ctx(), Value)); }

  void exclude(const isl::set &Instances) {
    Misread = Misread.unite(Domain.intersect(Instances).params());
  }

  isl::pw_aff exact(Value *V) { return exact(SE.getSCEVAtScope(V, Scope)); }

  /// The value itself, read as signed. Excludes the sizes at which it would wrap.
  isl::pw_aff exact(const SCEV *E) {
    isl::pw_aff Value = congruent(E);
    if (S.isParam(E) || isa<SCEVConstant, SCEVSignExtendExpr, SCEVZeroExtendExpr>(E))
      return Value;
    isl::val Half = powerOfTwo(Domain.ctx(), bitsOf(E) - 1);
    if (bitsOf(E) <= MaxModularBits)
      return Value.add(constant(Half)).mod(Half.add(Half)).sub(constant(Half));
    exclude(Value.ge_set(constant(Half)));
    exclude(Value.lt_set(constant(Half.neg())));
    return Value;
  }

  /// The same, read as unsigned.
  isl::pw_aff exactUnsigned(const SCEV *E) {
    if (bitsOf(E) <= MaxModularBits)
      return congruent(E).mod(powerOfTwo(Domain.ctx(), bitsOf(E)));
    isl::pw_aff Value = exact(E);
    exclude(Value.lt_set(constant(0)));
    return Value;
  }

  /// The value up to a multiple of 2^bits, as sums and products keep it. Null if it is not affine.
  isl::pw_aff congruent(const SCEV *E) {
    if (bitsOf(E) > LoopBits)
      return {};
    auto [Factor, Rest] = polly::extractConstantFactor(E, SE);
    isl::id Size = S.getIdForParam(Rest);
    isl::pw_aff Value = Size.is_null() ? decompose(Rest) : parameter(Size);
    return Value.scale(polly::valFromAPInt(Domain.ctx().get(), Factor->getAPInt(), bitsOf(E) > 1));
  }

  isl::pw_aff parameter(const isl::id &Size) const {
    isl::set Everywhere = isl::set::universe(Domain.get_space());
    return isl::manage(isl_pw_aff_param_on_domain_id(Everywhere.release(), Size.copy()));
  }

  isl::pw_aff decompose(const SCEV *E) {
    ArrayRef<const SCEV *> Parts = E->operands();
    auto Fold = [&](auto Read, auto Combine) {
      isl::pw_aff Result = Read(Parts.front());
      for (const SCEV *Part : Parts.drop_front())
        Result = isl::manage(Combine(Result.release(), Read(Part).release()));
      return Result;
    };
    auto Congruent = [&](const SCEV *Part) { return congruent(Part); };
    auto Exact = [&](const SCEV *Part) { return exact(Part); };
    switch (E->getSCEVType()) {
    case scConstant:
      return constant(cast<SCEVConstant>(E)->getAPInt().getSExtValue());
    case scTruncate:
    case scPtrToInt:
    case scAddExpr:
      return Fold(Congruent, isl_pw_aff_add);
    case scMulExpr:
      return Fold(Congruent, isl_pw_aff_mul);
    case scSignExtend:
      return exact(Parts.front());
    case scZeroExtend:
      return exactUnsigned(Parts.front());
    case scUDivExpr:
      return Fold([&](const SCEV *Part) { return exactUnsigned(Part); }, isl_pw_aff_div).floor();
    case scSMaxExpr:
      return Fold(Exact, isl_pw_aff_max);
    case scSMinExpr:
      return Fold(Exact, isl_pw_aff_min);
    case scAddRecExpr:
      return recurrence(*cast<SCEVAddRecExpr>(E));
    case scUnknown:
      return signedDivision(*cast<SCEVUnknown>(E)->getValue());
    default:
      return {};
    }
  }

  /// The part from 0 of a recurrence of a loop around the SCoP is one of its sizes.
  isl::pw_aff recurrence(const SCEVAddRecExpr &E) {
    const SCEV *Step = E.getStepRecurrence(SE);
    if (!E.getStart()->isZero())
      return congruent(E.getStart())
          .add(congruent(
              SE.getAddRecExpr(SE.getZero(Step->getType()), Step, E.getLoop(), SCEV::FlagAnyWrap)));
    if (!S.contains(E.getLoop()) || !E.getLoop()->contains(Scope))
      return {};
    return congruent(Step).mul(isl::aff::var_on_domain(
        isl::local_space(Domain.get_space()), isl::dim::set, S.getRelativeLoopDepth(E.getLoop())));
  }

  isl::pw_aff signedDivision(Value &V) {
    auto *I = dyn_cast<Instruction>(&V);
    if (!I || !is_contained({Instruction::SDiv, Instruction::SRem}, I->getOpcode()))
      return {};
    isl::pw_aff Dividend = exact(I->getOperand(0)), Divisor = exact(I->getOperand(1));
    return I->getOpcode() == Instruction::SDiv ? Dividend.tdiv_q(Divisor)
                                               : Dividend.tdiv_r(Divisor);
  }

  Scop &S;
  ScalarEvolution &SE;
  Loop *Scope;
  isl::set Domain;
  isl::set &Misread;
};

class Checker {
public:
  explicit Checker(Scop &S)
      : S(S), LI(*S.getLI()), Misread(isl::set::empty(S.getFullParamSpace())) {}

  isl::set run() {
    addEdge(nullptr, S.getEntry(), isl::set::universe(isl::space(S.getIslCtx(), 0, 0)));
    for (BasicBlock *Block : S.blocks())
      addEdgesFrom(*Block);
    for (auto &[Block, Arrivals] : Reached)
      checkDomain(*Block, Arrivals.coalesce());
    for (polly::ScopStmt &Stmt : S)
      checkSubscripts(Stmt);
    return Misread;
  }

private:
  unsigned depthOf(const Loop *L) const { return S.getRelativeLoopDepth(L) + 1; }

  /// Polly copies the blocks under a test on data as one statement.
  Region *findNonAffineRegion(BasicBlock &Block) const {
    Region *Outermost = nullptr;
    for (Region *R = S.getRegion().getRegionInfo()->getRegionFor(&Block);
         R && S.getRegion().contains(R); R = R->getParent())
      if (S.isNonAffineSubRegion(R))
        Outermost = R;
    return Outermost;
  }

  void addEdgesFrom(BasicBlock &Block) {
    Region *Whole = findNonAffineRegion(Block);
    if (!S.isDomainDefined(&Block) || (Whole && Whole->getEntry() != &Block))
      return;
    Loop *From = LI.getLoopFor(&Block);
    isl::set Left = S.getDomainConditions(&Block);
    if (Whole)
      return addEdge(From, Whole->getExit(), Left);
    if (Left.is_empty().is_true() || succ_empty(&Block))
      return;
    Translator Values(S, Block, Misread);
    auto Take = [&](BasicBlock *To, const isl::set &Where) {
      addEdge(From, To, Left.intersect(Where));
      Left = Left.subtract(Where);
    };
    Instruction *End = Block.getTerminator();
    if (auto *Switch = dyn_cast<SwitchInst>(End)) {
      for (auto Case : Switch->cases())
        Take(Case.getCaseSuccessor(),
             Values.whereEqual(Switch->getCondition(), Case.getCaseValue()));
      return addEdge(From, Switch->getDefaultDest(), Left);
    }
    if (cast<BranchInst>(End)->isConditional())
      Take(End->getSuccessor(0), Values.where(cast<BranchInst>(End)->getCondition()));
    addEdge(From, End->getSuccessor(End->getNumSuccessors() - 1), Left);
  }

  /// [i, j] -> [i] out of a loop, [i] -> [i, 0] into one, and [i, j] -> [i, j + 1] around one.
  void addEdge(const Loop *From, BasicBlock *To, const isl::set &Taken) {
    if (!S.contains(To))
      return;
    const Loop *Target = LI.getLoopFor(To);
    unsigned Depth = depthOf(Target);
    isl::map Move = isl::map::universe(isl::space(S.getIslCtx(), 0, depthOf(From), Depth));
    bool IsHeader = Depth > 0 && Target->getHeader() == To;
    for (unsigned Level = 0; Level + IsHeader < Depth; ++Level)
      Move = Move.equate(isl::dim::in, Level, isl::dim::out, Level);
    if (IsHeader) {
      isl::constraint Next = isl::constraint::alloc_equality(isl::local_space(Move.get_space()))
                                 .set_coefficient_si(isl::dim::out, Depth - 1, -1);
      if (Target->contains(From))
        Next = Next.set_coefficient_si(isl::dim::in, Depth - 1, 1).set_constant_si(1);
      Move = Move.add_constraint(Next);
    }
    auto [Known, IsFirst] = Reached.try_emplace(To, Taken.apply(Move));
    if (!IsFirst)
      Known->second = Known->second.unite(Taken.apply(Move));
  }

  /// A loop that counts from below 0 could be its own cause.
  void checkDomain(BasicBlock &Block, isl::set Arrivals) {
    if (!S.isDomainDefined(&Block)) {
      Misread = Misread.unite(Arrivals.params());
      return;
    }
    for (unsigned Level : seq(depthOf(LI.getLoopFor(&Block))))
      Arrivals = Arrivals.lower_bound_si(isl::dim::set, Level, 0);
    isl::set Domain = S.getDomainConditions(&Block);
    if (isl_set_plain_is_equal(Domain.get(), Arrivals.get()) != isl_bool_true)
      Misread = Misread.unite(Domain.subtract(Arrivals).unite(Arrivals.subtract(Domain)).params());
  }

  void checkSubscripts(polly::ScopStmt &Stmt) {
    BasicBlock *Block = Stmt.getEntryBlock();
    Translator Values(S, *Block, Misread);
    SmallSetVector<const SCEV *, 16> Subscripts;
    for (polly::MemoryAccess *Access : Stmt) {
      if (!Access->isOriginalArrayKind() || !Access->isAffine())
        continue;
      Subscripts.insert_range(Access->subscripts());
      const polly::ScopArrayInfo &Array = *Access->getOriginalScopArrayInfo();
      for (unsigned Dimension = 1; Dimension < Array.getNumberOfDimensions(); ++Dimension)
        Subscripts.insert(Array.getDimensionSize(Dimension));
    }
    for (const SCEV *Subscript : Subscripts)
      if (Subscript)
        Values.checkSubscript(Subscript, S.getPwAffOnly(Subscript, Block));
  }

  Scop &S;
  LoopInfo &LI;
  isl::set Misread;
  MapVector<BasicBlock *, isl::set> Reached;
};

/// [n] -> { : lowest <= n <= highest }, for the signed range that \p RangeOf gives each size.
isl::set boundSizes(Scop &S, function_ref<ConstantRange(const SCEV *)> RangeOf) {
  isl::set Box = isl::set::universe(S.getFullParamSpace());
  for (const SCEV *Size : S.parameters()) {
    ConstantRange Range = RangeOf(Size);
    int Place = Box.find_dim_by_id(isl::dim::param, S.getIdForParam(Size));
    auto Value = [&](const APInt &Limit) {
      return polly::valFromAPInt(Box.ctx().get(), Limit, true);
    };
    Box = Box.lower_bound_val(isl::dim::param, Place, Value(Range.getSignedMin()))
              .upper_bound_val(isl::dim::param, Place, Value(Range.getSignedMax()));
  }
  return Box;
}

/// What LLVM knows of a size joins the box, so that the tuner may count on it.
ConstantRange findSafeRange(const SCEV *Size, ScalarEvolution &SE) {
  ConstantRange Known = SE.getSignedRange(Size);
  unsigned Bits = Size->getType()->isPointerTy() ? AddressBits : SizeBits;
  if (Known.getBitWidth() <= Bits)
    return Known;
  ConstantRange Safe = ConstantRange::getFull(Bits).signExtend(Known.getBitWidth());
  return Known.isSignWrappedSet() ? Safe : Known.intersectWith(Safe, ConstantRange::Signed);
}

/// Polly's later phases rely on assumptions that its run-time check leaves out.
isl::set findUncheckedAssumptions(Scop &S) {
  isl::set Checked = S.getAssumedContext().subtract(S.getInvalidContext());
  return Checked.subtract(S.getBestKnownDefinedBehaviorContext());
}

} // namespace

std::optional<ExactSizes> pollyufc::findExactSizes(Scop &S) {
  if (!S.getBoxedLoops().empty())
    return std::nullopt;
  pollyufc_quota Step = pollyufc_step_begin(S.getIslCtx().get(), 0);
  isl::set Misread = Checker(S).run().unite(findUncheckedAssumptions(S));
  ScalarEvolution &SE = *S.getSE();
  ExactSizes Exact;
  Exact.Types = boundSizes(S, [&](const SCEV *Size) {
    return ConstantRange::getFull(SE.getTypeSizeInBits(Size->getType()));
  });
  Exact.Box = boundSizes(S, [&](const SCEV *Size) { return findSafeRange(Size, SE); });
  Exact.Misread = Misread.intersect(Exact.Box).coalesce().gist(Exact.Box).coalesce();
  int Pieces = isl_set_n_basic_set(Exact.Misread.get());
  if (!pollyufc_step_end(Step) || Pieces < 0 || Pieces > MaxMisreadPieces ||
      !Exact.Box.is_subset(Exact.Misread).is_false())
    return std::nullopt;
  return Exact;
}
