#include "plugin/polly/ScopStage.h"

#include "plugin/emit/Calls.h"
#include "plugin/polly/Ast.h"
#include "plugin/polly/Draft.h"
#include "plugin/polly/LoopMarks.h"
#include "plugin/polly/PhaseMarkers.h"
#include "plugin/polly/Schedule.h"
#include "plugin/polly/ScopNest.h"
#include "plugin/polly/Simplification.h"
#include "plugin/polly/StatementMarkers.h"
#include "plugin/region/Session.h"
#include "plugin/support/Callees.h"

#include "polly/CodeGen/CodeGeneration.h"
#include "polly/CodeGen/IslAst.h"
#include "polly/CodeGen/LoopGenerators.h"
#include "polly/CodePreparation.h"
#include "polly/ScopInfo.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/OptimizationRemarkEmitter.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/LoopUtils.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

using namespace llvm;
using namespace pollyufc;
using polly::Scop;

namespace {

bool wasConsidered(const Loop *L) {
  return findStringMetadataForLoop(L, KeptProperty) ||
         findStringMetadataForLoop(L, FallbackProperty);
}

/// A lone loop has no other order, but Polly may give it to threads.
bool mayGain(unsigned Depth) { return Depth >= 2 || isPollyFlagSet("polly-parallel"); }

/// Loops that OpenMP divides keep their order: Polly would see one thread's share as the whole.
bool isWorthTrying(Function &F, const LoopInfo &LI) {
  auto IsCandidate = [](const Loop *L) { return mayGain(L->getLoopDepth()) && !wasConsidered(L); };
  return any_of(LI.getLoopsInPreorder(), IsCandidate) &&
         none_of(F, [](const BasicBlock &Block) { return Block.hasAddressTaken(); }) &&
         none_of(instructions(F), isRuntimeCall) && none_of(instructions(F), startsWorksharing);
}

SmallVector<Loop *> findLoops(const Region &R, const LoopInfo &LI) {
  return filter_to_vector(LI.getLoopsInPreorder(), [&](const Loop *L) { return R.contains(L); });
}

/// Whether the sizes that were given for the report lead to the source's version of \p S.
bool failsRunTimeCheck(Scop &S, const Nest &Described, const RegionRecord &Record) {
  if (any_of(Record.Sources, [](const auto &Source) { return !Source.second; }))
    return false;
  isl::set Passing = S.getAssumedContext(), Failing = S.getInvalidContext();
  for (auto [Size, Value] : zip(Described.Sizes, Record.Sizes))
    for (isl::set *Sizes : {&Passing, &Failing})
      if (int Place = Sizes->find_dim_by_id(isl::dim::param, Size.Id); Place >= 0)
        *Sizes = isl::manage(isl_set_fix_val(Sizes->release(), isl_dim_param, Place,
                                             isl::val(S.getIslCtx(), Value).release()));
  return Passing.subtract(Failing).is_empty().is_true();
}

/// Polly's phases on the SCoPs of one draft.
class ScopRunner {
public:
  ScopRunner(Draft &Work, FunctionAnalysisManager &FAM, Session &State)
      : Work(Work), F(Work.function()), FAM(FAM), State(State), LI(FAM.getResult<LoopAnalysis>(F)),
        DT(FAM.getResult<DominatorTreeAnalysis>(F)) {}

  /// Returns whether any code was generated.
  bool run() {
    boundPollysWork();
    prepare();
    auto &AA = FAM.getResult<AAManager>(F);
    auto &SE = FAM.getResult<ScalarEvolutionAnalysis>(F);
    auto &Remarks = FAM.getResult<OptimizationRemarkEmitterAnalysis>(F);
    // Detection changes the regions, so they must not be the cached ones.
    RegionInfo RI = RegionInfoAnalysis().run(F, FAM);
    polly::ScopDetection Detection(DT, SE, LI, RI, AA, Remarks);
    Detection.detect(F);
    polly::ScopInfo Scops(F.getDataLayout(), Detection, SE, LI, AA, DT,
                          FAM.getResult<AssumptionAnalysis>(F), Remarks);
    bool Generated = false;
    for (const Region *R : SmallVector<const Region *>(Detection.begin(), Detection.end())) {
      // Generating one SCoP can spoil the next, so each is checked again.
      if (!isWanted(*R) || !Detection.isMaxRegionInScop(*R, /*Verify=*/Generated))
        continue;
      Scop *S = Scops.getScop(R);
      if (!S) {
        keep(*R, {});
      } else if (process(*S, RI)) {
        Generated = true;
        Scops.invalidate();
      }
    }
    return Generated;
  }

private:
  void prepare() {
    polly::runCodePreparation(F, &DT, &LI, nullptr);
    PreservedAnalyses Kept;
    Kept.preserve<DominatorTreeAnalysis>();
    Kept.preserve<LoopAnalysis>();
    FAM.invalidate(F, Kept);
  }

  bool isWanted(const Region &R) const {
    SmallVector<Loop *> Loops = findLoops(R, LI);
    auto IsDeep = [&](const Loop *L) {
      return mayGain(L->getParentLoop() && R.contains(L->getParentLoop()) ? 2 : 1);
    };
    return any_of(Loops, IsDeep) && none_of(Loops, wasConsidered);
  }

  /// Returns whether the function changed.
  bool process(Scop &S, RegionInfo &RI) {
    polly::DependenceAnalysis::Result Deps = polly::runDependenceAnalysis(S);
    Scheduled Result;
    if (const char *Obstacle = simplifyScop(S))
      Result.Choice.Note = Obstacle;
    else
      Result = chooseSchedule(S, Deps, FAM.getResult<TargetIRAnalysis>(F), State.Options);
    if (Result.Choice.Generate && generate(S, Deps, RI, Result))
      return true;
    keep(S.getRegion(), std::move(Result.Choice));
    return false;
  }

  void keep(const Region &R, ScheduleChoice Choice) {
    Choice.Generate = false;
    Choice.Name = ScheduleChoice().Name;
    for (Loop *L : findLoops(R, LI))
      for (Loop *Version : {L, Work.findOriginal(*L)})
        if (Version)
          addStringMetadataToLoop(Version, KeptProperty, State.KeptSchedules.size());
    State.KeptSchedules.push_back(std::move(Choice));
  }

  bool generate(Scop &S, polly::DependenceAnalysis::Result &Deps, RegionInfo &RI,
                Scheduled &Result) {
    bool IsTuned = !Result.Tuned.is_null();
    Stopwatch Time;
    isl::schedule Schedule = S.getScheduleTree();
    Nest Described = describeScop(S, IsTuned ? Result.Tuned : Schedule);
    double DescribingSeconds = Time.seconds();
    SizeValues Values(F, *S.getSE(), State.Options.Params);
    RegionRecord *Record = Described.fitsSummary() && !Described.Schedule.is_null()
                               ? State.addRegion(F, Described, Values)
                               : nullptr;
    if (!Record)
      return false;
    Record->AnalysisSeconds += DescribingSeconds;
    Record->Schedule = Result.Choice;

    Record->IsUnused = failsRunTimeCheck(S, Described, *Record);

    PhaseMarkers Markers(S, Schedule, findPhases(Schedule));
    std::unique_ptr<polly::IslAstInfo> Ast = buildAst(S, Deps, IsTuned);
    if (!Ast)
      Result.Choice.Note = "generating its new loops ran out of the quota";
    for (auto [Number, Statement] : enumerate(Described.Statements))
      markStatement(*static_cast<polly::ScopStmt *>(Statement.Id.get_user()), Record->Id, Number);
    bool Changed =
        Ast && generateCode(S, RI, *Ast, Record->IsUnused ? Fallback::Runs : Fallback::Unused);
    tagMarkedStatements(*F.getParent());
    std::vector<Instruction *> Places = Markers.takePlaces();
    if (Places.empty())
      State.Regions.pop_back();
    else
      emitCalls(S, *Record, Described, Places);
    return Changed;
  }

  /// Polly forbids vectorising the loops that it falls back to. Here they serve small sizes too,
  /// so they get their metadata back.
  bool generateCode(Scop &S, RegionInfo &RI, polly::IslAstInfo &Ast, Fallback Role) {
    SmallVector<Loop *> Loops = findLoops(S.getRegion(), LI);
    auto Ids = map_to_vector(Loops, [](const Loop *L) { return L->getLoopID(); });
    if (!polly::runCodeGeneration(S, RI, Ast))
      return false;
    for (auto [L, Id] : zip(Loops, Ids)) {
      L->setLoopID(Id);
      addStringMetadataToLoop(L, FallbackProperty, unsigned(Role));
    }
    return true;
  }

  void emitCalls(Scop &S, RegionRecord &Record, const Nest &Described,
                 ArrayRef<Instruction *> Places) {
    Value *Threads = nullptr;
    if (Record.IsParallel && polly::PollyNumThreads > 0)
      Threads = ConstantInt::get(Type::getInt32Ty(F.getContext()), polly::PollyNumThreads);
    else if (Record.IsParallel)
      Threads = emitTeamQuery("omp_get_max_threads", Places.front());
    auto Expand = [&](const SCEV *E, Instruction *At) { return expand(S, E, At); };
    emitEnter(Record, Described, 0, Threads, Expand, Places.front());
    for (unsigned Phase = 1; Phase + 1 < Places.size(); ++Phase)
      emitSwitch(Record, Phase, Places[Phase]);
    emitExit(Record, Places.back());
  }

  /// A parameter may be arithmetic from inside the SCoP, which Polly can copy. It may also be a
  /// load from there, which is not safe to repeat.
  static Value *expand(Scop &S, const SCEV *E, Instruction *At) {
    if (S.hasInvariantAccesses() && SCEVExprContains(E, [&](const SCEV *Part) {
          const auto *Unknown = dyn_cast<SCEVUnknown>(Part);
          const auto *I = Unknown ? dyn_cast<Instruction>(Unknown->getValue()) : nullptr;
          return I && S.contains(I);
        }))
      return nullptr;
    Function *F = At->getFunction();
    return polly::expandCodeFor(S, *S.getSE(), F, *S.getSE(), F->getDataLayout(), "pollyufc", E,
                                E->getType(), At->getIterator(), nullptr, nullptr, At->getParent());
  }

  Draft &Work;
  Function &F;
  FunctionAnalysisManager &FAM;
  Session &State;
  LoopInfo &LI;
  DominatorTree &DT;
};

enum class Outcome { Unchanged, Changed, LostErrno };

Outcome attempt(Function &F, FunctionPassManager &Prepare, FunctionAnalysisManager &FAM,
                Session &State, bool FreeMathCalls) {
  size_t RegionCount = State.Regions.size();
  Draft Work(F, FAM);
  Prepare.run(Work.function(), FAM);
  if (FreeMathCalls)
    Work.freeMathCalls();
  if (!ScopRunner(Work, FAM, State).run() || State.Regions.size() == RegionCount)
    return Outcome::Unchanged;
  if (Work.lostErrno()) {
    State.Regions.resize(RegionCount);
    return Outcome::LostErrno;
  }
  applyLoopMarks(Work.function());
  for (Function *Outlined : Work.findOutlined())
    applyLoopMarks(*Outlined);
  Work.adopt();
  for (RegionRecord &Record : drop_begin(State.Regions, RegionCount))
    Record.Start.Holder = &F;
  return Outcome::Changed;
}

} // namespace

bool pollyufc::transformScops(Function &F, FunctionPassManager &Prepare,
                              FunctionAnalysisManager &FAM, Session &State) {
  if (!isWorthTrying(F, FAM.getResult<LoopAnalysis>(F)))
    return false;
  Outcome Result = attempt(F, Prepare, FAM, State, /*FreeMathCalls=*/true);
  if (Result == Outcome::LostErrno)
    Result = attempt(F, Prepare, FAM, State, /*FreeMathCalls=*/false);
  return Result == Outcome::Changed;
}
