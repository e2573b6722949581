#include "plugin/loops/Examine.h"

#include "plugin/emit/Calls.h"
#include "plugin/loops/Edges.h"
#include "plugin/loops/TripCount.h"
#include "plugin/support/Callees.h"
#include "plugin/support/Expressions.h"

#include "llvm/Analysis/CFG.h"
#include "llvm/Analysis/LoopIterator.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;
using namespace pollyufc;

namespace {

constexpr unsigned MaxLoopDepth = 12;
constexpr unsigned MaxBlocks = 1024;

std::string nameCallee(const CallBase &Call) {
  if (Call.isInlineAsm())
    return "inline assembly";
  const Function *Callee = Call.getCalledFunction();
  return Callee ? demangle(Callee->getName()) : "a function through a pointer";
}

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
    if (Facts.Team && !examineCollapse(*Facts.Team))
      return Refusal{Reason::Bound};
    for (Loop *L : Loops)
      if (std::optional<Refusal> Cause = examineExits(*L))
        return Cause;
    for (BasicBlock *Block : Order)
      for (Instruction &I : *Block)
        if (std::optional<Refusal> Cause = examineAccesses(I))
          return Cause;
    return std::nullopt;
  }

  std::optional<Refusal> checkInstructions() const {
    std::optional<Refusal> Cause;
    for (const BasicBlock *Block : Facts.Root->blocks())
      for (const Instruction &I : *Block) {
        if (isRuntimeCall(I))
          return Refusal{Reason::HoldsRegion};
        if (Cause)
          continue;
        if (isOpaqueCall(I, Ctx.TLI))
          Cause = {Reason::Call, nameCallee(cast<CallBase>(I))};
        else if (I.isAtomic() || I.isVolatile())
          Cause = {Reason::Synchronization};
        else if (I.isEHPad() || (I.isTerminator() && !isa<BranchInst, SwitchInst>(I)))
          Cause = {Reason::ControlFlow};
      }
    return Cause;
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
    bool SawCount = false;
    for (BasicBlock *Exiting : Blocks) {
      TripCount Count = countTrips(L, *Exiting, Facts, Ctx);
      SawCount |= Count.IsKnown;
      Facts.IsUpperBound |= Count.IsUpperBound;
      if (Count.Last)
        Counted[Exiting] = std::move(*Count.Last);
    }
    if (!Counted.empty())
      return std::nullopt;
    return Refusal{SawCount || &L != Facts.Root ? Reason::Bound : Reason::TripCount};
  }

  std::optional<Refusal> examineAccesses(Instruction &I) {
    if (Value *Pointer = getLoadStorePointerOperand(&I)) {
      TypeSize Bytes = I.getDataLayout().getTypeStoreSize(getLoadStoreType(&I));
      if (Bytes.isScalable())
        return Refusal{Reason::Subscript};
      return Bytes.isZero() ? std::nullopt : examine(I, Pointer, Bytes, isa<StoreInst>(I));
    }
    auto *Transfer = dyn_cast<MemIntrinsic>(&I);
    if (!Transfer)
      return std::nullopt;
    Polynomial Bytes = Facts.convert(SE.getSCEV(Transfer->getLength()), I.getParent(), Ctx);
    if (!Facts.isAffine(Bytes, I.getParent(), Ctx, Facts.Sizes))
      return Refusal{Reason::Bound};
    Facts.TransferBytes[&I] = std::move(Bytes);
    if (auto *Copy = dyn_cast<MemTransferInst>(Transfer))
      if (auto Cause = examine(I, Copy->getRawSource(), TransferWordBytes, /*IsWrite=*/false))
        return Cause;
    return examine(I, Transfer->getRawDest(), TransferWordBytes, /*IsWrite=*/true);
  }

  std::optional<Refusal> examine(Instruction &I, Value *Pointer, unsigned Bytes, bool IsWrite) {
    const SCEV *Address = Facts.settle(SE.getSCEV(Pointer), I.getParent(), Ctx);
    if (isTooLarge(Address))
      return Refusal{Reason::Subscript};
    const SCEV *Base = SE.getPointerBase(Address);
    const SCEV *Array = identify(Base, 0);
    if (!Array)
      return Refusal{Reason::VaryingBase};
    Polynomial Exact = Ctx.Math.convert(SE.removePointerBase(Address));
    Polynomial Offset = ignoreEdges(Exact, I.getParent(), Facts, Ctx);
    Facts.IsUpperBound |= Offset != Exact;
    for (const auto &Term : Offset)
      if (!checkOffsetTerm(Term.first, I.getParent()))
        return Refusal{Reason::Subscript};
    Facts.Accesses[&I].push_back({Array, Base, std::move(Offset), Bytes, IsWrite});
    return std::nullopt;
  }

  /// A term is a product of sizes, times at most one affine factor.
  bool checkOffsetTerm(const Monomial &Product, const BasicBlock *Where) {
    Monomial Varying, Fixed;
    for (Atom A : Product)
      (Facts.isSize(A, Ctx) ? Fixed : Varying).push_back(A);
    (Varying.empty() ? Facts.Shifts : Facts.Sizes).insert(Fixed.begin(), Fixed.end());
    return Facts.isAffine({{Varying, 1}}, Where, Ctx, Facts.Sizes);
  }

  /// A pointer that is loaded again and again from one place, as a container's is, stays one
  /// array. Null where \p Base may be another array in each iteration.
  const SCEV *identify(const SCEV *Base, unsigned Depth) {
    constexpr unsigned MaxIndirections = 3;
    const auto *Unknown = dyn_cast<SCEVUnknown>(Base);
    auto *Load = Unknown ? dyn_cast<LoadInst>(Unknown->getValue()) : nullptr;
    if (Load && Depth < MaxIndirections && !isTooLarge(SE.getSCEV(Load->getPointerOperand()))) {
      const SCEV *Slot = SE.getSCEV(Load->getPointerOperand());
      const SCEV *Offset = SE.removePointerBase(Slot);
      const SCEV *Holder = identify(SE.getPointerBase(Slot), Depth + 1);
      if (Holder && Ctx.isKnownAt(Offset, Facts.Entry))
        return Ctx.LoadedPointers.try_emplace({Holder, Offset}, Base).first->second;
    }
    return Ctx.isKnownAt(Base, Facts.Entry) ? Base : nullptr;
  }

  LoopFacts Facts;
  LoopContext &Ctx;
  ScalarEvolution &SE;
};

} // namespace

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
