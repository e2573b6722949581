#include "plugin/loops/LoopSearch.h"

#include "plugin/emit/Calls.h"
#include "plugin/loops/AffineBuilder.h"
#include "plugin/loops/Examine.h"
#include "plugin/region/Session.h"
#include "plugin/support/Callees.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/MemoryBuiltins.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;
using namespace pollyufc;

namespace {

constexpr size_t MaxChainLength = 12;
constexpr size_t MaxBlocksBetween = 32;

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

/// The compiler makes such a loop of one atomic update, as at the end of an OpenMP reduction.
bool isRetryLoop(const Loop &L) {
  const BranchInst *Test =
      L.getLoopLatch() ? dyn_cast<BranchInst>(L.getLoopLatch()->getTerminator()) : nullptr;
  const auto *Success =
      Test && Test->isConditional() ? dyn_cast<ExtractValueInst>(Test->getCondition()) : nullptr;
  return L.isInnermost() && Success && isa<AtomicCmpXchgInst>(Success->getAggregateOperand());
}

class Search {
public:
  Search(Function &F, LoopContext &Ctx, Session &State)
      : F(F), Ctx(Ctx), State(State), Taken(findBlocksInRegions(F)),
        Values(F, Ctx.SE, State.Options.Params) {
    for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(&F)) {
      const Loop *Around = Ctx.LI.getLoopFor(Block);
      if (Around && Around->getHeader() == Block)
        Members[Around->getParentLoop()].push_back(Block);
      Members[Around].push_back(Block);
    }
  }

  FoundLoops run() {
    for (const Refused &Nest : searchIn(nullptr).Skipped)
      if (!isUnusedFallback(*Nest.L))
        State.addSkipped(F, Nest.L->getStartLoc(), Nest.Cause);
    for (const LoopFacts &Facts : Found.Nests)
      Bypasses[&Facts] = findBypass(Facts);
    for (const LoopFacts &Facts : Found.Nests)
      addToChain(Facts);
    return std::move(Found);
  }

private:
  /// The test that keeps a nest from running at the report's sizes.
  struct Bypass {
    const Value *Condition = nullptr;
    SizeSources Sources;
  };

  Findings searchIn(const Loop *Parent) {
    Findings Result;
    for (BasicBlock *Block : Members[Parent]) {
      Loop *Around = Ctx.LI.getLoopFor(Block);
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
    if (isRetryLoop(L))
      return {};
    std::variant<LoopFacts, Refusal> Examined = examineLoop(L, Ctx);
    if (auto *Facts = std::get_if<LoopFacts>(&Examined)) {
      Found.Nests.push_back(std::move(*Facts));
      return {true, {}};
    }
    Refusal &Cause = std::get<Refusal>(Examined);
    size_t Earlier = Found.Nests.size();
    Findings Inner = searchIn(&L);
    // The loops inside a team's loop are one thread's, many times over.
    if (Worksharing::find(L, Ctx.DT)) {
      Found.Nests.resize(Earlier);
      Inner.HasRegion = false;
    }
    Cause.IsFrame = Inner.HasRegion;
    auto IsSameCause = [&](const Refused &Other) { return Other.Cause.Why == Cause.Why; };
    if (Cause.Why != Reason::HoldsRegion &&
        (!Inner.HasRegion || all_of(Inner.Skipped, IsSameCause)))
      Inner.Skipped = {{&L, Cause}};
    return Inner;
  }

  /// Library templates are full of transfers, and are compiled into every file that uses them.
  void searchTransfers(BasicBlock &Block) {
    if (F.hasComdat())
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
    return any_of(Taken, [&](const BasicBlock *Other) {
      return any_of(*Other, isRuntimeCall) &&
             !isPotentiallyReachable(Own, Other, nullptr, &Ctx.DT, &Ctx.LI) &&
             !isPotentiallyReachable(Other, Own, nullptr, &Ctx.DT, &Ctx.LI);
    });
  }

  Bypass findBypass(const LoopFacts &Facts) {
    SmallVector<BranchOutcome> Tests = findDominatingTests(*Facts.Entry->getParent(), Ctx);
    for (const BranchOutcome &Test : reverse(Tests)) {
      Bypass Result{Test.Condition, {}};
      if (bool(Values.evaluate(Ctx.SE.getSCEV(Test.Condition), Result.Sources)) != Test.Outcome &&
          !Facts.Team && isAboutVersions(Result, Facts))
        return Result;
    }
    return {};
  }

  /// Whether a test picks among versions of loops: it is on nothing but the sizes of this
  /// function's nests, or it parts two copies of one loop.
  bool isAboutVersions(const Bypass &Test, const LoopFacts &Facts) {
    if (AllSources.empty())
      for (const LoopFacts &Other : Found.Nests)
        for (Atom Size : Other.Sizes)
          Values.evaluate(Ctx.Math.valueOf(Size), AllSources);
    if (all_of(Test.Sources, [&](const auto &Source) { return AllSources.count(Source.first); }))
      return true;
    const MDNode *Id = Facts.Root ? Facts.Root->getLoopID() : nullptr;
    return Id && any_of(Found.Nests, [&](const LoopFacts &Other) {
             return &Other != &Facts && Other.Root && Other.Root->getLoopID() == Id &&
                    none_of(findDominatingTests(*Other.Entry->getParent(), Ctx),
                            [&](const BranchOutcome &G) {
                              return G.Condition == Test.Condition &&
                                     bool(Values.evaluate(Ctx.SE.getSCEV(G.Condition), Ignored)) !=
                                         G.Outcome;
                            });
           });
  }

  /// Where no version runs, as at size 0, the bypassed nests are all there is to report.
  bool isUnused(const LoopFacts &Facts) const {
    auto Runs = [&](const LoopFacts &Other) { return !Bypasses.at(&Other).Condition; };
    return isUnusedFallback(Facts) || (!Runs(Facts) && any_of(Found.Nests, Runs));
  }

  void addToChain(const LoopFacts &Facts) {
    bool IsUnused = isUnused(Facts);
    for (FoundChain &Chain : reverse(Found.Chains))
      if (Chain.IsUnused == IsUnused && canJoin(Chain, Facts))
        return Chain.Nests.push_back(&Facts);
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
           Bypasses.at(&Last).Condition == Bypasses.at(&Next).Condition &&
           Ctx.LI.getLoopFor(Last.Entry->getParent()) ==
               Ctx.LI.getLoopFor(Next.Entry->getParent()) &&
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
  SmallPtrSet<const BasicBlock *, 32> Taken;
  SizeValues Values;
  SizeSources AllSources, Ignored;
  /// For each loop and for the function, its own blocks and its children's headers, in order.
  std::map<const Loop *, SmallVector<BasicBlock *>> Members;
  DenseMap<const LoopFacts *, Bypass> Bypasses;
  FoundLoops Found;
};

} // namespace

FoundLoops pollyufc::searchLoops(Function &F, LoopContext &Ctx, Session &State) {
  return Search(F, Ctx, State).run();
}
