#include "plugin/polly/ScopNest.h"

#include "plugin/polly/Options.h"

#include "polly/DependenceInfo.h"
#include "polly/ScopInfo.h"
#include "polly/Simplify.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/DataLayout.h"
#include "llvm/IR/Operator.h"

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

bool isMark(const isl::schedule_node &Node, StringRef Name) {
  return getType(Node) == isl_schedule_node_mark &&
         isl::manage(isl_schedule_node_mark_get_id(Node.get())).get_name() == Name;
}

bool hasParallelMark(const isl::schedule_node &Node) {
  return isMark(Node, POLLYUFC_PARALLEL_MARK) || any_of(seq(countChildren(Node)), [&](unsigned I) {
           return hasParallelMark(Node.child(I));
         });
}

/// The subtrees that run one after the other, outside any loop.
void findSteps(const isl::schedule_node &Node, std::vector<isl::schedule_node> &Steps) {
  if (getType(Node) == isl_schedule_node_band || countChildren(Node) == 0)
    return Steps.push_back(Node);
  for (unsigned I : seq(countChildren(Node)))
    findSteps(Node.child(I), Steps);
}

/// Polly's own rule: threads divide the outermost loops that carry no dependence, unless they are
/// innermost or meant for its vectoriser.
class ParallelMarker {
public:
  explicit ParallelMarker(const polly::Dependences &Deps)
      : Deps(Deps), Carried(getOrderingDependences(Deps)) {}

  isl::schedule_node mark(isl::schedule_node Node) {
    if (isMark(Node, "SIMD"))
      return Node;
    if (getType(Node) == isl_schedule_node_band)
      if (std::optional<unsigned> Member = findParallelMember(Node))
        return isl::manage(pollyufc_mark_parallel(Node.release(), *Member));
    for (unsigned I : seq(countChildren(Node)))
      Node = mark(Node.child(I)).parent();
    return Node;
  }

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

  const polly::Dependences &Deps;
  isl::union_map Carried;
};

std::vector<Instruction *> listInstructions(ScopStmt &Stmt) {
  std::vector<Instruction *> Instructions = Stmt.getInstructions();
  if (Stmt.isRegionStmt())
    for (BasicBlock *Block : Stmt.getRegion()->blocks())
      if (Block != Stmt.getEntryBlock())
        append_range(Instructions, make_pointer_range(*Block));
  return Instructions;
}

/// The longest chain of the statement's instructions that starts at \p Start.
pollyufc_operations findPath(const Value *Start, ArrayRef<Instruction *> Instructions) {
  DenseMap<const Value *, pollyufc_operations> Reached = {{Start, {}}};
  pollyufc_operations Longest{};
  for (const Instruction *I : Instructions) {
    std::optional<pollyufc_operations> Path;
    for (const Value *Operand : I->operands())
      if (auto Known = Reached.find(Operand);
          Known != Reached.end() &&
          (!Path || pollyufc_operations_total(&Known->second) > pollyufc_operations_total(&*Path)))
        Path = Known->second;
    if (!Path || I == Start)
      continue;
    countOperation(*I, *Path);
    Reached[I] = *Path;
    if (pollyufc_operations_total(&*Path) > pollyufc_operations_total(&Longest))
      Longest = *Path;
  }
  return Longest;
}

bool mayReassociate(const Instruction *I) {
  return !isa<FPMathOperator>(I) || isa<PHINode>(I) || I->hasAllowReassoc();
}

class ScopDescriber {
public:
  explicit ScopDescriber(Scop &S) : S(S) {
    for (const SCEV *Parameter : S.parameters())
      Out.Sizes.push_back({S.getIdForParam(Parameter), Parameter});
  }

  Nest describe(const isl::schedule &Schedule) {
    Out.Schedule = Schedule;
    Out.IsParallel = hasParallelMark(Schedule.root());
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

  DenseMap<const ScopArrayInfo *, unsigned> ArrayNumbers;

private:
  void addStatement(ScopStmt &Stmt, unsigned Phase) {
    Nest::Statement Added;
    Added.Id = Stmt.getDomainId();
    Added.Phase = Phase;
    Added.Domain = Stmt.getDomain();
    Added.Branches = Stmt.isRegionStmt();
    Out.IsUpperBound |= Added.Branches;
    std::vector<Instruction *> Instructions = listInstructions(Stmt);
    Added.MayReassociate = all_of(Instructions, mayReassociate);
    for (const Instruction *I : Instructions) {
      countOperation(*I, Added.Operations);
      if (!isCountedIn(*I, Stmt))
        continue;
      Added.Flops += countFlops(*I);
      if (I->getDebugLoc() && (!Added.Location || isa<StoreInst>(I)))
        Added.Location = I->getDebugLoc();
    }
    for (MemoryAccess *Access : polly::getAccessesInOrder(Stmt)) {
      Added.Accesses.push_back(describe(*Access));
      Added.Accesses.back().IsStreaming =
          Access->isLatestArrayKind() && isStreamingStore(Access->getAccessInstruction());
      if (Access->isRead())
        Added.Accesses.back().Path = findPath(Access->getAccessValue(), Instructions);
    }
    Out.Statements.push_back(std::move(Added));
    notePhaseLocation(Stmt, Out.Phases[Phase]);
  }

  /// Polly copies arithmetic into the statements that use it, and LLVM hoists it out again.
  /// A copy counts only if the original is gone from a loop of the SCoP, and then only once.
  bool isCountedIn(const Instruction &I, ScopStmt &Stmt) {
    auto Holds = [&](const ScopStmt *Home) { return is_contained(Home->getInstructions(), &I); };
    BasicBlock *Block = const_cast<BasicBlock *>(I.getParent());
    const Loop *Around = S.getLI()->getLoopFor(Block);
    if (!Stmt.represents(Block) &&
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
    unsigned Bytes = std::max(Array->getElemSizeInBytes(), 1), Width = 0;
    if (Array->isArrayKind() && !Access.getStatement()->isCopyStmt())
      Width = S.getFunction().getDataLayout().getTypeAllocSize(Access.getElementType());
    return {findArray(*Array), std::max(Bytes, Width), Access.isWrite(),
            Access.getLatestAccessRelation(), Width > Bytes};
  }

  unsigned findArray(const ScopArrayInfo &Array) {
    auto [Known, IsNew] = ArrayNumbers.try_emplace(&Array, Out.Arrays.size());
    if (!IsNew)
      return Known->second;
    if (!Array.isArrayKind())
      return Known->second = POLLYUFC_FIRST_SCALAR + Out.ScalarCount++;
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
        multiply(Stride, Array, Dimension);
    }
    Out.Arrays.push_back(std::move(Added));
    return Known->second;
  }

  void multiply(pollyufc_stride &Stride, const ScopArrayInfo &Array, unsigned Dimension) {
    const SCEV *Length = Array.getDimensionSize(Dimension);
    if (const auto *Constant = dyn_cast<SCEVConstant>(Length))
      MulOverflow(Stride.bytes, Constant->getAPInt().getSExtValue(), Stride.bytes);
    else if (Stride.factor_count < POLLYUFC_MAX_STRIDE_FACTORS)
      Stride.factors[Stride.factor_count++] = findSize(Length, Array.getDimensionSizePw(Dimension));
  }

  /// A row length is usually a parameter in a wider type, and the analysis gains from knowing it.
  unsigned findSize(const SCEV *Length, const isl::pw_aff &Derivation) {
    const SCEV *Narrow = Length;
    while (isa<SCEVZeroExtendExpr, SCEVSignExtendExpr>(Narrow))
      Narrow = cast<SCEVCastExpr>(Narrow)->getOperand();
    unsigned Number = Out.findSize(S.isParam(Narrow) ? Narrow : Length, S.getIslCtx());
    if (Number >= S.getNumParams())
      Out.Sizes[Number].Derivation = Derivation;
    return Number;
  }

  Scop &S;
  Nest Out;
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

Nest pollyufc::describeScop(Scop &S, const isl::schedule &Schedule) {
  return ScopDescriber(S).describe(Schedule);
}

isl::schedule pollyufc::markParallelLoops(const isl::schedule &Schedule,
                                          const polly::Dependences &Deps) {
  if (!isPollyFlagSet("polly-parallel") || !Deps.hasValidDependences())
    return Schedule;
  return ParallelMarker(Deps).mark(Schedule.root()).get_schedule();
}

TuningInput::TuningInput(Scop &S, const polly::Dependences *Deps, const pollyufc_target &Target,
                         const pollyufc_machine &Machine) {
  ScopDescriber Describer(S);
  Described = Describer.describe(S.getScheduleTree());
  ArrayNumbers = std::move(Describer.ArrayNumbers);
  using polly::Dependences;
  auto Get = [&](int Kinds) {
    return Deps ? Deps->getDependences(Kinds) : isl::union_map::empty(S.getIslCtx());
  };
  // Polly's scheduler leaves out the dependences of reductions. They are all kept here.
  int FlowKinds = Dependences::TYPE_RAW | Dependences::TYPE_RED;
  All = Get(FlowKinds | Dependences::TYPE_WAR | Dependences::TYPE_WAW);
  Flow = Get(FlowKinds);
  Context = S.getBestKnownDefinedBehaviorContext().align_params(S.getFullParamSpace());
  View = {&Described.view(), All.get(), Flow.get(), Context.get(), Target, &Machine, 0, false};
}

MemoryAccess &TuningInput::access(unsigned Statement, unsigned Access) const {
  auto *Stmt = static_cast<ScopStmt *>(Described.Statements[Statement].Id.get_user());
  return *polly::getAccessesInOrder(*Stmt)[Access];
}

std::optional<unsigned> TuningInput::findScalar(const ScopArrayInfo &Array) const {
  unsigned Number = ArrayNumbers.lookup(&Array);
  return Number >= POLLYUFC_FIRST_SCALAR ? std::optional(Number - POLLYUFC_FIRST_SCALAR)
                                         : std::nullopt;
}

ScheduleChoice TuningInput::explain(const pollyufc_choice &Tuned) const {
  ScheduleChoice Choice;
  SmallVector<StringRef> Names;
  for (int Strategy = 0; Strategy < POLLYUFC_STRATEGY_COUNT; ++Strategy) {
    const char *Name = pollyufc_strategy_name(pollyufc_strategy(Strategy));
    if ((Tuned.strategies >> Strategy & 1) && Strategy != POLLYUFC_STRATEGY_ORIGINAL)
      Names.push_back(Name);
    if (Tuned.seconds[Strategy] > 0)
      Choice.Candidates.push_back({Name, Tuned.seconds[Strategy]});
  }
  Choice.Generate = Tuned.schedule;
  if (!Names.empty())
    Choice.Name = join(Names, "+");
  if (Names.size() > 1)
    Choice.Candidates.push_back({Choice.Name, 0});
  for (ScheduleChoice::Candidate &Candidate : Choice.Candidates)
    if (Candidate.Name == Choice.Name)
      Candidate.Seconds = Tuned.chosen_seconds;
  if (Tuned.schedule)
    Choice.Sizes.assign(Tuned.sizes, Tuned.sizes + Described.Sizes.size());
  SmallVector<std::string> Notes;
  if (Tuned.assumed_length > 0 && !Choice.Candidates.empty())
    Notes.push_back("compared at run-time sizes of up to " + itostr(Tuned.assumed_length));
  if (Tuned.note)
    Notes.emplace_back(Tuned.note);
  Choice.Note = join(Notes, "; ");
  return Choice;
}
