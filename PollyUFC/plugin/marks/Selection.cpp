#include "plugin/marks/Selection.h"

#include "plugin/support/Annotations.h"
#include "plugin/support/Callees.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;
using namespace pollyufc;

namespace {

/// Such as time steps, a solver's iterations and a multigrid's levels.
constexpr unsigned MaxDriverDepth = 3;
constexpr unsigned PerElement = MaxDriverDepth + 1;

/// A loop of no more iterations may be a list of steps, even if it reads them from an array.
constexpr unsigned MaxListedSteps = 1024;

/// About 20 ms. A shorter execution is too short to try two frequencies in.
constexpr uint64_t ProgressInstructions = 1 << 26;
constexpr unsigned MaxLongNests = 4;

/// Well above what LLVM inlines into more than one caller.
constexpr unsigned NeverInlinedInstructions = 500;

/// How a function is reached, by its cheapest call in the module.
struct Context {
  /// The driver loops around it, or PerElement.
  unsigned Depth = 0;
  bool IsFromMain = false;
  bool IsInTeam = false;
  /// Some call is in a loop.
  bool Repeats = false;
};

bool isMain(const Function &F) { return F.getName() == "main" || F.getName() == "_QQmain"; }

bool isInTailPosition(const CallBase &Call) {
  const Instruction *Next = Call.isTailCall() ? Call.getNextNode() : nullptr;
  for (unsigned Jumps = 0; Next && Jumps < 3;)
    if (const auto *Jump = dyn_cast<BranchInst>(Next); Jump && Jump->isUnconditional())
      Next = &*Jump->getSuccessor(0)->getFirstNonPHIIt(), ++Jumps;
    else if (isa<CastInst, ExtractValueInst, InsertValueInst, LifetimeIntrinsic>(Next))
      Next = Next->getNextNode();
    else
      break;
  return isa_and_present<ReturnInst>(Next);
}

/// Copies of one call are one step: the loop's progress tells as much as their marks would.
bool isSameStep(const WorkItem &A, const WorkItem &B) {
  return A.Call && B.Call && A.Call->getNumOperands() == B.Call->getNumOperands() &&
         A.Call->getCalledOperand() == B.Call->getCalledOperand() &&
         all_of(zip(A.Call->args(), B.Call->args()), [](const auto &Pair) {
           const auto &[One, Other] = Pair;
           return One.get() == Other.get() || !(isa<Constant>(One) && isa<Constant>(Other));
         });
}

unsigned getHeight(const Loop &L) {
  unsigned Height = 0;
  for (const Loop *Inner : L)
    Height = std::max(Height, getHeight(*Inner));
  return Height + 1;
}

/// A cap that was learned around such a call would hold in a function that has its own, or none.
bool callsAnnotated(const WorkItem &Item) {
  return (Item.Callee && (isLeftAlone(*Item.Callee) || getFixedCapKHz(*Item.Callee))) ||
         any_of(Item.Inner, callsAnnotated);
}

class Selector {
public:
  Selector(const ModuleWork &Work, FunctionAnalysisManager &FAM, bool InlinesLater)
      : FAM(FAM), InlinesLater(InlinesLater) {
    for (const auto &[F, Own] : reverse(Work)) {
      Context Here = isMain(*F) ? Context{.IsFromMain = true} : Contexts.lookup(F);
      if (Own.IsRecursive)
        Here.Depth = PerElement;
      Here.IsInTeam |= any_of(instructions(*F), startsWorksharing);
      Contexts[F] = Here;
      passOn(Own.Items, Here);
      releaseAnalyses(*F, Own, FAM);
    }
  }

  /// Callees must come first.
  Selected select(Function &F, const FunctionWork &Own, bool IsEligible) {
    Context Here = Contexts.at(&F);
    Selected Chosen{{}, {}, Here.IsInTeam};
    bool MayMark = IsEligible && Here.Depth < PerElement && !mayBeInlined(F);
    bool IsWhole = true;
    for (const WorkItem &Item : Own.Items)
      IsWhole &= isCovered(Item) || (MayMark && (Here.IsFromMain || isWorthMarkAnywhere(Item)) &&
                                     add(Item, Here, Chosen));
    if (!Chosen.Marks.empty() ||
        any_of(Own.Items, [&](const WorkItem &Item) { return Marked.contains(Item.Callee); }))
      Marked.insert(&F);
    // The runtime tells the callers of a shared function apart by the marks around them.
    if (IsWhole && !Own.IsRecursive && !(Marked.contains(&F) && F.hasNUsesOrMore(2)))
      Covered.insert(&F);
    if (MayMark && !Here.Repeats)
      addModelled(Own.Items, Chosen);
    releaseAnalyses(F, Own, FAM);
    return Chosen;
  }

private:
  ScalarEvolution &getSE(const Loop &L) {
    return FAM.getResult<ScalarEvolutionAnalysis>(*L.getHeader()->getParent());
  }

  bool mayBeInlined(const Function &F) const {
    return InlinesLater && !isMain(F) && !F.hasFnAttribute(Attribute::NoInline) &&
           F.getInstructionCount() < NeverInlinedInstructions;
  }

  /// Whether the loop's own code goes through an array, or through a team's share of something.
  /// What is inlined later may make a vector loop of one that only passes its counter on.
  bool goesThroughData(const Loop &L) {
    ScalarEvolution &SE = getSE(L);
    bool MayVectorize = InlinesLater && L.isInnermost();
    auto Advances = [&](Value *V) {
      return SE.isSCEVable(V->getType()) && SCEVExprContains(SE.getSCEV(V), [&](const SCEV *S) {
               return isa<SCEVAddRecExpr>(S) && cast<SCEVAddRecExpr>(S)->getLoop() == &L;
             });
    };
    auto Passes = [&](Value *V) {
      return (MayVectorize || V->getType()->isPointerTy()) && Advances(V);
    };
    if (unsigned Trips = SE.getSmallConstantMaxTripCount(&L);
        Trips && Trips <= MaxListedSteps && !MayVectorize)
      return false;
    for (BasicBlock *Block : L.blocks())
      for (Instruction &I : *Block)
        if (isa<LoadInst>(I) || (MayVectorize && isa<StoreInst>(I))
                ? Advances(getLoadStorePointerOperand(&I))
                : isa<CallBase>(I) && (classifyOpenMPCall(I) == OpenMPCall::DispatchNext ||
                                       any_of(cast<CallBase>(I).args(), Passes)))
          return true;
    return false;
  }

  Context getContextIn(const WorkItem &Item, Context Here) {
    auto [Found, IsNew] = DataLoops.try_emplace(Item.L, true);
    if (IsNew && Here.Depth < MaxDriverDepth && !Item.Inner.empty())
      Found->second = goesThroughData(*Item.L);
    Here.Depth = Found->second ? PerElement : Here.Depth + 1;
    Here.Repeats = true;
    return Here;
  }

  void passOn(ArrayRef<WorkItem> Items, Context Here) {
    for (const WorkItem &Item : Items) {
      if (Item.L)
        passOn(Item.Inner, getContextIn(Item, Here));
      if (!Item.Callee)
        continue;
      Context &Known = Contexts.try_emplace(Item.Callee, Here).first->second;
      Known.Depth = std::min(Known.Depth, Here.Depth);
      Known.IsFromMain |= Here.IsFromMain && Here.Depth < PerElement;
      Known.Repeats |= Here.Repeats;
      Known.IsInTeam |= Here.IsInTeam || classifyOpenMPCall(*Item.Call) == OpenMPCall::Fork;
    }
  }

  /// Whether all its long work is in regions or marks already.
  bool isCovered(const WorkItem &Item) const {
    return Item.Enter || Item.IsUtility || Covered.contains(Item.Callee);
  }

  /// A function that other files call may be a small helper, whose time its callers' marks hold.
  /// Its single calls, its searches and the simple loops of templates are taken for such.
  bool isWorthMarkAnywhere(const WorkItem &Item) {
    if (!Item.L)
      return Item.Forks;
    if (!Item.L->isInnermost())
      return true;
    return !Item.L->getHeader()->getParent()->hasComdat() &&
           (!Item.Inner.empty() || getSE(*Item.L).hasLoopInvariantBackedgeTakenCount(Item.L));
  }

  bool add(const WorkItem &Item, Context Here, Selected &Chosen) {
    if (Item.Call) {
      if (isInTailPosition(*Item.Call) || isa<CallBrInst>(Item.Call) || callsAnnotated(Item))
        return false;
      Chosen.Marks.push_back(&Item);
      return true;
    }
    if (!callsAnnotated(Item))
      Chosen.Marks.push_back(&Item);
    Context Inside = getContextIn(Item, Here);
    auto IsOtherStep = [&](const WorkItem &Step) {
      return &Step != &Item.Inner.front() && !isSameStep(Step, Item.Inner.front());
    };
    if (Inside.Depth == PerElement)
      return true;
    bool HasSteps = any_of(Item.Inner, IsOtherStep);
    for (const WorkItem &Step : Item.Inner)
      if (!isCovered(Step) && (HasSteps || Step.Inner.size() > 1))
        add(Step, Inside, Chosen);
    return true;
  }

  /// A function's deepest nests do most of its work. Where those are many, they are the kernels of
  /// a time step, whose whole executions are compared.
  static void addModelled(ArrayRef<WorkItem> Items, Selected &Chosen) {
    auto Nests = make_filter_range(Items, [](const WorkItem &Item) {
      return Item.L && Item.Enter && Item.Instructions > ProgressInstructions;
    });
    unsigned Height = 0;
    for (const WorkItem &Item : Nests)
      Height = std::max(Height, getHeight(*Item.L));
    SmallPtrSet<const CallBase *, MaxLongNests> Enters;
    for (const WorkItem &Item : Nests)
      if (getHeight(*Item.L) == Height) {
        Chosen.Modelled.push_back(&Item);
        Enters.insert(Item.Enter);
      }
    if (Enters.size() > MaxLongNests)
      Chosen.Modelled.clear();
  }

  FunctionAnalysisManager &FAM;
  bool InlinesLater;
  DenseMap<const Function *, Context> Contexts;
  DenseMap<const Loop *, bool> DataLoops;
  SmallPtrSet<const Function *, 32> Covered;
  /// Those with marks in them or in their callees.
  SmallPtrSet<const Function *, 32> Marked;
};

} // namespace

MapVector<Function *, Selected> pollyufc::selectMarks(const ModuleWork &Work,
                                                      ArrayRef<Function *> Eligible,
                                                      FunctionAnalysisManager &FAM,
                                                      bool InlinesLater) {
  SmallPtrSet<const Function *, 32> MayChange(from_range, Eligible);
  Selector Choices(Work, FAM, InlinesLater);
  MapVector<Function *, Selected> All;
  for (const auto &[F, Own] : Work)
    if (Selected Chosen = Choices.select(*F, Own, MayChange.contains(F));
        !Chosen.Marks.empty() || !Chosen.Modelled.empty())
      All[F] = std::move(Chosen);
  return All;
}
