#include "plugin/polly/Schedule.h"

#include "plugin/polly/Expansion.h"
#include "plugin/polly/LoopMarks.h"
#include "plugin/polly/Options.h"
#include "plugin/polly/ScopNest.h"
#include "plugin/polly/Workarounds.h"
#include "plugin/support/Target.h"

#include "polly/CodeGen/LoopGenerators.h"
#include "polly/PruneUnprofitable.h"
#include "polly/ScheduleOptimizer.h"
#include "polly/ScopInfo.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;
using namespace pollyufc;
using polly::MemoryAccess;
using polly::Scop;

namespace {

struct IsolationOption : cl::opt<pollyufc_isolation> {
  IsolationOption(const char *Name, const char *Description)
      : opt(StringRef(Name), cl::desc(Description), cl::init(POLLYUFC_ISOLATION_AUTO),
            cl::values(clEnumValN(POLLYUFC_ISOLATION_AUTO, "auto", "Where it pays"),
                       clEnumValN(POLLYUFC_ISOLATION_ALWAYS, "always", "Wherever there are tiles"),
                       clEnumValN(POLLYUFC_ISOLATION_NEVER, "never", "Nowhere"))) {}
};

struct StrategyOption : cl::opt<pollyufc_strategy> {
  StrategyOption(const char *Name, const char *Description)
      : opt(StringRef(Name), cl::desc(Description), cl::init(POLLYUFC_STRATEGY_COUNT)) {
    getParser().addLiteralOption("auto", POLLYUFC_STRATEGY_COUNT, "");
    for (int Strategy = 0; Strategy < POLLYUFC_STRATEGY_COUNT; ++Strategy)
      getParser().addLiteralOption(pollyufc_strategy_name(pollyufc_strategy(Strategy)), Strategy,
                                   "");
  }
};

// NOLINTBEGIN(bugprone-throwing-static-initialization): this is how LLVM registers options.
IsolationOption FirstLevel("pollyufc-isolate-first-level",
                           "Separate code for complete outer tiles");
IsolationOption SecondLevel("pollyufc-isolate-second-level",
                            "Separate code for complete inner tiles");
IsolationOption RegisterLevel("pollyufc-isolate-register-level",
                              "Separate code for complete register tiles");
StrategyOption Strategy("pollyufc-schedule", "The candidate to take, whatever its predicted time");
cl::opt<unsigned long> Quota("pollyufc-tuning-quota",
                             cl::desc("isl operations for each step of the search for a schedule"));
cl::opt<bool> DebugTuning("pollyufc-debug-tuning",
                          cl::desc("Print each nest's candidates, their loops and their prices"));

cl::opt<unsigned> BufferBytes("pollyufc-buffer-bytes", cl::init(1 << 20),
                              cl::desc("The largest buffer that a schedule may use"));
// NOLINTEND(bugprone-throwing-static-initialization)

constexpr unsigned MaxBufferBytes = 1 << 28;

/// The team's size is known only when the program runs. Loops are divided so that this many have
/// work.
constexpr int AssumedThreads = 4;

/// The loops of a function that LLVM may vectorise get the target's widest preferred vectors.
pollyufc_target describeTarget(const Function &F, const TargetTransformInfo &TTI,
                               const Settings &Options) {
  pollyufc_target Target{};
  Target.vector_bytes =
      TTI.getRegisterBitWidth(TargetTransformInfo::RGK_FixedWidthVector).getFixedValue() / 8;
  Target.registers = TTI.getNumberOfRegisters(TTI.getRegisterClassForType(/*Vector=*/true));
  // With AVX-512, LLVM prefers half the width unless the user has said otherwise. Products gain
  // more from the full width than a lower clock costs them.
  bool HasAvx512 = F.getParent()->getTargetTriple().isX86() && Target.registers == 32;
  Target.widest_vector_bytes =
      HasAvx512 && !F.hasFnAttribute("prefer-vector-width") ? 64 : Target.vector_bytes;
  Target.has_fma = hasFusedMultiplyAdd(F);
  // Without an operating system, a pool would take all its memory at once.
  Target.buffer_bytes =
      Options.Link == LinkKind::None ? 0 : std::min<unsigned>(BufferBytes, MaxBufferBytes);
  Target.threads = 1;
  if (isPollyFlagSet("polly-parallel"))
    Target.threads = polly::PollyNumThreads > 0 ? polly::PollyNumThreads : AssumedThreads;
  return Target;
}

/// Whether the user has said how to transform one of the loops.
bool hasLoopPragma(Scop &S) {
  auto IsPragma = [](const MDOperand &Operand) {
    const auto *Property = dyn_cast<MDNode>(Operand);
    const auto *Name = Property && Property->getNumOperands() > 0
                           ? dyn_cast<MDString>(Property->getOperand(0))
                           : nullptr;
    // -fno-unroll-loops, which -O1 implies, puts unroll.disable on every loop. The others are
    // LLVM's notes to itself.
    return Name && Name->getString().starts_with("llvm.loop.") &&
           !is_contained({"mustprogress", "unroll.disable", "unswitch.partial.disable",
                          "unswitch.injection.disable", "unswitch.nontrivial.disable",
                          "peeled.count"},
                         Name->getString().drop_front(strlen("llvm.loop.")));
  };
  return S.hasDisableHeuristicsHint() ||
         any_of(S.getLI()->getLoopsInPreorder(), [&](const Loop *L) {
           return S.contains(L) && L->getLoopID() &&
                  any_of(drop_begin(L->getLoopID()->operands()), IsPragma);
         });
}

/// Makes the buffer and the statement that fills it. Returns the new statement's instances as a
/// function to those that the tuner's schedules name.
isl::union_pw_multi_aff addPack(Scop &S, const TuningInput &Described, const pollyufc_pack &Pack) {
  MemoryAccess &Access = Described.access(Pack.statement, Pack.access);
  isl::set Copies = isl::manage_copy(Pack.copies);
  isl::id Buffer =
      S.createScopArrayInfo(Access.getElementType(), "pollyufc_" + Copies.get_tuple_name(),
                            {Pack.lengths, Pack.lengths + Pack.rank})
          ->getBasePtrId();
  auto Aligned = [&](isl_map *Relation) {
    return isl::manage_copy(Relation).align_params(S.getParamSpace());
  };
  Access.setNewAccessRelation(Aligned(Pack.elements).set_tuple_id(isl::dim::out, Buffer));
  polly::ScopStmt *Copy = S.addScopStmt(
      Aligned(Pack.source), Aligned(Pack.target).set_tuple_id(isl::dim::out, Buffer), Copies);
  return isl::map::identity(Copies.get_space().map_from_set())
      .set_tuple_id(isl::dim::in, Copy->getDomainId())
      .as_pw_multi_aff();
}

/// Leaves a pack's copies out at the sizes at which its access can be read in place.
isl::schedule spareCopies(const isl::schedule &Schedule, const TuningInput &Described,
                          const pollyufc_pack &Pack, std::vector<InPlaceRead> &InPlace) {
  MemoryAccess &Access = Described.access(Pack.statement, Pack.access);
  if (!Pack.profitable || !canReadInPlace(Access))
    return Schedule;
  isl::set Copies = isl::manage_copy(Pack.copies), Packed = isl::manage_copy(Pack.profitable);
  InPlace.push_back({&Access, Packed});
  return Schedule.intersect_domain(
      Schedule.get_domain()
          .universe()
          .subtract(isl::set::universe(Copies.get_space()))
          .unite(isl::set::universe(Copies.get_space()).intersect_params(Packed)));
}

class Chooser {
public:
  Chooser(Scop &S, polly::DependenceAnalysis::Result &Deps, TargetTransformInfo &TTI)
      : S(S), Deps(Deps), TTI(TTI) {}

  Scheduled followPolly() {
    Scheduled Result;
    polly::runPruneUnprofitable(S);
    if (!S.hasFeasibleRuntimeContext())
      return Result;
    polly::runIslScheduleOptimizer(S, &TTI, Deps);
    S.setScheduleTree(markParallelLoops(S.getScheduleTree(),
                                        Deps.getDependences(polly::Dependences::AL_Statement)));
    Result.Choice.Generate = true;
    Result.Choice.Name = "polly";
    return Result;
  }

  Scheduled tune(const TuningInput &Described, bool IsSweeps = false) {
    pollyufc_tuning_input Input = *Described.view();
    Input.window_users = findWindowUsers(Described);
    Input.is_sweeps = IsSweeps;
    // Strips change no conflict between arrays, and only a guess at their addresses would price it.
    pollyufc_machine Machine = *Input.machine;
    for (pollyufc_cache &Level : Machine.hierarchy.levels)
      Level.indexing = IsSweeps ? POLLYUFC_INDEXING_HASHED : Level.indexing;
    Input.machine = &Machine;
    pollyufc_tuning_options Options = {FirstLevel,
                                       SecondLevel,
                                       RegisterLevel,
                                       isScheduleForced(),
                                       Strategy,
                                       Quota,
                                       {markLoop, scheduleWithPolly, this},
                                       DebugTuning ? stderr : nullptr};
    pollyufc_choice Tuned = pollyufc_tune(&Input, &Options);
    foldWindows(S);
    Scheduled Result{Described.explain(Tuned), {}};
    if (Tuned.schedule)
      Result.Tuned = adopt(Described, Tuned, Result.InPlace);
    pollyufc_choice_clear(&Tuned);
    return Result;
  }

private:
  static isl_id *markLoop(void *Self, const pollyufc_loop_facts *Facts) {
    Scop &S = static_cast<Chooser *>(Self)->S;
    return makeLoopMark(S.getIslCtx(), S.getFunction(), *Facts).release();
  }

  /// Without its patterns, Polly changes nothing but the schedule tree.
  static isl_schedule *scheduleWithPolly(void *Self) {
    Chooser &This = *static_cast<Chooser *>(Self);
    SaveAndRestore Patterns(getPollyOption<bool>("polly-pattern-matching-based-opts").getValue(),
                            false);
    isl::schedule Original = This.S.getScheduleTree();
    polly::runIslScheduleOptimizer(This.S, &This.TTI, This.Deps);
    isl::schedule Found = This.S.getScheduleTree();
    This.S.setScheduleTree(Original);
    return Found.get() == Original.get() ? nullptr : Found.release();
  }

  /// Returns the tree to model.
  isl::schedule adopt(const TuningInput &Described, const pollyufc_choice &Tuned,
                      std::vector<InPlaceRead> &InPlace) {
    isl::schedule Schedule = isl::manage_copy(Tuned.schedule),
                  Modelled = isl::manage_copy(Tuned.modelled);
    if (Tuned.packs.count > 0) {
      isl::union_pw_multi_aff Renaming = isl::manage(
          isl_union_set_identity_union_pw_multi_aff(S.getDomains().universe().release()));
      for (const pollyufc_pack &Pack : ArrayRef(Tuned.packs.packs, Tuned.packs.count)) {
        Schedule = spareCopies(Schedule, Described, Pack, InPlace);
        Renaming = Renaming.union_add(addPack(S, Described, Pack));
      }
      Schedule = Schedule.pullback(Renaming);
      Modelled = Modelled.pullback(Renaming);
    }
    if (Tuned.profitable)
      S.addAssumption(polly::PROFITABLE, isl::manage_copy(Tuned.profitable), DebugLoc(),
                      polly::AS_ASSUMPTION, nullptr);
    S.setScheduleTree(Schedule);
    S.markAsOptimized();
    return Modelled;
  }

  Scop &S;
  polly::DependenceAnalysis::Result &Deps;
  TargetTransformInfo &TTI;
};

void assumeWithinRows(Scop &S, const TuningInput &Described) {
  isl::set Sizes = isl::manage(pollyufc_sizes_within_rows(Described.view()));
  if (isl_set_n_basic_set(Sizes.get()) != 1 || isl_set_plain_is_universe(Sizes.get()))
    return;
  S.addAssumption(polly::INBOUNDS, Sizes, DebugLoc(), polly::AS_ASSUMPTION, nullptr);
  for (polly::ScopStmt &Stmt : S)
    Stmt.restrictDomain(Stmt.getDomain().intersect_params(Sizes));
}

Scheduled keepBecause(const char *Why) {
  Scheduled Result;
  Result.Choice.Note = Why;
  return Result;
}

} // namespace

bool pollyufc::isScheduleForced() { return Strategy != POLLYUFC_STRATEGY_COUNT; }

bool pollyufc::isFusionForced() { return Strategy == POLLYUFC_STRATEGY_FUSED; }

Scheduled pollyufc::chooseSchedule(Scop &S, polly::DependenceAnalysis::Result &Deps,
                                   TargetTransformInfo &TTI, const Settings &Options,
                                   bool IsSweeps) {
  Chooser Choosing(S, Deps, TTI);
  bool Tunes = Options.Transform == TransformKind::Tuned;
  pollyufc_target Target = describeTarget(S.getFunction(), TTI, Options);
  if (hasLoopPragma(S))
    return Tunes ? keepBecause("a pragma says how to transform its loops") : Choosing.followPolly();
  if (Tunes) {
    dropNeedlessGuards(S);
    TuningInput Unordered(S, nullptr, Target, Options.Machine);
    if (IsSweeps)
      assumeWithinRows(S, Unordered);
    else
      expandScalars(S, Unordered);
    Deps.abandonDependences();
  }
  const polly::Dependences &Known = Deps.getDependences(polly::Dependences::AL_Statement);
  if (!Known.hasValidDependences())
    return keepBecause("its dependences ran out of Polly's quota");
  TuningInput Described(S, &Known, Target, Options.Machine);
  if (Tunes)
    return Choosing.tune(Described, IsSweeps);
  const char *Stall =
      pollyufc_predict_stall(Described.view(), isPollyFlagSet("polly-pattern-matching-based-opts"));
  if (!Stall)
    return Choosing.followPolly();
  Scheduled Result = Choosing.tune(Described);
  Result.Choice.Note += (Result.Choice.Note.empty() ? "" : "; ") + std::string(Stall);
  return Result;
}
