#include "plugin/loops/Instrumentation.h"

#include "plugin/emit/Calls.h"
#include "plugin/loops/Sampling.h"
#include "plugin/loops/WorkBound.h"
#include "plugin/region/Session.h"
#include "support/assert.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

using namespace llvm;
using namespace pollyufc;

namespace {

using Start = InstrumentationPoints::Start;

/// A shorter run skips the runtime, whose calls would cost it more than a few percent.
constexpr int64_t MinOperations = 4096;

/// A shorter visit to an inner phase is far too short for a cap of its own.
constexpr int64_t MinPhaseOperations = 1 << 18;

/// LLVM computes the tests and sizes of all nests in a loop before that loop, and keeps each in a
/// slot of the frame. This many nests have too few values to fill 4 KiB.
constexpr size_t MaxHoistedNests = 8;

/// Passes the variables of an expression through an empty assembly statement before \p At. That
/// costs no instruction, and what is computed from them stays where it is.
class HoistingBarrier : public SCEVRewriteVisitor<HoistingBarrier> {
public:
  HoistingBarrier(ScalarEvolution &SE, Instruction *At) : SCEVRewriteVisitor(SE), At(At) {}

  static const SCEV *visitAddRecExpr(const SCEVAddRecExpr *S) { return S; }

  const SCEV *visitUnknown(const SCEVUnknown *S) {
    Type *Int = S->getType();
    if (!Int->isIntegerTy() || !At->getDataLayout().isLegalInteger(Int->getIntegerBitWidth()))
      return S;
    auto *Identity =
        InlineAsm::get(FunctionType::get(Int, Int, false), "", "=r,0", /*hasSideEffects=*/true);
    CallInst *Copy = IRBuilder<>(At).CreateCall(Identity, S->getValue());
    if (At->getFunction()->hasFnAttribute(Attribute::StrictFP))
      Copy->addFnAttr(Attribute::StrictFP);
    Copy->setOnlyAccessesInaccessibleMemory();
    Copy->setDoesNotThrow();
    Copy->addFnAttr(Attribute::WillReturn);
    Copy->setNoSanitizeMetadata();
    return SE.getUnknown(Copy);
  }

private:
  Instruction *At;
};

bool isNeverReached(const Start &Call) {
  const auto *Known = dyn_cast<SCEVConstant>(Call.Operations);
  return Known && Known->getAPInt().slt(Call.Least);
}

/// Holds the place of one call while blocks are split around it.
struct Placeholder {
  explicit Placeholder(Instruction *Before, Value *Condition = nullptr)
      : At(new FreezeInst(ConstantInt::getTrue(Before->getContext()), "", Before->getIterator())),
        Condition(Condition) {
    At->setDebugLoc(Before->getDebugLoc());
  }

  Instruction *At;
  /// Null if the call is always made.
  Value *Condition;
};

struct Placeholders {
  /// The enter call, and then each switch.
  SmallVector<Placeholder, 1> Starts;
  SmallVector<Placeholder, 2> Ends;
  std::optional<Sampler> Sampling;
};

/// Splits all blocks in one step, as updating the dominator tree after each is quadratic.
class Emitter {
public:
  Emitter(ArrayRef<InstrumentationPoints> Nests, LoopContext &Ctx)
      : Nests(Nests), Ctx(Ctx), Expander(Ctx.SE, "pollyufc", false), Places(Nests.size()) {}

  void run() {
    for (auto [Points, Held] : zip(Nests, Places))
      buildSampler(Points, Held);
    // Where one nest ends and another starts, the exit must come first.
    for (auto [Points, Held] : zip(Nests, Places))
      for (Instruction *End : Points.Ends)
        Held.Ends.emplace_back(End);
    for (auto [Points, Held] : zip(Nests, Places))
      emitTests(Points, Held);
    splitBlocks();
    for (auto [Points, Held] : zip(Nests, Places))
      fill(Points, Held);
    SmallVector<Instruction *> Expanded = to_vector(Expander.getAllInsertedInstructions());
    Expander.clear();
    for_each(Expanded, protectDivision);
    for (Placeholders &Held : Places)
      for (Placeholder &Place : concat<Placeholder>(Held.Starts, Held.Ends))
        Place.At->eraseFromParent();
  }

private:
  /// A length that is not sampled keeps its guess.
  void buildSampler(const InstrumentationPoints &Points, Placeholders &Held) {
    for (const Nest::Size &Size : Points.Described->Sizes)
      if (Size.Kind != Nest::Estimate::None)
        Estimates.try_emplace(Size.Value, Source{nullptr, 0, Nest::guess(Size.Kind)});
    Estimates[Points.Longest] = {nullptr, 0, LongestUnknownLength};
    if (Points.Measures.empty())
      return;
    const Sampler &Own = Held.Sampling.emplace(Points.Measures, *Points.Facts, Ctx);
    for (auto [Index, Wanted] : enumerate(Points.Measures))
      Estimates[Wanted.Size] = {&Own, unsigned(Index), 0};
    Estimates[Points.Longest] = {&Own, POLLYUFC_MAX_MEASURES, 0};
  }

  const SCEV *fillInEstimates(const SCEV *S, Instruction *At) {
    ValueToSCEVMapTy Latest;
    SCEVExprContains(S, [&](const SCEV *Part) {
      if (auto Found = Estimates.find(Part); Found != Estimates.end()) {
        auto [From, Index, Guess] = Found->second;
        Latest[cast<SCEVUnknown>(Part)->getValue()] =
            From ? Ctx.SE.getUnknown(From->emitSize(Index, At)) : Ctx.Math.rebuild({}, Guess);
      }
      return false;
    });
    return Latest.empty() ? S : SCEVParameterRewriter::rewrite(S, Ctx.SE, Latest);
  }

  Value *expand(const SCEV *S, Instruction *At) {
    S = fillInEstimates(S, At);
    POLLYUFC_ASSERT(Ctx.SE.dominates(S, At->getParent()));
    if (Nests.size() > MaxHoistedNests && !isa<SCEVUnknown>(S))
      S = Barriers.try_emplace(At, Ctx.SE, At).first->second.visit(S);
    return Expander.expandCodeFor(S, S->getType(), At);
  }

  /// A divisor is known to be nonzero only where it is not poison, and one that the program would
  /// never have used may be.
  static void protectDivision(Instruction *I) {
    if (!I->isIntDivRem() || isa<ConstantInt>(I->getOperand(1)))
      return;
    IRBuilder<> Builder(I);
    I->setOperand(1, Builder.CreateBinaryIntrinsic(Intrinsic::umax,
                                                   Builder.CreateFreeze(I->getOperand(1)),
                                                   ConstantInt::get(I->getType(), 1)));
  }

  /// For the same reason, no size decides a branch unfrozen.
  Value *emitTest(const Start &Call, Instruction *Entry) {
    IRBuilder<> Builder(Entry);
    Value *Test =
        Builder.CreateICmpSGE(expand(Call.Operations, Entry), Builder.getInt64(Call.Least));
    return isa<ConstantInt>(Test) ? Test : Builder.CreateFreeze(Test);
  }

  void emitTests(const InstrumentationPoints &Points, Placeholders &Held) {
    Instruction *Entry = Points.Enter.At;
    Value *Enters = emitTest(Points.Enter, Entry);
    if (Points.IsForTeam) {
      IRBuilder<> Builder(Entry);
      Enters = Builder.CreateAnd(Builder.CreateIsNull(emitThreadNumber(Entry)), Enters);
    }
    Held.Starts.emplace_back(Entry, Enters);
    for (const Start &Switch : Points.Switches)
      Held.Starts.emplace_back(Switch.At, emitTest(Switch, Entry));
    for (Placeholder &End : Held.Ends)
      End.Condition = Points.EndsAtJoins ? nullptr : Enters;
  }

  /// From the last to the first, so that no instruction of a long block moves twice.
  void splitBlocks() {
    Function &F = *Ctx.DT.getRoot()->getParent();
    MDNode *Unlikely = MDBuilder(F.getContext()).createUnlikelyBranchWeights();
    for (Placeholders &Held : reverse(Places))
      for (Placeholder &Place : concat<Placeholder>(Held.Ends, Held.Starts))
        if (Place.Condition && !isa<ConstantInt>(Place.Condition))
          Place.At->moveBefore(SplitBlockAndInsertIfThen(Place.Condition, Place.At,
                                                         /*Unreachable=*/false, Unlikely,
                                                         /*DTU=*/nullptr, &Ctx.LI)
                                   ->getIterator());
    for (Placeholders &Held : Places)
      if (Held.Sampling)
        Held.Sampling->insert(Held.Starts.front().At, Ctx.LI);
    Ctx.DT.recalculate(F);
    Ctx.SE.forgetBlockAndLoopDispositions();
  }

  void fill(const InstrumentationPoints &Points, Placeholders &Held) {
    RegionRecord &Record = *Points.Record;
    Instruction *Entry = Held.Starts.front().At;
    auto Expand = [&](const SCEV *S, Instruction *At) { return expand(S, At); };
    if (Held.Sampling)
      Held.Sampling->complete(Points.Enter.Operations, Expand);
    emitEnter(Record, *Points.Described, Points.FirstPhase,
              Points.IsForTeam ? emitTeamSize(Entry) : nullptr, Expand, Entry);
    for (auto [Index, Switch, Place] : enumerate(Points.Switches, drop_begin(Held.Starts)))
      if (!isNeverReached(Switch))
        emitSwitch(Record, Points.FirstPhase + Index, Place.At);
    for (const Placeholder &End : Held.Ends)
      emitExit(Record, End.At);
  }

  /// Where the value of a size that is an estimate comes from.
  struct Source {
    const Sampler *From;
    unsigned Index;
    int64_t Guess;
  };

  ArrayRef<InstrumentationPoints> Nests;
  LoopContext &Ctx;
  SCEVExpander Expander;
  std::map<Instruction *, HoistingBarrier> Barriers;
  std::vector<Placeholders> Places;
  DenseMap<const SCEV *, Source> Estimates;
};

} // namespace

std::optional<InstrumentationPoints>
pollyufc::findInstrumentationPoints(RegionRecord &Record, const Nest &Described,
                                    const LoopFacts &Facts, const PhaseStarts &Starts,
                                    ArrayRef<Measure> Measures, LoopContext &Ctx) {
  const SCEV *Longest = Ctx.Math.valueOf(Ctx.Math.createSymbol());
  Start Enter{Facts.Entry, boundOperations(Facts, nullptr, Longest, Ctx),
              Record.FixedCapKHz ? 0 : MinOperations};
  if (isNeverReached(Enter))
    return std::nullopt;
  InstrumentationPoints Points{&Record, &Described, Starts.First, Facts.Team.has_value(),
                               Enter,   &Facts,     Measures,     Longest};
  for (const Loop *Inner : Starts.Inner)
    Points.Switches.push_back({Inner->getLoopPreheader()->getTerminator(),
                               boundOperations(Facts, Inner, Longest, Ctx), MinPhaseOperations});
  if (Facts.Team)
    Points.Ends = Facts.Team->findJoins(Ctx.PDT, Ctx.Constructs);
  Points.EndsAtJoins = !Points.Ends.empty();
  SmallVector<BasicBlock *> Exits;
  if (Facts.Transfer)
    Points.Ends.push_back(Facts.Transfer->getNextNode());
  else if (!Points.EndsAtJoins)
    Facts.Outer->getUniqueExitBlocks(Exits);
  for (BasicBlock *Exit : Exits)
    if (BasicBlock::iterator At = Exit->getFirstInsertionPt(); At != Exit->end())
      Points.Ends.push_back(&*At);
  return Points;
}

void pollyufc::emitCalls(ArrayRef<InstrumentationPoints> Nests, LoopContext &Ctx) {
  if (!Nests.empty())
    Emitter(Nests, Ctx).run();
}
