#include "plugin/polly/Phases.h"

#include "plugin/emit/Calls.h"
#include "plugin/polly/AffineCopy.h"
#include "plugin/polly/Ast.h"
#include "plugin/polly/Buffers.h"
#include "plugin/polly/Collapse.h"
#include "plugin/polly/Errno.h"
#include "plugin/polly/ExactSizes.h"
#include "plugin/polly/Extrema.h"
#include "plugin/polly/FrameLimit.h"
#include "plugin/polly/Limit.h"
#include "plugin/polly/LoopMarks.h"
#include "plugin/polly/LooseBounds.h"
#include "plugin/polly/Neighbours.h"
#include "plugin/polly/NewCode.h"
#include "plugin/polly/Options.h"
#include "plugin/polly/Overlaps.h"
#include "plugin/polly/PhaseMarkers.h"
#include "plugin/polly/PremiseTests.h"
#include "plugin/polly/Rounding.h"
#include "plugin/polly/Schedule.h"
#include "plugin/polly/ScopNest.h"
#include "plugin/polly/ShortRuns.h"
#include "plugin/polly/StatementMarkers.h"
#include "plugin/polly/Swaps.h"
#include "plugin/polly/Team.h"
#include "plugin/polly/Transplant.h"
#include "plugin/polly/Workarounds.h"
#include "plugin/support/ArgumentTags.h"

#include "polly/CodeGen/CodeGeneration.h"
#include "polly/CodeGen/LoopGenerators.h"
#include "polly/CodePreparation.h"
#include "polly/DeLICM.h"
#include "polly/ForwardOpTree.h"
#include "polly/ScopInfo.h"
#include "polly/Simplify.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/DomTreeUpdater.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/OptimizationRemarkEmitter.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

#include <set>

using namespace llvm;
using namespace pollyufc;
using polly::Scop;

namespace {

/// Whether the sizes that were given for the report lead to the source's version of \p S.
bool failsRunTimeChecks(Scop &S, const ExactSizes &Exact, const Nest &Described,
                        const RegionRecord &Record) {
  if (any_of(Record.Sources, [](const auto &Source) { return !Source.second; }))
    return false;
  isl::set Passing = S.getAssumedContext().intersect(Exact.Box);
  isl::set Failing = S.getInvalidContext().unite(Exact.Misread);
  for (auto [Size, Value] : zip(Described.Sizes, Record.Sizes))
    for (isl::set *Sizes : {&Passing, &Failing})
      if (int Place = Sizes->find_dim_by_id(isl::dim::param, Size.Id); Place >= 0)
        *Sizes = isl::manage(isl_set_fix_val(Sizes->release(), isl_dim_param, Place,
                                             isl::val(S.getIslCtx(), Value).release()));
  return Passing.subtract(Failing).is_empty().is_true();
}

/// Puts the program's own values in place of those that only the affine copy has.
void translateSizes(Nest &Described, const Premises &Assumed, ScalarEvolution &SE) {
  ValueToSCEVMapTy Own;
  for (auto [Size, Meaning] : Assumed.Meanings)
    Own[Size] = SE.getSCEV(Meaning);
  for (const RowTable &Table : Assumed.Tables)
    Own[Table.Array] = SE.getSCEV(Table.Entries);
  for (Nest::Size &Size : Described.Sizes)
    Size.Value = SCEVParameterRewriter::rewrite(Size.Value, SE, Own);
  for (Nest::Array &Array : Described.Arrays)
    if (Array.Address)
      Array.Address = SCEVParameterRewriter::rewrite(Array.Address, SE, Own);
}

/// A team's first thread enters for all, and takes the others' chunks to be as long as its own.
/// \p Chunk is the place of that length among the sizes.
void emitTeamsEnter(Scop &S, RegionRecord &Record, Nest Described, std::optional<size_t> Chunk,
                    Instruction *At) {
  DomTreeUpdater Updater(S.getDT(), DomTreeUpdater::UpdateStrategy::Eager);
  Value *IsFirst = IRBuilder<>(At).CreateIsNull(emitThreadNumber(At));
  At = SplitBlockAndInsertIfThen(IsFirst, At, false, nullptr, &Updater, S.getLI());
  Value *Threads = emitTeamSize(At);
  ScalarEvolution &SE = *S.getSE();
  if (Chunk) {
    const SCEV *&Length = Described.Sizes[*Chunk].Value;
    Length = SE.getMulExpr(Length, SE.getZeroExtendExpr(SE.getSCEV(Threads), Length->getType()));
  }
  auto Expand = [&](const SCEV *E, Instruction *At) { return expandBefore(S, E, At); };
  emitEnter(Record, Described, 0, Threads, Expand, At);
}

void emitOwnEnter(Scop &S, RegionRecord &Record, const Nest &Described, Instruction *At) {
  Value *Threads = nullptr;
  if (Record.IsParallel && polly::PollyNumThreads > 0)
    Threads = ConstantInt::get(Type::getInt32Ty(At->getContext()), polly::PollyNumThreads);
  else if (Record.IsParallel)
    Threads = emitTeamQuery("omp_get_max_threads", At);
  auto Expand = [&](const SCEV *E, Instruction *At) { return expandBefore(S, E, At); };
  emitEnter(Record, Described, 0, Threads, Expand, At);
}

void emitLaterCalls(RegionRecord &Record, ArrayRef<Instruction *> Places) {
  for (unsigned Phase = 1; Phase + 1 < Places.size(); ++Phase)
    emitSwitch(Record, Phase, Places[Phase]);
  emitExit(Record, Places.back());
}

class Runner {
public:
  Runner(Function &F, FunctionAnalysisManager &FAM, Session &State, Limit &Within)
      : F(F), FAM(FAM), State(State), Within(Within) {}

  std::vector<KeptLoop> run(const PollysWork &Work) {
    Additions Added(*F.getParent());
    setPollysDefaults();
    numberLoops(Work.Nests);
    propagateConstantArguments(F);
    pinContractions(F);
    FAM.invalidate(F, PreservedAnalyses::none());
    if (Work.Canonicalize)
      Work.Canonicalize->run(F, FAM);
    std::optional<WidenedTags> AcrossCalls(std::in_place, F);
    if (!Work.Canonicalize)
      makeCopies();
    for (Loop *L : loops().getLoopsInPreorder())
      if (isPromising(L) && State.Options.Transform == TransformKind::Tuned)
        deferFirstTerm(*L, FAM.getResult<ScalarEvolutionAnalysis>(F));
    if (Work.MovesErrnoCalls)
      Errno.hide(F, FAM);
    SmallVector<Instruction *> Fences = fenceOffScops();
    visitScops();
    AcrossCalls.reset();
    for (Instruction *Fence : Fences)
      Fence->eraseFromParent();
    Errno.reveal(nullptr);
    applyLoopMarks(F);
    for (Function *Outlined : Added.outlined())
      applyLoopMarks(*Outlined);
    finishCopies();
    for_each(Short, emitShortRuns);
    return std::move(Kept);
  }

private:
  /// The phases of one SCoP. Returns whether it has new code, and says why in \p Choice.
  bool runPhases(Scop &S, RegionInfo &RI, AffineCopy *Copy, ScheduleChoice &Choice) {
    auto Keep = [&](const char *Why) { return Choice.Note = Why, false; };
    if (const char *Why = findUnsupportedCode(S))
      return Keep(Why);
    if (hasManyCases(S))
      return Keep("its loops have too many cases to be reordered quickly");
    std::optional<ExactSizes> Exact = findExactSizes(S);
    if (!Exact)
      return Keep("its integers could not be shown not to wrap");
    Exact->Misread = Exact->Misread.unite(findLooseSizes(S, Exact->Box));
    if (Exact->Misread.is_null())
      return Keep("its loops have too many cases to be reordered quickly");
    if (!testOverlaps(S, Copy ? ArrayRef(Copy->premises().Tables) : ArrayRef<RowTable>(),
                      FAM.getResult<AAManager>(F)))
      return Keep("its arrays could not be tested for overlaps");
    std::optional<PremiseTests> Premised;
    if (Copy && !Premised.emplace(S, Copy->premises(), Exact->Box).isPossible())
      return Keep("its rows could not be tested at run time");
    assumeSmallLimits(S, Exact->Box);

    if (State.Options.Transform == TransformKind::Tuned)
      deferFirstTerms(S);
    polly::runSimplify(S, 0);
    if (canMoveScalars(S) && polly::runForwardOpTree(S))
      polly::runSimplify(S, 1);
    // A sum in an element would keep LLVM from vectorising a sweep as it did.
    bool IsSweeps = Copy && areSweeps(*loops().getLoopFor(Copy->sourceHeader()));
    if (!IsSweeps && canMoveScalars(S) && hasRoomForSums(S) && polly::runDeLICM(S))
      polly::runSimplify(S, 1);
    if (S.isEmpty() || !canDescribe(S))
      return Keep("it has block transfers, or more parts than a summary holds");

    polly::DependenceAnalysis::Result Deps = polly::runDependenceAnalysis(S);
    Scheduled Result =
        chooseSchedule(S, Deps, FAM.getResult<TargetIRAnalysis>(F), State.Options, IsSweeps);
    Choice = Result.Choice;
    if (!Choice.Generate)
      return false;

    bool IsTuned = !Result.Tuned.is_null();
    Stopwatch Time;
    isl::schedule Schedule = S.getScheduleTree();
    Nest Described = describeScop(S, IsTuned ? Result.Tuned : Schedule);
    if (!Errno.keepsErrno(S, Described.IsParallel))
      Within.giveUp(LostErrno);
    bool IsShared = Copy && Copy->chunkLength();
    std::optional<size_t> Chunk = Copy ? adapt(Described, *Copy, *S.getSE()) : std::nullopt;
    RegionRecord *Record = addRegion(S, Described, Time.seconds());
    if (!Record)
      return Keep("its new loops could not be modelled");
    Record->Schedule = Choice;
    Record->IsUnused = failsRunTimeChecks(S, *Exact, Described, *Record);

    auto Buffers = filter_to_vector(S.arrays(), [](auto *Array) { return !Array->getBasePtr(); });
    PhaseMarkers Markers(S, Schedule, findPhases(Schedule));
    std::unique_ptr<polly::IslAstInfo> Ast = buildAst(S, Deps, IsTuned);
    if (!Ast || Ast->getAst().is_null()) {
      State.Regions.pop_back();
      return Keep(Ast ? "Polly found no better order"
                      : "generating its new loops ran out of the quota");
    }
    Additions Added(*F.getParent());
    Errno.reveal(&S);
    dropLifetimes(S);
    markInPlaceReads(Result.InPlace);
    generateCode(S, RI, *Ast, Described, *Record);
    emitInPlaceReads(S, Result.InPlace);
    if (IsTuned && !isScheduleForced())
      Short.push_back(Copy ? Copy->shortRuns() : planShortRuns(S));
    for (Loop *L : findSourceLoops(S.getRegion(), Copy))
      addStringMetadataToLoop(L, FallbackProperty,
                              unsigned(Record->IsUnused ? Fallback::Runs : Fallback::Unused));
    std::vector<Instruction *> Places = Markers.takePlaces();
    if (Places.empty() || !guardBySizes(S, *Exact) || (Premised && !Premised->emit()))
      Within.giveUp(InvalidCode);
    addLaterTest(S, [](IRBuilderBase &B, SizeExpressions &) { return emitFrameCondition(B); });
    dropStaleClaims(S, Added.outlined());
    if (IsShared)
      emitTeamsEnter(S, *Record, Described, Chunk, Places.front());
    else
      emitOwnEnter(S, *Record, Described, Places.front());
    emitLaterCalls(*Record, Places);
    if (Copy)
      Copy->noteNewCode(findVersionBranch(S), findVersionMerge(S));
    moveToPool(S, Buffers);
    return true;
  }

  /// Makes \p Described that of the source's nest, and of the whole team's. Returns the place of
  /// the chunk's length among its sizes.
  static std::optional<size_t> adapt(Nest &Described, const AffineCopy &Copy, ScalarEvolution &SE) {
    std::optional<size_t> Chunk;
    if (Copy.chunkLength()) {
      Described.Schedule = markSharedLoops(Described.Schedule);
      Described.IsParallel = true;
      for (auto [Place, Size] : enumerate(Described.Sizes))
        if (Size.Value == SE.getSCEV(Copy.chunkLength()))
          Chunk = Place;
    }
    translateSizes(Described, Copy.premises(), SE);
    return Chunk;
  }

  bool areSweeps(const Loop &Root) const { return Sweeping.count(numberOf(&Root).value_or(-1)); }

  void makeCopies() {
    for (ArrayRef<BasicBlock *> Headers : make_second_range(Sweeping))
      if (Headers.size() > 1 && !enclose(Headers, FAM))
        LeftAlone.insert_range(Headers);
    SmallVector<BasicBlock *> Roots;
    for (Loop *L : loops().getLoopsInPreorder())
      if (isPromising(L) && !isPromising(L->getParentLoop()))
        Roots.push_back(L->getHeader());
    for (BasicBlock *Header : Roots) {
      Within.start(numberOf(loops().getLoopFor(Header)), State.Options.PollySeconds);
      makeCopy(Header);
    }
  }

  void makeCopy(BasicBlock *Header) {
    auto Root = [&]() -> Loop & { return *loops().getLoopFor(Header); };
    bool IsPossible = AffineCopy::prepare(Root(), FAM);
    bool Swaps = Swapping.count(numberOf(&Root()).value_or(-1));
    if (BasicBlock *Pairs = IsPossible && Swaps
                                ? pairSteps(Root(), FAM.getResult<ScalarEvolutionAnalysis>(F))
                                : nullptr) {
      FAM.invalidate(F, PreservedAnalyses::none());
      LeftAlone.insert(std::exchange(Header, Pairs));
      IsPossible = AffineCopy::prepare(Root(), FAM);
    }
    auto &DT = FAM.getResult<DominatorTreeAnalysis>(F);
    std::optional<Worksharing> Team = findTeam(Root(), DT, WorksharingConstructs(DT));
    if (Team)
      WholeBounds.insert_range(Team->wholeBounds());
    if (std::optional<Uncollapsed> Parts =
            Team && IsPossible ? uncollapse(Root(), FAM) : std::nullopt) {
      FAM.invalidate(F, PreservedAnalyses::none());
      Header = Parts->Rows;
      IsPossible = AffineCopy::prepare(Root(), FAM);
      for (BasicBlock *Rest : {Parts->Head, Parts->Tail}) {
        LeftAlone.insert(Rest);
        addStringMetadataToLoop(loops().getLoopFor(Rest), FallbackProperty,
                                unsigned(Fallback::Unused));
      }
    }
    AffineCopy::Request Wanted{
        Team.has_value(), State.Options.Link != LinkKind::None && !isPollyFlagSet("polly-parallel"),
        isScheduleForced(), Swaps || areSweeps(Root())};
    std::unique_ptr<AffineCopy> Copy = IsPossible ? AffineCopy::make(Root(), Wanted, FAM) : nullptr;
    if (Copy || Team || areSweeps(Root()))
      LeftAlone.insert(Header);
    if (Copy)
      Copies.push_back(std::move(Copy));
  }

  void finishCopies() {
    if (Copies.empty())
      return;
    DominatorTree DT(F);
    for (std::unique_ptr<AffineCopy> &Copy : Copies)
      if (!Copy->finish(DT))
        Within.giveUp(InvalidCode);
    EliminateUnreachableBlocks(F);
  }

  AffineCopy *findCopy(const Region &R) const {
    for (const std::unique_ptr<AffineCopy> &Copy : Copies)
      if (R.contains(Copy->header()) || loops().getLoopFor(Copy->header())->contains(R.getEntry()))
        return Copy.get();
    return nullptr;
  }

  LoopInfo &loops() const { return FAM.getResult<LoopAnalysis>(F); }

  static std::optional<int> numberOf(const Loop *L) {
    return getOptionalIntLoopAttribute(L, NumberProperty);
  }

  void numberLoops(ArrayRef<PromisingNest> Nests) {
    for (auto [Number, L] : enumerate(loops().getLoopsInPreorder())) {
      addStringMetadataToLoop(L, NumberProperty, Number);
      for (const PromisingNest &Nest : Nests) {
        if (Nest.contains(L))
          Weights[Number] = Nest.Root == L ? Nest.Weight : 0;
        if (Nest.Root == L && Nest.Swaps)
          Swapping.insert(Number);
        if (Nest.Root == L && !Nest.Sweeps.empty())
          Sweeping[Number] = map_to_vector(Nest.Sweeps, std::mem_fn(&Loop::getHeader));
      }
    }
  }

  bool isPromising(const Loop *L) const {
    bool IsInNest = false;
    for (; L; L = L->getParentLoop()) {
      if (LeftAlone.contains(L->getHeader()))
        return false;
      IsInNest |= Weights.count(numberOf(L).value_or(-1));
    }
    return IsInNest;
  }

  /// Promising nests that follow each other share a SCoP, as long as it stays light.
  SmallVector<Instruction *> fenceOffScops() {
    SmallVector<Instruction *> Fences;
    unsigned Weight = 0;
    for (Loop *L : loops().getLoopsInPreorder()) {
      auto Own = Weights.find(numberOf(L).value_or(-1));
      auto IsCopy = [&](const auto &Copy) { return Copy->header() == L->getHeader(); };
      unsigned Added = Own == Weights.end() || any_of(Copies, IsCopy) ? 0 : Own->second;
      if (!isPromising(L) || Weight + Added > MaxScopWeight) {
        Fences.push_back(fenceOff(*L, /*Before=*/isPromising(L)));
        Weight = 0;
      }
      Weight += Added;
    }
    for (const std::unique_ptr<AffineCopy> &Copy : Copies)
      for (BasicBlock *Border : Copy->borders())
        Fences.push_back(fenceOff(*Border));
    erase(Fences, nullptr);
    return Fences;
  }

  SmallVector<Loop *> findLoops(const Region &R) const {
    SmallVector<Loop *> Found;
    for (BasicBlock *Block : R.blocks())
      if (loops().isLoopHeader(Block) && R.contains(loops().getLoopFor(Block)))
        Found.push_back(loops().getLoopFor(Block));
    return Found;
  }

  SmallVector<Loop *> findSourceLoops(const Region &R, const AffineCopy *Copy) const {
    return Copy
               ? SmallVector<Loop *>(loops().getLoopFor(Copy->sourceHeader())->getLoopsInPreorder())
               : findLoops(R);
  }

  void visitScops() {
    auto &DT = FAM.getResult<DominatorTreeAnalysis>(F);
    polly::runCodePreparation(F, &DT, &loops(), nullptr);
    PreservedAnalyses Preserved;
    Preserved.preserve<DominatorTreeAnalysis>();
    Preserved.preserve<LoopAnalysis>();
    FAM.invalidate(F, Preserved);
    auto &AA = FAM.getResult<AAManager>(F);
    auto &SE = FAM.getResult<ScalarEvolutionAnalysis>(F);
    auto &Remarks = FAM.getResult<OptimizationRemarkEmitterAnalysis>(F);
    AssumptionCache Assumptions(F);
    forgetAssumptions(Assumptions);

    Within.start(std::nullopt, State.Options.PollySeconds);
    // Detection changes the regions, so they must not be the cached ones.
    RegionInfo RI = RegionInfoAnalysis().run(F, FAM);
    polly::ScopDetection Detection(DT, SE, loops(), RI, AA, Remarks);
    Detection.detect(F);
    polly::ScopInfo Scops(F.getDataLayout(), Detection, SE, loops(), AA, DT, Assumptions, Remarks);
    bool Generated = false;
    for (const Region *R : SmallVector<const Region *>(Detection.begin(), Detection.end())) {
      AffineCopy *Copy = findCopy(*R);
      // The premises are those of the whole nest.
      if (!hasNest(*R, findLoops(*R)) || (Copy && !R->contains(loops().getLoopFor(Copy->header()))))
        continue;
      SmallVector<Loop *> Loops = findSourceLoops(*R, Copy);
      // Generating one SCoP can spoil the next, so each is checked again.
      if (!Detection.isMaxRegionInScop(*R, /*Verify=*/Generated))
        continue;
      Within.start(numberOf(Loops.front()), State.Options.PollySeconds);
      ScheduleChoice Choice;
      if (Scop *S = buildScop(Scops, *R); S && runPhases(*S, RI, Copy, Choice)) {
        Generated = true;
        Scops.invalidate();
      } else {
        keep(Loops, std::move(Choice));
      }
    }
    Within.stop();
  }

  static bool hasNest(const Region &R, ArrayRef<Loop *> Loops) {
    return any_of(Loops, [&](const Loop *L) {
      return isPollyFlagSet("polly-parallel") ||
             (L->getParentLoop() && R.contains(L->getParentLoop()));
    });
  }

  void keep(ArrayRef<Loop *> Loops, ScheduleChoice Choice) {
    Choice.Generate = false;
    Choice.Name = ScheduleChoice().Name;
    unsigned Schedule = State.KeptSchedules.size();
    for (Loop *L : Loops) {
      addStringMetadataToLoop(L, KeptProperty, Schedule);
      if (std::optional<int> Number = numberOf(L))
        Kept.push_back({unsigned(*Number), Schedule});
    }
    State.KeptSchedules.push_back(std::move(Choice));
  }

  /// The report's sizes are those of a team's whole loop.
  RegionRecord *addRegion(Scop &S, Nest Described, double DescribingSeconds) {
    if (!Described.fitsSummary() || Described.Schedule.is_null())
      return nullptr;
    ValueToSCEVMapTy Whole;
    for (auto [Own, Bound] : WholeBounds)
      Whole[Own] = S.getSE()->getSCEV(Bound);
    for (Nest::Size &Size : Described.Sizes)
      Size.Value = SCEVParameterRewriter::rewrite(Size.Value, *S.getSE(), Whole);
    SizeValues Values(F, *S.getSE(), State.Options.Params);
    RegionRecord *Record = State.addRegion(F, Described, Values);
    if (Record)
      Record->AnalysisSeconds += DescribingSeconds;
    return Record;
  }

  /// Polly forbids vectorising the loops that it falls back to. Here they serve small sizes too,
  /// so they get their metadata back.
  void generateCode(Scop &S, RegionInfo &RI, polly::IslAstInfo &Ast, const Nest &Described,
                    const RegionRecord &Record) {
    SmallVector<Loop *> Loops = findLoops(S.getRegion());
    auto Ids = map_to_vector(Loops, [](const Loop *L) { return L->getLoopID(); });
    for (auto [Number, Statement] : enumerate(Described.Statements))
      markStatement(*static_cast<polly::ScopStmt *>(Statement.Id.get_user()), Record.Id, Number);
    polly::runCodeGeneration(S, RI, Ast);
    tagMarkedStatements(*F.getParent());
    for (auto [L, Id] : zip(Loops, Ids))
      L->setLoopID(Id);
  }

  Function &F;
  FunctionAnalysisManager &FAM;
  Session &State;
  Limit &Within;
  ErrnoCalls Errno;
  /// The loops of promising nests by number, with a nest's weight at its root.
  std::map<int, unsigned> Weights;
  std::set<int> Swapping;
  /// The headers of sweeps, by the number of the first. A loop that encloses them takes that too.
  std::map<int, SmallVector<BasicBlock *>> Sweeping;
  std::vector<KeptLoop> Kept;
  std::vector<ShortRuns> Short;
  std::vector<std::unique_ptr<AffineCopy>> Copies;
  /// The headers of promising nests that Polly must not see, as they have a copy or need one.
  SmallPtrSet<const BasicBlock *, 8> LeftAlone;
  DenseMap<const Value *, Value *> WholeBounds;
};

} // namespace

std::vector<KeptLoop> pollyufc::runPhases(Function &F, const PollysWork &Work,
                                          FunctionAnalysisManager &FAM, Session &State,
                                          Limit &Within) {
  return Runner(F, FAM, State, Within).run(Work);
}
