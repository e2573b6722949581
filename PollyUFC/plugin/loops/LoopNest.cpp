#include "plugin/loops/LoopNest.h"

#include "plugin/loops/ArrayShapes.h"
#include "plugin/loops/Estimates.h"
#include "support/assert.h"

#include "llvm/Analysis/LoopIterator.h"
#include "llvm/Analysis/PostDominators.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/ProfDataUtils.h"

#include <isl/aff.h>
#include <isl/schedule_node.h>

using namespace llvm;
using namespace pollyufc;

namespace {

/// An edge this many times lighter than the other, as after __builtin_expect, is not taken.
constexpr uint64_t ColdRatio = 1000;

constexpr size_t MaxInnerPhases = 16;

/// Real work is in nests of two loops or more; a lone inner loop joins the phase before it. So does
/// a callee's, which has no place for a call.
SmallVector<Loop *> findInnerPhases(const LoopFacts &Facts, const LoopContext &Ctx) {
  LoopInfo &LI = Ctx.LI;
  for (Loop *L = Facts.Team ? nullptr : Facts.Root; L;) {
    LoopBlocksRPO Order(L);
    Order.perform(&LI);
    SmallVector<Loop *> Nests;
    for (BasicBlock *Block : Order)
      if (Loop *Inner = LI.getLoopFor(Block);
          Inner->getHeader() == Block && Inner->getParentLoop() == L && !Inner->isInnermost() &&
          !Ctx.Inlined.findOrigin(Block))
        Nests.push_back(Inner);
    if (Nests.size() > 1)
      return Nests.size() <= MaxInnerPhases ? Nests : SmallVector<Loop *>();
    L = Nests.empty() ? nullptr : Nests.front();
  }
  return {};
}

/// A schedule to which steps are appended. It is empty at first.
class Sequence {
public:
  void append(const isl::schedule &Step) {
    Whole = IsEmpty ? Step : Whole.sequence(Step);
    IsEmpty = false;
  }

  bool IsEmpty = true;
  isl::schedule Whole;
};

/// Puts \p Body in a loop over the dimension \p Dimension of each of its statements: for
/// dimension 1, the band { S0[i, j] -> [(j)]; S1[i, j, k] -> [(j)] }.
isl::schedule addBand(const isl::schedule &Body, unsigned Dimension) {
  isl::union_set Domain = Body.get_domain();
  if (Domain.is_null())
    return {};
  isl::union_pw_aff Counter = isl::manage(isl_union_pw_aff_empty(Domain.get_space().release()));
  Domain.foreach_set([&](const isl::set &Instances) {
    isl::aff Own =
        isl::aff::var_on_domain(isl::local_space(Instances.get_space()), isl::dim::set, Dimension);
    Counter = isl::manage(
        isl_union_pw_aff_add_pw_aff(Counter.release(), isl_pw_aff_from_aff(Own.release())));
    return isl::stat::ok();
  });
  return Body.insert_partial_schedule(isl::multi_union_pw_aff(Counter));
}

/// Gives each block the iterations in which it runs, and makes it a statement.
class ChainDescriber {
public:
  ChainDescriber(ArrayRef<const LoopFacts *> Chain, isl::ctx Isl, LoopContext &Ctx)
      : Chain(Chain), Isl(Isl), Ctx(Ctx), Out(Result.Described), Builder(Out, Isl, Chain, Ctx),
        Shapes(Out, Chain, Builder, Ctx) {}

  std::variant<LoopChain, Refusal> run() {
    Sequence Steps;
    for (const LoopFacts *Next : Chain)
      if (!hasFailed())
        describeNest(*Next, Steps);
    Out.Schedule = Steps.Whole.intersect_domain(Instances);
    if (isl_ctx_last_error(Isl.get()) != isl_error_none)
      return Refusal{Reason::TooComplex};
    POLLYUFC_ASSERT(Result.Blocks.size() == Out.Statements.size());
    if (!Shapes.fit() || !Out.fitsSummary())
      return Refusal{Reason::TooLarge};
    for (const LoopFacts *Next : Chain)
      Result.Measures.push_back(addEstimates(Out, Origins, *Next, Isl, Ctx));
    if (Steps.IsEmpty)
      Out.Schedule = isl::schedule::from_domain(isl::union_set::empty(Isl));
    return std::move(Result);
  }

private:
  using Domains = DenseMap<const BasicBlock *, isl::set>;

  /// Once true it stays so, and the rest of the work is spared.
  bool hasFailed() {
    return isl_ctx_last_error(Isl.get()) != isl_error_none || !Shapes.fit() || !Out.fitsSummary();
  }

  void describeNest(const LoopFacts &Next, Sequence &Steps) {
    Facts = &Next;
    Builder.select(Next);
    Result.Starts.push_back({unsigned(Out.Phases.size()), findInnerPhases(Next, Ctx)});
    Phase = Out.Phases.size();
    Out.Phases.push_back(Next.location());
    for (const Loop *Inner :
         drop_begin(Result.Starts.back().Inner, !Result.Starts.back().Inner.empty()))
      Out.Phases.push_back(Inner->getStartLoc());
    Out.IsUpperBound |= Next.IsUpperBound;
    Out.IsEstimate |= Next.IsEstimate;
    Current = {};
    Out.IsParallel |= Next.Team.has_value();
    isl::set Runs = Builder.buildEntryCondition();
    if (Next.Transfer)
      describeTransfer(*Next.Transfer, Runs, 0, Steps);
    else
      describeLoop(*Next.Root, Runs, 0, Steps);
  }

  /// \p Outer has \p Depth dimensions.
  void describeLoop(Loop &L, const isl::set &Outer, unsigned Depth, Sequence &Steps) {
    const PhaseStarts &Starts = Result.Starts.back();
    if (const auto *Start = find(Starts.Inner, &L); Start != Starts.Inner.end()) {
      Phase = Starts.First + (Start - Starts.Inner.begin());
      Nest::Statement Marker;
      Marker.StartsPhase = true;
      addStatement(std::move(Marker), nullptr, Outer, Steps);
    }
    isl::set Iterations = Outer;
    unsigned Inner = Depth;
    if (&L == Facts->Root && !Facts->Collapsed.empty())
      for (const auto &Counter : Facts->Collapsed)
        Iterations = addCounter(Iterations, Inner++, Counter.second);
    else
      Iterations =
          addCounter(Iterations, Inner++, to_vector(make_second_range(Facts->Exits.at(&L))));

    Sequence Body;
    describeBody(L, Builder.simplify(Iterations), Inner, Body);
    if (Body.IsEmpty)
      return;
    isl::schedule Band = Body.Whole;
    for (unsigned Dimension : reverse(seq(Depth, Inner)))
      Band = addBand(Band, Dimension);
    if (Facts->Team && &L == Facts->Root)
      Band = Band.root()
                 .child(0)
                 .insert_mark(isl::id::alloc(Isl, POLLYUFC_PARALLEL_MARK, nullptr))
                 .get_schedule();
    Steps.append(Band);
  }

  /// Adds to \p Outer a dimension that runs from 0 to the least of \p Lasts:
  /// { [i] : i < n } becomes { [i, j] : i < n and 0 <= j <= last }.
  isl::set addCounter(const isl::set &Outer, unsigned Depth, ArrayRef<Polynomial> Lasts) {
    isl::set Iterations = Outer.add_dims(isl::dim::set, 1).lower_bound_si(isl::dim::set, Depth, 0);
    for (const Polynomial &Last : Lasts)
      Iterations = Iterations.intersect(
          Builder.counter(Depth, Depth + 1).le_set(Builder.build(Last, Depth + 1)));
    return Iterations;
  }

  /// An inner loop stands in \p Known by its header, with the iterations that enter it.
  void describeBody(Loop &L, const isl::set &Iterations, unsigned Depth, Sequence &Body) {
    LoopBlocksRPO Order(&L);
    Order.perform(&Ctx.LI);
    Domains Known;
    Guards[L.getHeader()] = Current;
    for (BasicBlock *Block : Order) {
      if (represent(L, Block) != Block || hasFailed())
        continue;
      isl::set Domain = Block == L.getHeader() ? Iterations : findDomain(L, *Block, Known, Depth);
      Known[Block] = Domain;
      Current = Guards.lookup(Block);
      if (!Domain.is_empty().is_false())
        continue;
      if (Loop *Inner = Ctx.LI.getLoopFor(Block); Inner != &L)
        describeLoop(*Inner, Domain, Depth, Body);
      else
        describeBlock(*Block, Domain, Depth, Body);
    }
  }

  /// \p Block itself, or the header of the child of \p L that holds it.
  BasicBlock *represent(const Loop &L, BasicBlock *Block) const {
    for (const Loop *Inner = Ctx.LI.getLoopFor(Block); Inner != &L; Inner = Inner->getParentLoop())
      Block = Inner->getHeader();
    return Block;
  }

  isl::set findDomain(const Loop &L, BasicBlock &Block, const Domains &Known, unsigned Depth) {
    const BasicBlock *Latch = L.getLoopLatch();
    auto IsLatch = [&](const auto &Exit) { return Exit.first == Latch; };
    auto Like = [&](const BasicBlock *Earlier) {
      Guards[&Block] = Guards.lookup(Earlier);
      return Known.at(Earlier);
    };
    if (Ctx.DT.dominates(&Block, Latch) && all_of(Facts->Exits.at(&L), IsLatch))
      return Like(L.getHeader());
    BasicBlock *Above = represent(L, Ctx.DT.getNode(&Block)->getIDom()->getBlock());
    if (Ctx.PDT.dominates(&Block, Above))
      return Like(Above);
    isl::set Domain = isl::set::empty(Builder.universe(Depth).get_space());
    SmallVector<Guard, 2> Ways;
    for (BasicBlock *From : predecessors(&Block))
      if (L.contains(From) && represent(L, From) != &Block) {
        bool IsOnData = false;
        Domain = Builder.simplify(
            Domain.unite(Known.at(represent(L, From))
                             .intersect(findEdgeCondition(L, *From, Block, Depth, IsOnData))));
        Guard &Way = Ways.emplace_back(Guards.lookup(represent(L, From)));
        if (IsOnData) {
          Way.Guarded = &Block;
          Way.Halvings += !mayGuardLoop(*From, Block);
        }
      }
    Guard Joined = joinWays(L, Block, *Above, Ways, Depth);
    Guards[&Block] = Joined;
    return Domain;
  }

  /// An integer test before a loop mostly says that the loop is not empty.
  bool mayGuardLoop(const BasicBlock &From, const BasicBlock &To) const {
    const auto *Branch = dyn_cast<BranchInst>(From.getTerminator());
    return Branch && isa<ICmpInst>(Branch->getCondition()) && To.getUniqueSuccessor() &&
           Ctx.LI.isLoopHeader(To.getUniqueSuccessor());
  }

  /// \p Above is the last block that all \p Ways to \p Block pass.
  Guard joinWays(const Loop &L, BasicBlock &Block, BasicBlock &Above, ArrayRef<Guard> Ways,
                 unsigned Depth) const {
    if (all_of(Ways, [&](const Guard &Way) {
          return Way.Guarded != &Block && Way.Guarded == Ways.front().Guarded;
        }))
      return Ways.empty() ? Guard() : Ways.front();
    Guard Before = Guards.lookup(&Above);
    BasicBlock *Among = Before.Guarded && L.contains(Before.Guarded) ? Before.Among : &Above;
    if (const Loop *Inner = Ctx.LI.getLoopFor(Among); Inner != &L)
      Among = Inner->getLoopPreheader();
    auto Fewest = min_element(Ways, [](auto &A, auto &B) { return A.Halvings < B.Halvings; });
    return {&Block, Among, Depth, Fewest->Halvings, Guards.lookup(L.getHeader()).Halvings};
  }

  isl::set findEdgeCondition(const Loop &L, const BasicBlock &From, const BasicBlock &To,
                             unsigned Depth, bool &IsOnData) {
    const auto &Exits = Facts->Exits.at(&L);
    if (const auto *Exit = Exits.find(const_cast<BasicBlock *>(&From)); Exit != Exits.end())
      return Builder.counter(Depth - 1, Depth).lt_set(Builder.build(Exit->second, Depth));
    auto IsInMean = [&](const auto &Length) { return Length.second.Among == &From; };
    if (Ctx.LI.getLoopFor(&From) != &L || L.isLoopExiting(&From) || From.getUniqueSuccessor() ||
        any_of(Facts->Lengths, IsInMean) || any_of(Facts->TransferLengths, IsInMean))
      return Builder.universe(Depth);
    const auto *Branch = dyn_cast<BranchInst>(From.getTerminator());
    if (!Branch) {
      IsOnData = true;
      return Builder.universe(Depth);
    }
    bool Outcome = Branch->getSuccessor(0) == &To;
    if (isCold(*Branch, Outcome))
      return isl::set::empty(Builder.universe(Depth).get_space());
    if (isCold(*Branch, !Outcome))
      return Builder.universe(Depth);
    return Builder.buildCondition({Branch->getCondition(), Outcome, &From}, Depth, IsOnData);
  }

  /// A profile also makes the edge around an inner loop cold, but that test is on sizes.
  static bool isCold(const BranchInst &Branch, bool Outcome) {
    uint64_t Weights[2];
    return isa<FCmpInst>(Branch.getCondition()) &&
           extractBranchWeights(Branch, Weights[true], Weights[false]) &&
           Weights[Outcome] * ColdRatio < Weights[!Outcome];
  }

  void describeBlock(BasicBlock &Block, const isl::set &Domain, unsigned Depth, Sequence &Body) {
    Nest::Statement Added;
    for (const Instruction &I : Block) {
      Added.Flops += countFlops(I);
      if (!isa<MemIntrinsic>(I))
        addAccesses(I, Depth, Added);
    }
    // A loop that only computes with integers takes time too.
    const Loop *Around = Ctx.LI.getLoopFor(&Block);
    if (Added.Flops || !Added.Accesses.empty() ||
        (Around->isInnermost() && Around->getHeader() == &Block))
      addStatement(std::move(Added), &Block, Domain, Body);
    for (const Instruction &I : Block)
      if (isa<MemIntrinsic>(I) && !hasFailed())
        describeTransfer(I, Domain, Depth, Body);
  }

  void describeTransfer(const Instruction &I, const isl::set &Outer, unsigned Depth,
                        Sequence &Steps) {
    isl::pw_aff Start =
        Builder.counter(Depth, Depth + 1).mul(Builder.constant(TransferWordBytes, Depth + 1));
    isl::set Words = addCounter(Outer, Depth, {});
    Words = Words.intersect(Start.lt_set(Builder.build(Facts->TransferBytes.at(&I), Depth + 1)));
    if (!Words.is_empty().is_false())
      return;
    Nest::Statement Added;
    addAccesses(I, Depth + 1, Added);
    Sequence Body;
    addStatement(std::move(Added), nullptr, Words, Body);
    Steps.append(addBand(Body.Whole, Depth));
  }

  void addAccesses(const Instruction &I, unsigned Depth, Nest::Statement &Added) {
    const auto *Found = Facts->Accesses.find(&I);
    if (I.getDebugLoc() && I.getDebugLoc().getLine() && (!Added.Location || isa<StoreInst>(I)))
      Added.Location = I.getDebugLoc();
    if (Found != Facts->Accesses.end())
      for (const AccessFacts &Access : Found->second) {
        Added.Accesses.push_back(Shapes.describe(Access, Depth, isa<MemIntrinsic>(I)));
        Added.Accesses.back().IsStreaming = isStreamingStore(&I);
        Sources.push_back(&Access);
      }
  }

  void addStatement(Nest::Statement Added, BasicBlock *Block, const isl::set &Domain,
                    Sequence &Steps) {
    Added.Id = isl::id::alloc(Isl, "S" + std::to_string(Out.Statements.size()), nullptr);
    Added.Phase = Phase;
    for (Nest::Access &Access : Added.Accesses)
      Access.Subscripts = Access.Subscripts.set_tuple_id(isl::dim::in, Added.Id);
    isl::set Own = Domain.set_tuple_id(Added.Id);
    Instances = Instances.unite(Own);
    Steps.append(isl::schedule::from_domain(isl::set::universe(Own.get_space())));
    Out.Statements.push_back(std::move(Added));
    Result.Blocks.push_back(Block);
    unsigned Depth = std::max(isl_set_dim(Domain.get(), isl_dim_set), 0);
    Origins.push_back({Facts, Depth, Current, std::exchange(Sources, {})});
  }

  ArrayRef<const LoopFacts *> Chain;
  isl::ctx Isl;
  LoopContext &Ctx;
  LoopChain Result;
  Nest &Out;
  AffineBuilder Builder;
  ArrayShapes Shapes;
  /// They join the tree when it is complete, so that its filters need only name the statements.
  isl::union_set Instances = isl::union_set::empty(Isl);
  const LoopFacts *Facts = nullptr;
  unsigned Phase = 0;
  DenseMap<const BasicBlock *, Guard> Guards;
  /// Of the statement at hand.
  Guard Current;
  SmallVector<const AccessFacts *> Sources;
  std::vector<StatementOrigin> Origins;
};

} // namespace

std::variant<LoopChain, Refusal> pollyufc::describeLoops(ArrayRef<const LoopFacts *> Chain,
                                                         isl::ctx Isl, unsigned long Quota,
                                                         LoopContext &Ctx) {
  isl_ctx_reset_error(Isl.get());
  isl_ctx_reset_operations(Isl.get());
  isl_ctx_set_max_operations(Isl.get(), Quota);
  std::variant<LoopChain, Refusal> Result = ChainDescriber(Chain, Isl, Ctx).run();
  isl_ctx_set_max_operations(Isl.get(), 0);
  isl_ctx_reset_error(Isl.get());
  return Result;
}
