#include "plugin/polly/Reschedule.h"

#include "plugin/emit/Calls.h"
#include "plugin/polly/Limit.h"
#include "plugin/polly/Notes.h"
#include "plugin/polly/Options.h"
#include "plugin/polly/Phases.h"
#include "plugin/polly/Rounding.h"
#include "plugin/polly/Schedule.h"
#include "plugin/polly/Transplant.h"
#include "plugin/region/Session.h"
#include "plugin/support/Callees.h"

#include "polly/Canonicalization.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Scalar/SROA.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;
using namespace pollyufc;

namespace {

/// A nest costs Polly many times what it costs LLVM, so generated code must not bring hundreds.
constexpr unsigned MaxNestsInFunction = 16, MaxNestsInModule = 128;

/// Sweeps are many more and gain less, so they are sought only while a file has tried few nests.
constexpr unsigned MaxNestsBeforeSweeps = 24;

/// After this many SCoPs have passed the limit, the rest of their function is not tried.
constexpr unsigned MaxFailures = 2;

/// A thread's chunk needs an affine copy, and gets no threads of its own.
bool mayHaveScops(Function &F, bool TakesChunks) {
  return none_of(F, [](const BasicBlock &Block) { return Block.hasAddressTaken(); }) &&
         none_of(instructions(F), isRuntimeCall) &&
         (TakesChunks || none_of(instructions(F), startsWorksharing));
}

/// A lone loop has no other order, but Polly may give it to threads. Sweeps wait for inlining,
/// which brings them together.
std::vector<PromisingNest> findNests(Function &F, FunctionAnalysisManager &FAM,
                                     const Session &State, bool IsSimplified) {
  const Settings &Options = State.Options;
  const LoopInfo &LI = FAM.getResult<LoopAnalysis>(F);
  bool IsParallel = isPollyFlagSet("polly-parallel");
  bool TakesAll = IsParallel || Options.Transform == TransformKind::Polly ||
                  (isScheduleForced() && !isFusionForced());
  bool SeeksSweeps =
      IsSimplified && !TakesAll && (State.NestsTried < MaxNestsBeforeSweeps || isFusionForced());
  WantedNests Wanted{TakesAll, IsParallel ? 1U : 2U, SeeksSweeps ? &Options.Machine : nullptr,
                     isFusionForced()};
  bool MayFuse = Wanted.Machine && LI.getTopLevelLoops().size() > 1;
  auto IsEnough = [&](const Loop *L) { return IsParallel || MayFuse || !L->isInnermost(); };
  if (none_of(LI, IsEnough) || !mayHaveScops(F, IsSimplified && !IsParallel))
    return {};
  std::vector<PromisingNest> Nests = findPromisingNests(F, FAM, Wanted);
  // Inlining and LLVM's own hoisting leave less for a copy to assume.
  erase_if(Nests, [&](const PromisingNest &Nest) { return !Nest.IsPlain && !IsSimplified; });
  return Nests;
}

class Rescheduler {
public:
  Rescheduler(Function &F, FunctionPassManager *Canonicalize, FunctionAnalysisManager &FAM,
              Session &State, std::vector<PromisingNest> Nests)
      : F(F), FAM(FAM), State(State), Loops(FAM.getResult<LoopAnalysis>(F).getLoopsInPreorder()),
        Work{std::move(Nests), Canonicalize} {}

  bool run() {
    if (const char *Why = findLooseRounding(F, FAM))
      keepFrom(0, Why);
    keepFrom(std::min(MaxNestsInFunction,
                      MaxNestsInModule - std::min(State.NestsTried, MaxNestsInModule)),
             "its function or its file has more nests than are tried");
    for (const PromisingNest &Nest : Work.Nests)
      State.NestsTried += std::max<size_t>(Nest.Sweeps.size(), 1);
    for (unsigned Failures = 0; !Work.Nests.empty();) {
      LimitedRun Result = runWithinLimit([&](Limit &L, raw_ostream &Out) { runChild(L, Out); });
      if (MDNode *Sent = Result.Output ? receiveTransplant(F, *Result.Output) : nullptr)
        return adopt(*Sent);
      if (Result.Reached.Reason == LostErrno)
        Work.MovesErrnoCalls = false;
      else
        keepAfterFailure(Result, ++Failures == MaxFailures);
    }
    return false;
  }

private:
  void runChild(Limit &Within, raw_ostream &Out) {
    Donor Sender(F);
    size_t RegionCount = State.Regions.size(), KeptCount = State.KeptSchedules.size();
    Notes Sent;
    Sent.KeptLoops = runPhases(F, Work, FAM, State, Within);
    append_range(Sent.Regions, drop_begin(State.Regions, RegionCount));
    append_range(Sent.KeptSchedules, drop_begin(State.KeptSchedules, KeptCount));
    if (!Sender.write(encode(Sent, F.getContext()), !Sent.Regions.empty(), Out))
      Within.giveUp(InvalidCode);
  }

  bool adopt(const MDNode &Encoded) {
    Notes Sent = decodeNotes(Encoded);
    append_range(State.KeptSchedules, Sent.KeptSchedules);
    if (Sent.Regions.empty()) {
      for (KeptLoop Kept : Sent.KeptLoops)
        addStringMetadataToLoop(Loops[Kept.Number], KeptProperty, Kept.Schedule);
      return false;
    }
    FAM.clear(F, F.getName());
    for (RegionRecord &Record : Sent.Regions)
      State.Regions.emplace_back(std::move(Record)).Start.Holder = &F;
    return true;
  }

  void keepAfterFailure(const LimitedRun &Result, bool KeepsAll) {
    std::string Why = Result.RanOutOfTime ? "Polly passed its limit of CPU time"
                                          : "Polly failed on it" +
                                                (Result.Cause.empty() ? "" : ": " + Result.Cause);
    const Loop *Culprit = Result.Reached.Step ? Loops[*Result.Reached.Step] : nullptr;
    auto Guilty =
        find_if(Work.Nests, [&](const PromisingNest &Nest) { return Nest.contains(Culprit); });
    if (KeepsAll || Guilty == Work.Nests.end())
      return keepFrom(0, Why);
    std::rotate(Guilty, std::next(Guilty), Work.Nests.end());
    keepFrom(Work.Nests.size() - 1, Why);
  }

  /// Takes the nests from \p First on out of the work.
  void keepFrom(size_t First, StringRef Why) {
    if (First >= Work.Nests.size())
      return;
    for (const PromisingNest &Nest : drop_begin(Work.Nests, First))
      for (Loop *L : make_filter_range(Loops, [&](Loop *L) { return Nest.contains(L); }))
        addStringMetadataToLoop(L, KeptProperty, State.KeptSchedules.size());
    State.KeptSchedules.emplace_back().Note = Why;
    Work.Nests.resize(First);
  }

  Function &F;
  FunctionAnalysisManager &FAM;
  Session &State;
  SmallVector<Loop *, 4> Loops;
  PollysWork Work;
};

} // namespace

bool pollyufc::rescheduleNests(Function &F, FunctionPassManager *Canonicalize,
                               FunctionAnalysisManager &FAM, Session &State) {
  std::vector<PromisingNest> Nests = findNests(F, FAM, State, !Canonicalize);
  if (Nests.empty() || (Canonicalize && contractsByDefault(F))) {
    // The analyses of thousands of functions would take more memory than the compile itself.
    FAM.invalidate(F, PreservedAnalyses::none());
    return false;
  }
  return Rescheduler(F, Canonicalize, FAM, State, std::move(Nests)).run();
}

FunctionPassManager pollyufc::buildCanonicalization(OptimizationLevel Level) {
  ModulePassManager Unused;
  FunctionPassManager Passes;
  Passes.addPass(SROAPass(SROAOptions::ModifyCFG));
  Passes.addPass(polly::buildCanonicalicationPassesForNPM(Unused, Level));
  return Passes;
}

void pollyufc::disableStockPolly() { getPollyOption<bool>("polly") = false; }
