#include "plugin/loops/LoopRegions.h"

#include "plugin/core/CoreCost.h"
#include "plugin/loops/CallNests.h"
#include "plugin/loops/InnerRegions.h"
#include "plugin/loops/Instrumentation.h"
#include "plugin/loops/LoopSearch.h"
#include "plugin/region/Deferral.h"
#include "plugin/region/Session.h"
#include "plugin/support/RefusedLoops.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/LoopSimplify.h"

#include <isl/options.h>

using namespace llvm;
using namespace pollyufc;

namespace {

/// isl's work to describe one chain. An ordinary nest takes a few thousand operations.
constexpr unsigned long DescriptionQuota = 2000000;

/// LLVM takes as long for a probe as for a small nest, so generated code must not bring thousands.
constexpr unsigned MaxSampledNests = 128;

class Instrumenter {
public:
  Instrumenter(Function &F, FunctionAnalysisManager &FAM, LoopContext &Ctx, VisibleCallees &Callees,
               Session &State)
      : F(F), FAM(FAM), Ctx(Ctx), Callees(Callees), State(State),
        Isl(isl_ctx_alloc(), isl_ctx_free), Values(F, Ctx.SE, State.Options.Params) {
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
      if (State.Options.Learns && Nests.front()->Outer)
        noteRefusal(*Nests.front()->Outer, *Cause);
    }
  }

  void emitAll() { emitCalls(Points, Ctx); }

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
    for (auto [Facts, Starts, Measures] : zip_equal(Nests, Chain.Starts, Chain.Measures)) {
      noteKeptSchedule(*Facts, *Record);
      Record->EntryPhases |= 1U << Starts.First;
      State.NestsSampled += !Measures.empty();
      Ctx.MaySample = State.NestsSampled < MaxSampledNests;
      if (auto Found =
              findInstrumentationPoints(*Record, Chain.Described, *Facts, Starts, Measures, Ctx))
        Points.push_back(std::move(*Found));
      if (!Facts->Root)
        continue;
      removeStandIn(*Facts->Root);
      for (const CallInst *Call : Ctx.Inlined.findCallsIn(*Facts->Root))
        Callees.count(*Call);
    }
    for (auto [Statement, Block] : enumerate(Chain.Blocks))
      if (Block && !IsUnused)
        tag(Block, Record->Id, Statement);
    return std::nullopt;
  }

  /// The code that will run for a callee's statement is the callee's own.
  void tag(BasicBlock *Block, unsigned Region, unsigned Statement) {
    const InlinedCalls::Origin *From = Ctx.Inlined.findOrigin(Block);
    Function &Owner = From ? *From->Block->getParent() : F;
    tagStatement(From ? From->Block : Block, Region, Statement, From ? From->Call : 0,
                 FAM.getResult<LoopAnalysis>(Owner), FAM.getResult<ScalarEvolutionAnalysis>(Owner));
  }

  void noteKeptSchedule(const LoopFacts &Facts, RegionRecord &Record) const {
    if (!Facts.Root || Record.Schedule)
      return;
    std::optional<int> Kept = getOptionalIntLoopAttribute(Facts.Root, KeptProperty);
    if (Kept && size_t(*Kept) < State.KeptSchedules.size())
      Record.Schedule = State.KeptSchedules[*Kept];
  }

  Function &F;
  FunctionAnalysisManager &FAM;
  LoopContext &Ctx;
  VisibleCallees &Callees;
  Session &State;
  std::unique_ptr<isl_ctx, void (*)(isl_ctx *)> Isl;
  SizeValues Values;
  std::deque<LoopChain> Chains;
  std::vector<InstrumentationPoints> Points;
};

} // namespace

static void instrumentSimplifiedLoops(Function &F, FunctionAnalysisManager &FAM,
                                      VisibleCallees &Callees, Session &State,
                                      const MDNode *Deferral) {
  if (Deferral)
    removeInnerRegions(F, FAM, *Deferral);
  Stopwatch Time;
  InlinedCalls Inlined(F, FAM);
  inlineVisibleCalls(F, FAM, Callees, Inlined);
  LoopContext Ctx(F, FAM, Inlined);
  Ctx.MaySample = State.NestsSampled < MaxSampledNests;
  FoundLoops Found = searchLoops(F, Ctx, State, Deferral);
  if (Found.Chains.empty())
    return;
  double SearchSeconds = Time.seconds() / Found.Chains.size();
  Instrumenter Work(F, FAM, Ctx, Callees, State);
  for (const FoundChain &Chain : Found.Chains)
    Work.addChain(Chain.Nests, Chain.IsUnused, SearchSeconds);
  Work.emitAll();
}

static bool mayHaveNests(Function &F, FunctionAnalysisManager &FAM, const MDNode *Deferral) {
  if (Deferral)
    return any_of(F, [&](const BasicBlock &Block) {
      return findDeferral(*Block.getTerminator()) == Deferral;
    });
  return !FAM.getResult<LoopAnalysis>(F).empty() || any_of(instructions(F), IsaPred<MemIntrinsic>);
}

void pollyufc::instrumentLoops(ArrayRef<Function *> Functions, FunctionAnalysisManager &FAM,
                               Session &State, const MDNode *Deferral) {
  VisibleCallees Callees(FAM);
  Callees.visit(Functions, [&](Function &F) {
    if (mayHaveNests(F, FAM, Deferral)) {
      // LLVM's next loop pass would do the same, so this changes no code in the end.
      FAM.invalidate(F, LoopSimplifyPass().run(F, FAM));
      instrumentSimplifiedLoops(F, FAM, Callees, State, Deferral);
    }
    FAM.invalidate(F, PreservedAnalyses::none());
  });
}
