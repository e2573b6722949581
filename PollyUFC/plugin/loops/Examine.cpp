#include "plugin/loops/Examine.h"

#include "plugin/emit/Calls.h"
#include "plugin/loops/Addresses.h"
#include "plugin/loops/Measures.h"
#include "plugin/loops/Obstacles.h"
#include "plugin/loops/TripCount.h"
#include "plugin/support/Callees.h"

#include "llvm/Analysis/CFG.h"
#include "llvm/Analysis/LoopIterator.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;
using namespace pollyufc;

namespace {

constexpr unsigned MaxLoopDepth = 12;
constexpr unsigned MaxBlocks = 1024;

/// An exit to abort or throw is no part of a loop's normal work.
bool leadsToFailure(const Loop &L, const BasicBlock &Exiting) {
  return all_of(successors(&Exiting), [&](const BasicBlock *Next) {
    const BasicBlock *After = Next->getUniqueSuccessor();
    const auto *Invoke = dyn_cast<InvokeInst>((After ? After : Next)->getTerminator());
    return L.contains(Next) || isa<UnreachableInst>((After ? After : Next)->getTerminator()) ||
           (Invoke && Invoke->doesNotReturn());
  });
}

/// In a loop of two iterations, LLVM replaces a counter by a choice between its two values.
void restoreCounters(const Loop &L, ScalarEvolution &SE, ValueToSCEVMapTy &StandIns) {
  if (SE.getSmallConstantMaxTripCount(&L) != 2)
    return;
  for (PHINode &Phi : L.getHeader()->phis()) {
    Value *Second = Phi.getIncomingValueForBlock(L.getLoopLatch());
    if (!Phi.getType()->isIntegerTy() || Phi.getType()->isIntegerTy(1) ||
        !L.isLoopInvariant(Second))
      continue;
    const SCEV *First = SE.getSCEV(Phi.getIncomingValueForBlock(L.getLoopPreheader()));
    StandIns[&Phi] =
        SE.getAddRecExpr(First, SE.getMinusSCEV(SE.getSCEV(Second), First), &L, SCEV::FlagAnyWrap);
  }
}

/// A subscript that holds a thread's number stays the same for that thread.
void assumeFirstThread(const Loop &L, ScalarEvolution &SE, ValueToSCEVMapTy &StandIns) {
  for (const BasicBlock *Block : L.blocks())
    for (const Instruction &I : *Block)
      if (const auto *Call = dyn_cast<CallInst>(&I);
          Call && Call->getType()->isIntegerTy() &&
          Call->getCalledOperand()->getName() == "omp_get_thread_num")
        StandIns[Call] = SE.getZero(Call->getType());
}

/// What the only exit of \p L compares its counter with, or null.
const SCEV *findBound(const Loop &L, ScalarEvolution &SE) {
  const ICmpInst *Test = L.getExitingBlock() ? L.getLatchCmpInst() : nullptr;
  for (unsigned Side = 0; Test && Side < 2; ++Side)
    if (const auto *Counter = dyn_cast<SCEVAddRecExpr>(SE.getSCEV(Test->getOperand(Side)));
        Counter && Counter->getLoop() == &L)
      return SE.getSCEV(Test->getOperand(1 - Side));
  return nullptr;
}

bool holds(const Loop &L, function_ref<bool(const Instruction &)> Matches) {
  return any_of(L.blocks(), [&](const BasicBlock *Block) { return any_of(*Block, Matches); });
}

class Examiner {
public:
  Examiner(LoopFacts Start, LoopContext &Ctx) : Facts(std::move(Start)), Ctx(Ctx), SE(Ctx.SE) {}

  std::variant<LoopFacts, Refusal> run() {
    if (std::optional<Refusal> Cause =
            Facts.Root ? examineNest() : examineAccesses(*Facts.Transfer))
      return *Cause;
    return std::move(Facts);
  }

private:
  /// The cheapest checks come first, which also gives users the most basic cause.
  std::optional<Refusal> examineNest() {
    Loop &Root = *Facts.Root;
    if (std::optional<Refusal> Cause = checkInstructions())
      return Cause;
    SmallVector<Loop *> Loops = to_vector(Root.getLoopsInPreorder());
    if (Root.getNumBlocks() > MaxBlocks || any_of(Loops, [&](const Loop *L) {
          return L->getLoopDepth() - Root.getLoopDepth() >= MaxLoopDepth;
        }))
      return Refusal{Reason::TooLarge};
    LoopBlocksRPO Order(&Root);
    Order.perform(&Ctx.LI);
    if (!all_of(Loops, [](const Loop *L) { return L->isLoopSimplifyForm(); }) ||
        containsIrreducibleCFG<const BasicBlock *>(Order, Ctx.LI))
      return Refusal{Reason::ControlFlow};
    if (Facts.Team)
      for (auto [Own, Whole] : Facts.Team->wholeBounds())
        Facts.StandIns[Own] = SE.getSCEV(Whole);
    Ctx.Reloaded.addStandIns(Root, *Facts.Outer, Facts.StandIns);
    for (const Loop *L : Loops)
      restoreCounters(*L, SE, Facts.StandIns);
    assumeFirstThread(Root, SE, Facts.StandIns);
    if (Facts.Team && !examineCollapse(*Facts.Team))
      return Refusal{Reason::Bound};
    for (Loop *L : Loops)
      if (std::optional<Refusal> Cause = examineExits(*L))
        return Cause;
    for (BasicBlock *Block : Order)
      for (Instruction &I : *Block)
        if (std::optional<Refusal> Cause = examineAccesses(I))
          return Cause;
    if (!Facts.Team && any_of(MayStop, [&](const Loop *L) { return onlyRepeats(*L); }))
      return Refusal{Reason::TripCount};
    return std::nullopt;
  }

  /// Whether \p L and the loops around it run long loops again and again on the same data, as a
  /// solver does. Its limit on iterations says little, and those loops can be regions themselves.
  bool onlyRepeats(const Loop &L) const {
    auto IsAround = [&](const Loop *Other) { return Other && Other->contains(&L); };
    auto Moves = [&](const auto &Term) {
      return any_of(Term.first, [&](Atom A) { return IsAround(Ctx.Math.findCountedLoop(A)); });
    };
    bool Streams = false;
    for (const auto &Accesses : make_second_range(Facts.Accesses))
      for (const AccessFacts &Access : Accesses) {
        const Loop *Inner = Ctx.LI.getLoopFor(Access.Block);
        if (Inner == &L || !L.contains(Inner) || Ctx.Inlined.findOrigin(Access.Block))
          continue;
        if (any_of(Access.OffsetBytes, Moves) ||
            (!Access.IndexLoops.empty() && IsAround(Access.IndexLoops.back())))
          return false;
        Streams |= !isShort(*Inner, SE) && !Facts.Lengths.contains(Inner);
      }
    return Streams;
  }

  std::optional<Refusal> checkInstructions() const {
    std::optional<Refusal> Cause;
    SmallVector<const CallBase *> Calls;
    for (const BasicBlock *Block : Facts.Root->blocks())
      for (const Instruction &I : *Block) {
        if (isRuntimeCall(I))
          return Refusal{Reason::HoldsRegion};
        if (isOpaqueCall(I, Ctx.TLI) && !isRareCall(I, *Facts.Root, Ctx.DT))
          Calls.push_back(cast<CallBase>(&I));
        else if (I.isVolatile())
          Cause = {Reason::Synchronization};
        else if (I.isEHPad() || (I.isTerminator() && !isa<BranchInst, SwitchInst>(I)))
          Cause = {Reason::ControlFlow};
      }
    return Calls.empty() ? Cause : explainCalls(Calls, Ctx.TLI);
  }

  /// Each collapsed loop ends where the weight of the one around it is used up.
  bool examineCollapse(Worksharing &Team) {
    const SCEV *Last = SE.getBackedgeTakenCount(Facts.Root);
    if (isa<SCEVCouldNotCompute>(Last))
      return true;
    Team.uncollapse(SE);
    auto Settle = [&](const SCEV *S) { return Facts.settle(S, Facts.Root->getHeader(), Ctx); };
    Last = SE.getTruncateOrSignExtend(Settle(Last), Type::getInt64Ty(SE.getContext()));
    const SCEV *One = SE.getOne(Last->getType());
    for (const Worksharing::Collapsed &L : Team.collapsedLoops()) {
      const SCEV *Weight = Settle(L.Weight);
      Polynomial Own = Ctx.Math.convert(SE.getUDivExpr(Last, SE.getUMaxExpr(Weight, One)));
      if (!Facts.isAffine(Own, Facts.Entry->getParent(), Ctx, Facts.Sizes))
        return false;
      Facts.Collapsed[Ctx.Math.intern(L.Counter)] = std::move(Own);
      Last = SE.getMinusSCEV(Weight, One);
    }
    return true;
  }

  std::optional<Refusal> examineExits(Loop &L) {
    SmallVector<BasicBlock *> Blocks;
    L.getExitingBlocks(Blocks);
    auto Fails = [&](const BasicBlock *Block) { return leadsToFailure(L, *Block); };
    if (!all_of(Blocks, Fails))
      erase_if(Blocks, Fails);
    auto &Counted = Facts.Exits[&L];
    if (&L != Facts.Root && isRemainder(L)) {
      Counted[L.getLoopLatch()] = {};
      return std::nullopt;
    }
    bool SawCount = false;
    for (BasicBlock *Exiting : Blocks) {
      TripCount Count = countTrips(L, *Exiting, Facts, Ctx);
      SawCount |= Count.IsKnown;
      Facts.IsUpperBound |= Count.IsUpperBound;
      if (Count.IsUpperBound && Ctx.LI.getLoopFor(Exiting) == &L)
        MayStop.push_back(&L);
      if (Count.Last)
        Counted[Exiting] = std::move(*Count.Last);
    }
    if (!Counted.empty())
      return std::nullopt;
    if (&L == Facts.Root || Blocks.empty())
      return Refusal{SawCount ? Reason::Bound : Reason::TripCount};
    return estimateLength(L,
                          is_contained(Blocks, L.getLoopLatch()) ? *L.getLoopLatch() : *Blocks[0]);
  }

  /// It resumes where a vector loop has stopped, and so has little to do. Its count is no guide: it
  /// wraps around for the sizes that skip the loop.
  static bool isRemainder(const Loop &L) {
    return getBooleanLoopAttribute(&L, "llvm.loop.isvectorized") && L.getExitingBlock() &&
           L.getExitingBlock() == L.getLoopLatch() &&
           none_of(L.getHeader()->phis(), [](const PHINode &Counter) {
             return any_of(Counter.incoming_values(), IsaPred<ConstantInt>);
           });
  }

  /// A loop that ends on an atomic operation's result may be waiting for another thread.
  std::optional<Refusal> estimateLength(Loop &L, BasicBlock &Exiting) {
    if (isRetryLoop(L)) {
      Facts.Exits[&L][&Exiting] = {};
      return std::nullopt;
    }
    Measure Wanted = measureLength(L, Facts, Ctx);
    bool IsSampled = canSample(Wanted, Facts, Ctx);
    if (!IsSampled && isa<SCEVCouldNotCompute>(SE.getBackedgeTakenCount(&L)) &&
        holds(L, [](const Instruction &I) { return I.isAtomic() && !I.use_empty(); }))
      return Refusal{Reason::Synchronization};
    if (!Facts.Team && isBetterAlone(L, IsSampled))
      return Refusal{Reason::Bound};
    Atom Mean = Ctx.Math.createSymbol();
    Facts.Lengths[&L] = {Mean, Wanted.Among, IsSampled};
    Facts.Sizes.insert(Mean);
    Facts.Exits[&L][&Exiting] = {{{Mean}, 1}, {{}, -1}};
    return std::nullopt;
  }

  /// Whether the loops around \p L had better be a frame. A guess is no match for a length that is
  /// known when \p L starts, nor are mean lengths for the grids of a list, each of its own shape.
  bool isBetterAlone(const Loop &L, bool IsSampled) {
    const SCEV *Count = SE.getBackedgeTakenCount(&L);
    if (!IsSampled && !L.isInnermost())
      return !isRaggedWithin(L);
    if (isa<SCEVCouldNotCompute>(Count))
      Count = IsSampled ? nullptr : findBound(L, SE);
    if (!Count)
      return false;
    bool HasLoad = findVariation(Count, L.getLoopPreheader(), Facts, Ctx).HasLoad;
    if (!IsSampled)
      return !HasLoad;
    return HasLoad && Facts.Lengths.contains(L.getParentLoop()) &&
           SE.isLoopInvariant(Count, L.getParentLoop());
  }

  /// Whether \p L lies among loops that all have lengths from data, as in a product of sparse
  /// matrices. Each run of it is then likely far too short for a region.
  bool isRaggedWithin(const Loop &L) {
    auto IsDense = [&](const Loop *Inner) {
      const SCEV *Count = SE.getBackedgeTakenCount(Inner);
      return !isShort(*Inner, SE) && !isa<SCEVCouldNotCompute>(Count) &&
             SE.isLoopInvariant(Count, &L);
    };
    const Loop *Around = L.getParentLoop();
    while (Around != Facts.Root && !Facts.Lengths.contains(Around))
      Around = Around->getParentLoop();
    return Around != Facts.Root && none_of(drop_begin(L.getLoopsInPreorder()), IsDense);
  }

  /// LLVM makes a transfer of a loop that clears or copies a row, whatever its length.
  std::optional<Polynomial> estimateBytes(MemIntrinsic &Transfer) {
    if (!Facts.Root)
      return std::nullopt;
    Measure Wanted = measureLength(Transfer, Facts, Ctx);
    bool IsSampled = canSample(Wanted, Facts, Ctx);
    if (!IsSampled && !Facts.Team &&
        !findVariation(SE.getSCEV(Transfer.getLength()), Transfer.getParent(), Facts, Ctx).HasLoad)
      return std::nullopt;
    Atom Mean = Ctx.Math.createSymbol();
    Facts.TransferLengths[&Transfer] = {Mean, Wanted.Among, IsSampled};
    Facts.Sizes.insert(Mean);
    return Polynomial{{{Mean}, TransferWordBytes}};
  }

  std::optional<Refusal> examineAccesses(Instruction &I) {
    if (Value *Pointer = getLoadStorePointerOperand(&I)) {
      TypeSize Bytes = I.getDataLayout().getTypeStoreSize(getLoadStoreType(&I));
      if (Bytes.isScalable())
        return Refusal{Reason::Subscript};
      return Bytes.isZero() ? std::nullopt : examine(I, Pointer, Bytes, isa<StoreInst>(I));
    }
    if (isa<AtomicRMWInst, AtomicCmpXchgInst>(I)) {
      unsigned Bytes = I.getDataLayout().getTypeStoreSize(I.getOperand(1)->getType());
      std::optional<Refusal> Cause = examine(I, I.getOperand(0), Bytes, /*IsWrite=*/false);
      return Cause ? Cause : examine(I, I.getOperand(0), Bytes, /*IsWrite=*/true);
    }
    auto *Transfer = dyn_cast<MemIntrinsic>(&I);
    if (!Transfer)
      return std::nullopt;
    Polynomial Bytes = Facts.convert(SE.getSCEV(Transfer->getLength()), I.getParent(), Ctx);
    if (std::set<Atom> Used; Facts.isAffine(Bytes, I.getParent(), Ctx, Used))
      Facts.Sizes.merge(Used);
    else if (std::optional<Polynomial> Mean = estimateBytes(*Transfer))
      Bytes = std::move(*Mean);
    else
      return Refusal{Reason::Bound};
    Facts.TransferBytes[&I] = std::move(Bytes);
    if (auto *Copy = dyn_cast<MemTransferInst>(Transfer))
      if (auto Cause = examine(I, Copy->getRawSource(), TransferWordBytes, /*IsWrite=*/false))
        return Cause;
    return examine(I, Transfer->getRawDest(), TransferWordBytes, /*IsWrite=*/true);
  }

  std::optional<Refusal> examine(Instruction &I, Value *Pointer, unsigned Bytes, bool IsWrite) {
    AccessFacts Access{Pointer, I.getParent(), Bytes, IsWrite};
    if (Facts.TransferLengths.contains(&I))
      Access.MeanBytes = Facts.TransferBytes.at(&I);
    if (!resolveAddress(Access, Facts, Ctx))
      return Refusal{Reason::Subscript};
    Facts.Accesses[&I].push_back(std::move(Access));
    return std::nullopt;
  }

  LoopFacts Facts;
  LoopContext &Ctx;
  ScalarEvolution &SE;
  /// The loops that may leave early, by a test of their own.
  SmallVector<const Loop *> MayStop;
};

} // namespace

bool pollyufc::isRetryLoop(const Loop &L) {
  const BranchInst *Test =
      L.getLoopLatch() ? dyn_cast<BranchInst>(L.getLoopLatch()->getTerminator()) : nullptr;
  const auto *Success =
      Test && Test->isConditional() ? dyn_cast<ExtractValueInst>(Test->getCondition()) : nullptr;
  return L.isInnermost() && Success && isa<AtomicCmpXchgInst>(Success->getAggregateOperand());
}

std::variant<LoopFacts, Refusal> pollyufc::examineLoop(Loop &L, LoopContext &Ctx) {
  if (!L.isLoopSimplifyForm())
    return Refusal{Reason::ControlFlow};
  LoopFacts Start;
  Start.Outer = &L;
  Start.Team = Worksharing::find(L, Ctx.DT, Ctx.Constructs);
  Start.Root = Start.Team ? &Start.Team->usersLoop() : &L;
  Start.Entry = L.getLoopPreheader()->getTerminator();
  return Examiner(std::move(Start), Ctx).run();
}

std::variant<LoopFacts, Refusal> pollyufc::examineTransfer(MemIntrinsic &Transfer,
                                                           LoopContext &Ctx) {
  LoopFacts Start;
  Start.Transfer = &Transfer;
  Start.Entry = &Transfer;
  return Examiner(std::move(Start), Ctx).run();
}
