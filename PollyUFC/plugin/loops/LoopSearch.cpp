#include "plugin/loops/LoopSearch.h"

#include "plugin/emit/Calls.h"
#include "plugin/loops/AffineBuilder.h"
#include "plugin/loops/CallNests.h"
#include "plugin/loops/Examine.h"
#include "plugin/region/Deferral.h"
#include "plugin/region/Session.h"
#include "plugin/support/Callees.h"
#include "plugin/support/RefusedLoops.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/MemoryBuiltins.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;
using namespace pollyufc;

namespace {

constexpr size_t MaxChainLength = 12;
constexpr size_t MaxBlocksBetween = 32;
/// Of the chains or the copies of a loop that a nest is compared with.
constexpr size_t MaxCandidates = 16;

/// A lone transfer that cannot be longer than this is no region.
constexpr uint64_t ShortTransferBytes = 32768;

struct Refused {
  const Loop *L;
  Refusal Cause;
};

/// What became of the loops inside one.
struct Findings {
  bool HasRegion = false;
  SmallVector<Refused> Skipped;
};

class Search {
public:
  Search(Function &F, LoopContext &Ctx, Session &State, const MDNode *Deferral)
      : F(F), Ctx(Ctx), State(State), Deferral(Deferral),
        Taken(Deferral ? decltype(Taken)() : findBlocksInRegions(F)),
        Values(F, Ctx.SE, State.Options.Params) {
    for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(&F)) {
      const Loop *Around = Ctx.LI.getLoopFor(Block);
      if (Around && Around->getHeader() == Block)
        Members[Around->getParentLoop()].push_back(Block);
      Members[Around].push_back(Block);
      if (Taken.contains(Block) && any_of(*Block, isRuntimeCall))
        noteCalls(Block);
    }
  }

  FoundLoops run() {
    for (const Refused &Nest : searchIn(nullptr).Skipped)
      if (!isUnusedFallback(*Nest.L))
        State.addSkipped(F, Nest.L->getStartLoc(), Nest.Cause);
    for (const LoopFacts &Facts : Found.Nests)
      if (const MDNode *Id = Facts.Root ? Facts.Root->getLoopID() : nullptr)
        Copies[Id].push_back(&Facts);
    for (const LoopFacts &Facts : Found.Nests)
      Bypasses[&Facts] = findBypass(Facts);
    AnyRuns = is_contained(make_second_range(Bypasses), nullptr);
    for (const LoopFacts &Facts : Found.Nests)
      addToChain(Facts);
    return std::move(Found);
  }

private:
  void noteCalls(const BasicBlock *Block) {
    for (const DomTreeNode *Node = Ctx.DT.getNode(Block); Node; Node = Node->getIDom()) {
      SmallVector<const BasicBlock *, 2> &Below = CallsBelow[Node];
      Below.push_back(Block);
      if (Below.size() > 1)
        return;
    }
  }

  Findings searchIn(const Loop *Parent) {
    Findings Result;
    for (BasicBlock *Block : Members[Parent]) {
      Loop *Around = Ctx.LI.getLoopFor(Block);
      if (Ctx.Inlined.findOrigin(Block))
        continue;
      if (Taken.contains(Block)) {
        Result.HasRegion = true;
      } else if (Around == Parent) {
        searchTransfers(*Block);
      } else {
        Findings Inner = searchLoop(*Around);
        Result.HasRegion |= Inner.HasRegion;
        append_range(Result.Skipped, Inner.Skipped);
      }
    }
    return Result;
  }

  /// A nest gets one remark, at its outermost loop. But where that loop is only a frame around
  /// regions, the nests in it that stay out for reasons of their own matter more.
  Findings searchLoop(Loop &L) {
    if (isRetryLoop(L) || getOptionalIntLoopAttribute(&L, FallbackProperty) == int(Fallback::Short))
      return {};
    std::variant<LoopFacts, Refusal> Examined = Refusal{Reason::HoldsRegion};
    if (!Deferral || isDeferredWith(L, *Deferral))
      Examined = examineLoop(L, Ctx);
    if (auto *Facts = std::get_if<LoopFacts>(&Examined)) {
      mergeCalleeAccesses(*Facts, Ctx.Inlined);
      Found.Nests.push_back(std::move(*Facts));
      return {true, {}};
    }
    Refusal &Cause = std::get<Refusal>(Examined);
    size_t Earlier = Found.Nests.size();
    Findings Inner = searchIn(&L);
    // The loops inside a team's loop are one thread's, many times over.
    if (Worksharing::find(L, Ctx.DT, Ctx.Constructs)) {
      Found.Nests.resize(Earlier);
      Inner.HasRegion = false;
    }
    Cause.IsFrame = Inner.HasRegion;
    if (State.Options.Learns)
      noteRefusal(L, Cause);
    auto IsSameCause = [&](const Refused &Other) { return Other.Cause.Why == Cause.Why; };
    if (Cause.Why != Reason::HoldsRegion &&
        (!Inner.HasRegion || all_of(Inner.Skipped, IsSameCause)))
      Inner.Skipped = {{&L, Cause}};
    return Inner;
  }

  /// Library templates are full of transfers, and are compiled into every file that uses them.
  void searchTransfers(BasicBlock &Block) {
    if (F.hasComdat() || Deferral)
      return;
    for (Instruction &I : Block) {
      auto *Transfer = dyn_cast<MemIntrinsic>(&I);
      if (!Transfer || Transfer->isVolatile() ||
          Ctx.SE.getUnsignedRangeMax(Ctx.SE.getSCEV(Transfer->getLength())).ule(ShortTransferBytes))
        continue;
      std::variant<LoopFacts, Refusal> Examined = examineTransfer(*Transfer, Ctx);
      if (auto *Facts = std::get_if<LoopFacts>(&Examined))
        Found.Nests.push_back(std::move(*Facts));
    }
  }

  /// Where LLVM has found that Polly's run-time check always fails, the fallback is all there is.
  bool isUnusedFallback(const Loop &Outer) const {
    return !Taken.empty() && any_of(Outer.getLoopsInPreorder(), [](const Loop *L) {
      return getOptionalIntLoopAttribute(L, FallbackProperty) == int(Fallback::Unused);
    });
  }

  /// A loop that became a transfer has lost its properties, so it is known by its place: on the
  /// other side of a branch from the code that Polly generated.
  bool isUnusedFallback(const LoopFacts &Facts) const {
    if (Facts.Root)
      return isUnusedFallback(*Facts.Root);
    const BasicBlock *Own = Facts.Entry->getParent();
    const DomTreeNode *Fork = Taken.empty() ? nullptr : Ctx.DT.getNode(Own);
    for (size_t Steps = 0; Fork && !CallsBelow.contains(Fork); ++Steps)
      Fork = Steps < MaxBlocksBetween ? Fork->getIDom() : nullptr;
    return Fork && any_of(ArrayRef(CallsBelow.at(Fork)).take_front(MaxCandidates),
                          [&](const BasicBlock *Other) {
                            return !isPotentiallyReachable(Own, Other, nullptr, &Ctx.DT, &Ctx.LI) &&
                                   !isPotentiallyReachable(Other, Own, nullptr, &Ctx.DT, &Ctx.LI);
                          });
  }

  bool fails(const BranchOutcome &Test, SizeSources &Sources) {
    return bool(Values.evaluate(Ctx.SE.getSCEV(Test.Condition), Sources)) != Test.Outcome;
  }

  /// The test that keeps a nest from running at the report's sizes, or null.
  const Value *findBypass(const LoopFacts &Facts) {
    SmallVector<BranchOutcome> Tests = findDominatingTests(*Facts.Entry->getParent(), Ctx);
    for (const BranchOutcome &Test : reverse(Tests))
      if (SizeSources Sources; fails(Test, Sources) && !Facts.Team &&
                               (areSizesOfNests(Sources) || partsCopies(Test.Condition, Facts)))
        return Test.Condition;
    return nullptr;
  }

  /// A test on nothing but these picks among versions of loops.
  bool areSizesOfNests(const SizeSources &Sources) {
    if (!AllSources) {
      AllSources.emplace();
      for (const LoopFacts &Other : Found.Nests)
        for (Atom Size : Other.Sizes)
          Values.evaluate(Ctx.Math.valueOf(Size), *AllSources);
    }
    return all_of(Sources, [&](const auto &Source) { return AllSources->count(Source.first); });
  }

  /// Whether another copy of the nest's loop gets past \p Condition.
  bool partsCopies(const Value *Condition, const LoopFacts &Facts) {
    const MDNode *Id = Facts.Root ? Facts.Root->getLoopID() : nullptr;
    SizeSources Ignored;
    auto Stops = [&](const BranchOutcome &Test) {
      return Test.Condition == Condition && fails(Test, Ignored);
    };
    return Id &&
           any_of(ArrayRef(Copies.at(Id)).take_front(MaxCandidates), [&](const LoopFacts *Other) {
             return Other != &Facts &&
                    none_of(findDominatingTests(*Other->Entry->getParent(), Ctx), Stops);
           });
  }

  /// Where no version runs, as at size 0, the bypassed nests are all there is to report.
  void addToChain(const LoopFacts &Facts) {
    bool IsUnused = isUnusedFallback(Facts) || (Bypasses.at(&Facts) && AnyRuns);
    SmallVector<size_t, 2> &Alike =
        ChainsByPlace[{Ctx.LI.getLoopFor(Facts.Entry->getParent()), Bypasses.at(&Facts)}];
    for (size_t Index : reverse(ArrayRef(Alike).take_back(MaxCandidates)))
      if (FoundChain &Chain = Found.Chains[Index];
          Chain.IsUnused == IsUnused && canJoin(Chain, Facts))
        return Chain.Nests.push_back(&Facts);
    Alike.push_back(Found.Chains.size());
    Found.Chains.push_back({{&Facts}, IsUnused});
  }

  /// Each nest passes all the chain's sizes when it starts, so each must know them.
  bool canJoin(const FoundChain &Chain, const LoopFacts &Next) const {
    auto Knows = [&](const LoopFacts &Who, const LoopFacts &Whose) {
      return all_of(concat<const Atom>(Whose.Sizes, Whose.Shifts),
                    [&](Atom Size) { return Who.isSize(Size, Ctx); });
    };
    const LoopFacts &Last = *Chain.Nests.back();
    return Chain.Nests.size() < MaxChainLength && Last.Team.has_value() == Next.Team.has_value() &&
           leadsTo(Last, Next) &&
           all_of(
               Chain.Nests,
               [&](const LoopFacts *Earlier) {
                 return Knows(*Earlier, Next) && Knows(Next, *Earlier);
               });
  }

  /// Whether \p I may run between two nests without much changing what the caches hold.
  bool isLight(const Instruction &I) const {
    return !isOpaqueCall(I, Ctx.TLI) || isOpenMPCall(I) || isAllocationFn(&I, &Ctx.TLI) ||
           getFreedOperand(cast<CallBase>(&I), &Ctx.TLI);
  }

  bool leadsTo(const LoopFacts &From, const LoopFacts &To) const {
    SmallVector<const Instruction *> Open;
    SmallVector<BasicBlock *> Exits;
    if (From.Outer)
      From.Outer->getUniqueExitBlocks(Exits);
    else
      Open.push_back(From.Transfer->getNextNode());
    for (const BasicBlock *Exit : Exits)
      Open.push_back(&Exit->front());
    SmallPtrSet<const BasicBlock *, MaxBlocksBetween> Seen;
    while (!Open.empty() && Seen.size() < MaxBlocksBetween) {
      const Instruction *I = Open.pop_back_val();
      while (I != To.Entry && isLight(*I) && !I->isTerminator())
        I = I->getNextNode();
      if (I == To.Entry)
        return true;
      if (isLight(*I))
        for (const BasicBlock *Next : successors(I->getParent()))
          if (!Ctx.LI.isLoopHeader(Next) && Seen.insert(Next).second)
            Open.push_back(&Next->front());
    }
    return false;
  }

  Function &F;
  LoopContext &Ctx;
  Session &State;
  const MDNode *Deferral;
  SmallPtrSet<const BasicBlock *, 32> Taken;
  SizeValues Values;
  std::optional<SizeSources> AllSources;
  /// For each loop and for the function, its own blocks and its children's headers, in order.
  std::map<const Loop *, SmallVector<BasicBlock *>> Members;
  /// For each child in the dominator tree, one block with runtime calls under it.
  DenseMap<const DomTreeNode *, SmallVector<const BasicBlock *, 2>> CallsBelow;
  DenseMap<const MDNode *, SmallVector<const LoopFacts *, 1>> Copies;
  DenseMap<const LoopFacts *, const Value *> Bypasses;
  bool AnyRuns = false;
  /// By the loop around them and their bypass.
  DenseMap<std::pair<const Loop *, const Value *>, SmallVector<size_t, 2>> ChainsByPlace;
  FoundLoops Found;
};

} // namespace

FoundLoops pollyufc::searchLoops(Function &F, LoopContext &Ctx, Session &State,
                                 const MDNode *Deferral) {
  return Search(F, Ctx, State, Deferral).run();
}
