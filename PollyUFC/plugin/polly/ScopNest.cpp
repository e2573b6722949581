#include "plugin/polly/ScopNest.h"

#include "plugin/support/Settings.h"

#include "polly/DependenceInfo.h"
#include "polly/ScopInfo.h"
#include "polly/Simplify.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/DataLayout.h"

using namespace llvm;
using namespace pollyufc;
using polly::MemoryAccess;
using polly::Scop;
using polly::ScopArrayInfo;
using polly::ScopStmt;

namespace {

isl_schedule_node_type getType(const isl::schedule_node &Node) {
  return isl_schedule_node_get_type(Node.get());
}

unsigned countChildren(const isl::schedule_node &Node) {
  return std::max(isl_schedule_node_n_children(Node.get()), 0);
}

bool hasBand(const isl::schedule_node &Node) {
  return getType(Node) == isl_schedule_node_band ||
         any_of(seq(countChildren(Node)), [&](unsigned I) { return hasBand(Node.child(I)); });
}

bool hasParallelMark(const isl::schedule_node &Node) {
  return (getType(Node) == isl_schedule_node_mark &&
          isl::manage(isl_schedule_node_mark_get_id(Node.get())).get_name() ==
              POLLYUFC_PARALLEL_MARK) ||
         any_of(seq(countChildren(Node)),
                [&](unsigned I) { return hasParallelMark(Node.child(I)); });
}

/// The subtrees that run one after the other, outside any loop.
void findSteps(const isl::schedule_node &Node, std::vector<isl::schedule_node> &Steps) {
  if (getType(Node) == isl_schedule_node_band || countChildren(Node) == 0)
    return Steps.push_back(Node);
  for (unsigned I : seq(countChildren(Node)))
    findSteps(Node.child(I), Steps);
}

/// Finds the loops that Polly's AST generator will give to threads: the outermost that carry no
/// dependence, unless they are innermost.
class ParallelMarker {
public:
  explicit ParallelMarker(const polly::Dependences &Deps)
      : Deps(Deps), Carried(getOrderingDependences(Deps)) {}

  isl::schedule_node mark(isl::schedule_node Node) {
    if (getType(Node) == isl_schedule_node_band)
      if (std::optional<unsigned> Member = findParallelMember(Node))
        return markMember(Node, *Member);
    for (unsigned I : seq(countChildren(Node)))
      Node = mark(Node.child(I)).parent();
    return Node;
  }

  bool FoundAny = false;

private:
  std::optional<unsigned> findParallelMember(const isl::schedule_node &Band) const {
    unsigned Count = isl_schedule_node_band_n_member(Band.get());
    bool IsInnermost = !hasBand(Band.child(0)) && !isPollyFlagSet("polly-parallel-force");
    isl::union_map Outer = Band.get_prefix_schedule_union_map();
    isl::multi_union_pw_aff Members =
        isl::manage(isl_schedule_node_band_get_partial_schedule(Band.get()));
    for (unsigned Member = 0; Member + IsInnermost < Count; ++Member) {
      Outer = Outer.flat_range_product(
          isl::manage(isl_union_map_from_union_pw_aff(Members.at(Member).release())));
      if (!Outer.is_null() && Deps.isParallel(Outer.get(), Carried.copy()))
        return Member;
    }
    return std::nullopt;
  }

  isl::schedule_node markMember(isl::schedule_node Band, unsigned Member) {
    FoundAny = true;
    isl::id Mark = isl::id::alloc(Band.ctx(), POLLYUFC_PARALLEL_MARK, nullptr);
    if (Member == 0)
      return Band.insert_mark(Mark);
    Band = isl::manage(isl_schedule_node_band_split(Band.release(), Member));
    return Band.child(0).insert_mark(Mark).parent();
  }

  const polly::Dependences &Deps;
  isl::union_map Carried;
};

class ScopDescriber {
public:
  explicit ScopDescriber(Scop &S) : S(S) {
    for (const SCEV *Parameter : S.parameters())
      Out.Sizes.push_back({S.getIdForParam(Parameter), Parameter});
  }

  Nest describe(const isl::schedule &Schedule) {
    Out.Schedule = Schedule;
    std::vector<isl::union_set> Phases = findPhases(Schedule);
    Out.Phases.resize(Phases.size());
    for (ScopStmt &Stmt : S) {
      isl::space Space = Stmt.getDomainSpace();
      auto Phase = find_if(Phases, [&](const isl::union_set &Members) {
        return Members.extract_set(Space).is_empty().is_false();
      });
      if (Phase != Phases.end())
        addStatement(Stmt, Phase - Phases.begin());
    }
    return std::move(Out);
  }

private:
  void addStatement(ScopStmt &Stmt, unsigned Phase) {
    Nest::Statement Added;
    Added.Id = Stmt.getDomainId();
    Added.Phase = Phase;
    auto Count = [&](const Instruction &I) {
      Added.Flops += countFlops(I);
      if (I.getDebugLoc() && (!Added.Location || isa<StoreInst>(I)))
        Added.Location = I.getDebugLoc();
    };
    for (const Instruction *I : Stmt.getInstructions())
      if (isCountedIn(*I, Stmt))
        Count(*I);
    if (Stmt.isRegionStmt()) {
      Out.IsUpperBound = true;
      for (const BasicBlock *Block : Stmt.getRegion()->blocks())
        if (Block != Stmt.getEntryBlock())
          for_each(*Block, Count);
    }
    for (MemoryAccess *Access : polly::getAccessesInOrder(Stmt))
      if (Access->isLatestArrayKind())
        Added.Accesses.push_back(describe(*Access));
    Out.Statements.push_back(std::move(Added));
    notePhaseLocation(Stmt, Out.Phases[Phase]);
  }

  /// Polly copies arithmetic into the statements that use it, and LLVM hoists it out again.
  /// A copy counts only if the original is gone from a loop of the SCoP, and then only once.
  bool isCountedIn(const Instruction &I, ScopStmt &Stmt) {
    auto Holds = [&](const ScopStmt *Home) { return is_contained(Home->getInstructions(), &I); };
    BasicBlock *Block = const_cast<BasicBlock *>(I.getParent());
    const Loop *Around = S.getLI()->getLoopFor(Block);
    if (Block != Stmt.getEntryBlock() &&
        (!Around || !S.contains(Around) || any_of(S.getStmtListFor(Block), Holds)))
      return false;
    return Counted.insert(&I).second;
  }

  /// A phase stands at the outermost loop of its deepest statement.
  void notePhaseLocation(ScopStmt &Stmt, DebugLoc &Location) {
    unsigned Depth = Stmt.isCopyStmt() ? 0 : Stmt.getNumIterators();
    unsigned &Deepest = PhaseDepths[&Location];
    if (Depth <= Deepest)
      return;
    Deepest = Depth;
    Location = Stmt.getLoopForDimension(0)->getStartLoc();
  }

  /// Where an array is accessed in several widths, Polly gives the wider accesses as ranges.
  Nest::Access describe(MemoryAccess &Access) {
    const ScopArrayInfo *Array = Access.getLatestScopArrayInfo();
    isl::map Subscripts = Access.getLatestAccessRelation();
    unsigned Bytes = Array->getElemSizeInBytes();
    if (!Access.getStatement()->isCopyStmt()) {
      unsigned Width = S.getFunction().getDataLayout().getTypeAllocSize(Access.getElementType());
      if (Width > Bytes) {
        Subscripts = Subscripts.lexmin();
        Bytes = Width;
      }
    }
    return {findArray(*Array), Bytes, Access.isWrite(), Subscripts};
  }

  unsigned findArray(const ScopArrayInfo &Array) {
    auto [Known, IsNew] = ArrayNumbers.try_emplace(&Array, Out.Arrays.size());
    if (!IsNew)
      return Known->second;
    Nest::Array Added;
    Added.Name = Array.getName();
    if (Value *Base = Array.getBasePtr())
      Added.Address = S.getSE()->getSCEV(Base);
    Added.Strides.resize(Array.getNumberOfDimensions());
    pollyufc_stride Stride{};
    Stride.bytes = Array.getElemSizeInBytes();
    for (unsigned Dimension : reverse(seq(Array.getNumberOfDimensions()))) {
      Added.Strides[Dimension] = Stride;
      if (Dimension > 0)
        multiply(Stride, Array.getDimensionSize(Dimension));
    }
    Out.Arrays.push_back(std::move(Added));
    return Known->second;
  }

  void multiply(pollyufc_stride &Stride, const SCEV *Length) {
    if (const auto *Constant = dyn_cast<SCEVConstant>(Length))
      MulOverflow(Stride.bytes, Constant->getAPInt().getSExtValue(), Stride.bytes);
    else if (Stride.factor_count < POLLYUFC_MAX_STRIDE_FACTORS)
      Stride.factors[Stride.factor_count++] = findSize(Length);
  }

  /// A row length is usually a parameter in a wider type, and the analysis gains from knowing it.
  unsigned findSize(const SCEV *Length) {
    const SCEV *Narrow = Length;
    while (isa<SCEVZeroExtendExpr, SCEVSignExtendExpr>(Narrow))
      Narrow = cast<SCEVCastExpr>(Narrow)->getOperand();
    return Out.findSize(S.isParam(Narrow) ? Narrow : Length, S.getIslCtx());
  }

  Scop &S;
  Nest Out;
  DenseMap<const ScopArrayInfo *, unsigned> ArrayNumbers;
  DenseMap<const DebugLoc *, unsigned> PhaseDepths;
  SmallPtrSet<const Instruction *, 32> Counted;
};

} // namespace

isl::union_map pollyufc::getOrderingDependences(const polly::Dependences &Deps) {
  using polly::Dependences;
  return Deps.getDependences(Dependences::TYPE_RAW | Dependences::TYPE_WAR | Dependences::TYPE_WAW |
                             Dependences::TYPE_TC_RED);
}

bool pollyufc::canDescribe(Scop &S) {
  for (ScopStmt &Stmt : S)
    for (MemoryAccess *Access : Stmt)
      if (Access->isOriginalArrayKind() && !Stmt.isCopyStmt() &&
          (!Access->isAffine() ||
           !isa_and_nonnull<LoadInst, StoreInst>(Access->getAccessInstruction())) &&
          !Access->hasNewAccessRelation())
        return false;
  return ScopDescriber(S).describe(S.getScheduleTree()).fitsSummary();
}

std::vector<isl::union_set> pollyufc::findPhases(const isl::schedule &Schedule) {
  std::vector<isl::schedule_node> Steps;
  findSteps(Schedule.root(), Steps);
  std::vector<isl::union_set> Phases;
  size_t LoopsLeft = count_if(Steps, hasBand);
  bool IsOpen = false;
  for (const isl::schedule_node &Step : Steps) {
    if (Phases.empty() || (!IsOpen && LoopsLeft > 0 && Phases.size() < POLLYUFC_MAX_PHASES))
      Phases.push_back(isl::union_set::empty(Schedule.ctx()));
    Phases.back() = Phases.back().unite(Step.get_universe_domain());
    IsOpen = !hasBand(Step);
    LoopsLeft -= !IsOpen;
  }
  // Where a statement's instances are split over several steps, they all stay in one phase.
  isl::union_set Earlier = isl::union_set::empty(Schedule.ctx());
  bool Overlaps = false;
  for (const isl::union_set &Phase : Phases) {
    Overlaps |= !Earlier.intersect(Phase).is_empty().is_true();
    Earlier = Earlier.unite(Phase);
  }
  return Overlaps ? std::vector{Earlier} : Phases;
}

Nest pollyufc::describeScop(Scop &S, const isl::schedule &Schedule,
                            const polly::Dependences &Deps) {
  Nest Out = ScopDescriber(S).describe(Schedule);
  if (isPollyFlagSet("polly-parallel") && Deps.hasValidDependences()) {
    ParallelMarker Marker(Deps);
    Out.Schedule = Marker.mark(Schedule.root()).get_schedule();
    Out.IsParallel = Marker.FoundAny;
  }
  return Out;
}

Nest pollyufc::describeMarkedScop(Scop &S, const isl::schedule &Schedule) {
  Nest Out = ScopDescriber(S).describe(Schedule);
  Out.IsParallel = hasParallelMark(Schedule.root());
  return Out;
}
