#include "plugin/loops/LoopRegions.h"

#include "plugin/core/CoreCost.h"
#include "plugin/emit/Calls.h"
#include "plugin/loops/LoopNest.h"
#include "plugin/loops/LoopSearch.h"
#include "plugin/loops/WorkBound.h"
#include "plugin/region/Session.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Analysis/DomTreeUpdater.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/LoopSimplify.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

#include <isl/options.h>

using namespace llvm;
using namespace pollyufc;

namespace {

/// A shorter run skips the runtime, whose calls would cost it more than a few percent.
constexpr int64_t MinOperations = 4096;

/// A shorter visit to an inner phase is far too short for a cap of its own.
constexpr int64_t MinPhaseOperations = 1 << 18;

/// isl's work to describe one chain. An ordinary nest takes a few thousand operations.
constexpr unsigned long DescriptionQuota = 2000000;

/// The calls around one nest, found before any of them changes the function.
struct Bracket {
  RegionRecord *Record;
  const Nest *Described;
  const LoopFacts *Facts;
  PhaseStarts Starts;
  const SCEV *Operations;
  SmallVector<const SCEV *> PhaseOperations = {};
  SmallVector<Instruction *> PhaseEntries = {};
  SmallVector<Instruction *> Ends = {};
  /// The ends are where a team joins, which may be in the function that forked it.
  bool EndsAtJoins = false;
};

class Instrumenter {
public:
  Instrumenter(Function &F, LoopContext &Ctx, Session &State)
      : F(F), Ctx(Ctx), State(State), Isl(isl_ctx_alloc(), isl_ctx_free),
        Values(F, Ctx.SE, State.Options.Params), Expander(Ctx.SE, "pollyufc", false) {
    isl_options_set_on_error(Isl.get(), ISL_ON_ERROR_CONTINUE);
  }

  /// A chain that is too much for one summary may still do as single nests.
  void addChain(ArrayRef<const LoopFacts *> Nests, bool IsUnused, double SearchSeconds) {
    std::optional<Refusal> Cause = tryChain(Nests, IsUnused, SearchSeconds);
    if (Cause && Nests.size() > 1) {
      addChain(Nests.take_front(Nests.size() / 2), IsUnused, SearchSeconds);
      addChain(Nests.drop_front(Nests.size() / 2), IsUnused, 0);
    } else if (Cause && !IsUnused) {
      State.addSkipped(F, Nests.front()->location(), *Cause);
    }
  }

  void emitAll() {
    for (const Bracket &Calls : Brackets)
      emit(Calls);
  }

private:
  std::optional<Refusal> tryChain(ArrayRef<const LoopFacts *> Nests, bool IsUnused,
                                  double Seconds) {
    Stopwatch Time;
    std::variant<LoopChain, Refusal> Result =
        describeLoops(Nests, Isl.get(), DescriptionQuota, Ctx);
    if (auto *Cause = std::get_if<Refusal>(&Result))
      return *Cause;
    const LoopChain &Chain = Chains.emplace_back(std::get<LoopChain>(std::move(Result)));
    if (Chain.Described.Statements.empty())
      return std::nullopt;
    Seconds += Time.seconds();
    RegionRecord *Record = State.addRegion(F, Chain.Described, Values);
    if (!Record)
      return Refusal{Reason::TooComplex};
    Record->AnalysisSeconds += Seconds;
    Record->IsUnused = IsUnused;
    for (auto [Facts, Starts] : zip(Nests, Chain.Starts)) {
      noteKeptSchedule(*Facts, *Record);
      Record->EntryPhases |= 1U << Starts.First;
      Brackets.push_back(locate(*Record, Chain.Described, *Facts, Starts));
    }
    for (auto [Statement, Block] : enumerate(Chain.Blocks))
      if (Block && !IsUnused)
        tagStatement(Block, Record->Id, Statement, Ctx.LI, Ctx.SE);
    return std::nullopt;
  }

  void noteKeptSchedule(const LoopFacts &Facts, RegionRecord &Record) const {
    if (!Facts.Root || Record.Schedule)
      return;
    std::optional<int> Kept = getOptionalIntLoopAttribute(Facts.Root, KeptProperty);
    if (Kept && size_t(*Kept) < State.KeptSchedules.size())
      Record.Schedule = State.KeptSchedules[*Kept];
  }

  Bracket locate(RegionRecord &Record, const Nest &Described, const LoopFacts &Facts,
                 const PhaseStarts &Starts) {
    Bracket Calls{&Record, &Described, &Facts, Starts, boundOperations(Facts, nullptr, Ctx)};
    for (const Loop *Inner : Starts.Inner) {
      Calls.PhaseOperations.push_back(boundOperations(Facts, Inner, Ctx));
      Calls.PhaseEntries.push_back(Inner->getLoopPreheader()->getTerminator());
    }
    if (Facts.Team)
      Calls.Ends = Facts.Team->findJoins(Ctx.PDT);
    Calls.EndsAtJoins = !Calls.Ends.empty();
    SmallVector<BasicBlock *> Exits;
    if (Facts.Transfer)
      Calls.Ends.push_back(Facts.Transfer->getNextNode());
    else if (!Calls.EndsAtJoins)
      Facts.Outer->getUniqueExitBlocks(Exits);
    for (BasicBlock *Exit : Exits)
      Calls.Ends.push_back(&*Exit->getFirstInsertionPt());
    return Calls;
  }

  Value *expand(const SCEV *S, Instruction *At) {
    return Expander.expandCodeFor(S, S->getType(), At);
  }

  /// A size that the program would never have used may be poison, and must not decide a branch.
  Value *emitIsAtLeast(const SCEV *Operations, int64_t Least, Instruction *At) {
    IRBuilder<> Builder(At);
    Value *Test = Builder.CreateICmpSGE(expand(Operations, At), Builder.getInt64(Least));
    return isa<ConstantInt>(Test) ? Test : Builder.CreateFreeze(Test);
  }

  /// The place for code that runs before \p At if \p Condition holds; null if it never does.
  Instruction *guard(Value *Condition, Instruction *At) {
    if (const auto *Known = dyn_cast<ConstantInt>(Condition))
      return Known->isOne() ? At : nullptr;
    DomTreeUpdater Updater(Ctx.DT, DomTreeUpdater::UpdateStrategy::Eager);
    return SplitBlockAndInsertIfThen(Condition, At, /*Unreachable=*/false,
                                     MDBuilder(F.getContext()).createUnlikelyBranchWeights(),
                                     &Updater, &Ctx.LI);
  }

  void emit(const Bracket &Calls) {
    RegionRecord &Record = *Calls.Record;
    Instruction *Entry = Calls.Facts->Entry;
    Value *Enters = emitIsAtLeast(Calls.Operations, Record.FixedCapKHz ? 0 : MinOperations, Entry);
    if (isa<ConstantInt>(Enters) && cast<ConstantInt>(Enters)->isZero())
      return;
    if (Calls.Facts->Team) {
      IRBuilder<> Builder(Entry);
      Value *Leads = Builder.CreateIsNull(emitTeamQuery("omp_get_thread_num", Entry));
      Enters = Builder.CreateAnd(Leads, Enters);
    }
    auto Switches = map_to_vector(Calls.PhaseOperations, [&](const SCEV *Operations) {
      return emitIsAtLeast(Operations, MinPhaseOperations, Entry);
    });

    Instruction *At = guard(Enters, Entry);
    Value *Threads = Calls.Facts->Team ? emitTeamQuery("omp_get_num_threads", At) : nullptr;
    emitEnter(
        Record, *Calls.Described, Calls.Starts.First, Threads,
        [&](const SCEV *S, Instruction *Where) { return expand(S, Where); }, At);
    for (auto [Index, Switch, Start] : enumerate(Switches, Calls.PhaseEntries))
      if (Instruction *Where = guard(Switch, Start))
        emitSwitch(Record, Calls.Starts.First + Index, Where);
    for (Instruction *End : Calls.Ends)
      emitExit(Record, Calls.EndsAtJoins ? End : guard(Enters, End));
  }

  Function &F;
  LoopContext &Ctx;
  Session &State;
  std::unique_ptr<isl_ctx, void (*)(isl_ctx *)> Isl;
  SizeValues Values;
  SCEVExpander Expander;
  std::deque<LoopChain> Chains;
  std::vector<Bracket> Brackets;
};

} // namespace

void pollyufc::instrumentLoops(Function &F, FunctionAnalysisManager &FAM, Session &State) {
  if (FAM.getResult<LoopAnalysis>(F).empty() && none_of(instructions(F), IsaPred<MemIntrinsic>))
    return;
  // LLVM's next loop pass would do the same, so this changes no code in the end.
  FAM.invalidate(F, LoopSimplifyPass().run(F, FAM));
  Stopwatch Time;
  LoopContext Ctx(F, FAM);
  FoundLoops Found = searchLoops(F, Ctx, State);
  if (!Found.Chains.empty()) {
    double SearchSeconds = Time.seconds() / Found.Chains.size();
    Instrumenter Work(F, Ctx, State);
    for (const FoundChain &Chain : Found.Chains)
      Work.addChain(Chain.Nests, Chain.IsUnused, SearchSeconds);
    Work.emitAll();
  }
  FAM.invalidate(F, PreservedAnalyses::none());
}
