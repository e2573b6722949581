#include "plugin/marks/Marks.h"

#include "plugin/emit/Calls.h"
#include "plugin/emit/Site.h"
#include "plugin/marks/Progress.h"
#include "plugin/marks/Selection.h"
#include "plugin/region/Deferral.h"
#include "plugin/region/Session.h"
#include "plugin/support/Callees.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/LoopUtils.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

#include <map>

using namespace llvm;
using namespace pollyufc;

namespace {

/// With modelled loops that count their progress. Each costs LLVM about half of what a small loop
/// does. Callers come first, as their marks hold the callees' time too.
constexpr size_t MaxMarksInModule = 256;

/// Places that outlast the splitting of blocks.
struct Plan {
  const WorkItem *Item;
  Value *Site;
  Instruction *Entry;
  SmallVector<BasicBlock *, 2> Exits = {};
  std::optional<Progress> Counting = {};
};

std::pair<std::string, StringRef> explainCall(const WorkItem &Item, const ModuleWork &Work) {
  if (classifyOpenMPCall(*Item.Call) == OpenMPCall::Fork)
    return {"it is a parallel construct with work outside modelled loops", ""};
  Function *Callee = Item.Call->getCalledFunction();
  if (!Callee)
    return {"it calls through a pointer", "call the function by its name"};
  std::string Calls = "it calls " + Place(*Callee, {}).Function;
  if (!Item.Callee)
    return {Calls + ", whose code is not in this file",
            "build that code with PolyUFC, or mark the work by hand with pollyufc.h"};
  if (Work.find(Item.Callee)->second.IsRecursive)
    return {Calls + ", which is recursive",
            "write it with loops, or mark the work by hand with pollyufc.h"};
  return {Calls + ", which has work outside modelled loops",
          "mark the work by hand with pollyufc.h"};
}

class Marker {
public:
  Marker(Function &F, FunctionAnalysisManager &FAM, const ModuleWork &Work, const Settings &Options,
         SiteConstants &Shared, bool LinksLater)
      : F(F), LI(FAM.getResult<LoopAnalysis>(F)), DT(FAM.getResult<DominatorTreeAnalysis>(F)),
        SE(FAM.getResult<ScalarEvolutionAnalysis>(F)), Work(Work), Options(Options), Shared(Shared),
        LinksLater(LinksLater), Unlikely(MDBuilder(F.getContext()).createUnlikelyBranchWeights()) {}

  /// Each exit goes to the top of its block, so that of an inner mark must be made last.
  void run(const Selected &Chosen) {
    // Inner loops first, or a jump out of two would pass two exits of the outer one.
    for (const WorkItem *Item : reverse(Chosen.Marks))
      makeRoom(*Item);
    for (const WorkItem *Item : Chosen.Modelled)
      makeRoom(*Item);
    SmallVector<Plan> Modelled, Marks;
    for (const WorkItem *Item : Chosen.Modelled)
      if (Value *Site = Item->Enter->getArgOperand(0);
          isa<GlobalVariable>(Site) && Item->L->getLoopPreheader())
        if (Plan Made = planLoop(*Item, Site); Made.Counting)
          Modelled.push_back(std::move(Made));
    for (const WorkItem *Item : Chosen.Marks)
      if (Item->Call)
        Marks.push_back(planCall(*Item));
      else if (Item->L->getLoopPreheader())
        Marks.push_back(planLoop(*Item, getMark(*Item, Item->Refused)));
    for (const Plan &Made : Marks)
      if (Made.Item->L)
        noteStandIn(*Made.Item->L, *cast<GlobalVariable>(Made.Site));
    for (const Plan &Made : Marks)
      emitMark(Made, Chosen.IsInTeam);
    if (!Modelled.empty())
      emitModelled(Modelled);
  }

private:
  void makeRoom(const WorkItem &Item) {
    if (auto *Invoke = dyn_cast_or_null<InvokeInst>(Item.Call))
      SplitCriticalEdge(Invoke, 0,
                        CriticalEdgeSplittingOptions(&DT, &LI).unsetPreserveLoopSimplify());
    if (Item.L && !Item.L->getLoopPreheader() && !Item.L->getHeader()->isEHPad())
      InsertPreheaderForLoop(Item.L, &DT, &LI, nullptr, /*PreserveLCSSA=*/false);
    if (Item.L && !Item.Enter)
      formDedicatedExitBlocks(Item.L, &DT, &LI, nullptr, /*PreserveLCSSA=*/false);
  }

  /// Unswitching and unrolling copy code, but the user wrote it once. Without a location, calls are
  /// told apart by their callees and their constant arguments.
  Value *getMark(const WorkItem &Item, Explanation Why) {
    const DebugLoc &Location = Item.Call ? Item.Call->getDebugLoc() : Item.Location;
    SmallVector<const void *> Key{Location.get()};
    if (Item.Call)
      for (const Value *Operand : Item.Call->operands())
        Key.push_back(isa<Constant>(Operand) || Operand == Item.Call->getCalledOperand() ? Operand
                                                                                         : nullptr);
    else if (!Location)
      Key.push_back(Item.L);
    GlobalVariable *&Mark = ByPlace[Key];
    if (!Mark)
      Mark = &createMark(Place(F, Location), Why, Options, Shared);
    return Mark;
  }

  /// The runtime hears of an exception where it is caught.
  Plan planLoop(const WorkItem &Item, Value *Site) {
    Plan Made{&Item, Site, Item.L->getLoopPreheader()->getTerminator()};
    Item.L->getUniqueExitBlocks(Made.Exits);
    erase_if(Made.Exits, [&](const BasicBlock *Exit) {
      return Exit->isEHPad() || !DT.dominates(Item.L->getHeader(), Exit);
    });
    Made.Counting = Progress::plan(*Item.L, SE, LinksLater);
    return Made;
  }

  Plan planCall(const WorkItem &Item) {
    auto [Cause, Advice] = explainCall(Item, Work);
    Plan Made{&Item, getMark(Item, {Cause, Advice}), Item.Call};
    if (auto *Invoke = dyn_cast<InvokeInst>(Item.Call))
      Made.Exits = {Invoke->getNormalDest()};
    return Made;
  }

  /// `Condition ? Compute() : 0`, before \p At.
  Value *emitRarely(Value *Condition, Instruction *At,
                    function_ref<Value *(Instruction *)> Compute) {
    BasicBlock *Before = At->getParent();
    Instruction *Then = SplitBlockAndInsertIfThen(Condition, At, /*Unreachable=*/false, Unlikely);
    Value *Computed = Compute(Then);
    PHINode *Result = PHINode::Create(Computed->getType(), 2, "", At->getParent()->begin());
    Result->addIncoming(Constant::getNullValue(Computed->getType()), Before);
    Result->addIncoming(Computed, Then->getParent());
    return Result;
  }

  /// One thread speaks for its team, as in a modelled region.
  Value *emitEnter(const Plan &Made, bool IsInTeam, Instruction *At) {
    auto Enter = [&](Instruction *Before) {
      IRBuilder<> Builder(Before);
      return emitMarkEnter(Builder, Made.Site,
                           IsInTeam           ? emitTeamSize(Before)
                           : Made.Item->Forks ? emitTeamQuery("omp_get_max_threads", Before)
                                              : Builder.getInt32(1));
    };
    if (!IsInTeam)
      return Enter(At);
    return emitRarely(IRBuilder<>(At).CreateIsNull(emitThreadNumber(At)), At, Enter);
  }

  void emitMark(const Plan &Made, bool IsInTeam) {
    IRBuilder<> Builder(Made.Entry);
    Value *Stride = emitRarely(emitGateTest(Builder, Made.Site), Made.Entry,
                               [&](Instruction *At) { return emitEnter(Made, IsInTeam, At); });
    auto EmitExit = [&](Instruction *At) {
      Builder.SetInsertPoint(At);
      Builder.SetInsertPoint(SplitBlockAndInsertIfThen(Builder.CreateIsNotNull(Stride), At,
                                                       /*Unreachable=*/false, Unlikely));
      emitMarkExit(Builder, Made.Site);
    };
    if (isa<CallInst>(Made.Entry))
      EmitExit(Made.Entry->getNextNode());
    for (BasicBlock *Exit : Made.Exits)
      EmitExit(&*Exit->getFirstInsertionPt());
    if (Made.Counting)
      Made.Counting->emit(Made.Site, Stride);
  }

  /// The first of these loops to run after an enter takes its stride.
  void emitModelled(ArrayRef<Plan> Loops) {
    IRBuilder<> Builder(&*F.getEntryBlock().begin());
    Value *None = Builder.getInt64(0);
    AllocaInst *Slot = Builder.CreateAlloca(None->getType());
    Builder.CreateStore(None, Slot);
    for (Instruction &I : instructions(F))
      if (isEnterCall(I) || isExitCall(I))
        IRBuilder<>(I.getNextNode()).CreateStore(I.getType() == None->getType() ? &I : None, Slot);
    for (const Plan &Made : Loops) {
      Builder.SetInsertPoint(Made.Entry);
      Value *Stride = Builder.CreateLoad(None->getType(), Slot);
      Builder.CreateStore(None, Slot);
      if (Made.Counting)
        Made.Counting->emit(Made.Site, Stride);
    }
    DT.recalculate(F);
    PromoteMemToReg(Slot, DT);
  }

  Function &F;
  LoopInfo &LI;
  DominatorTree &DT;
  ScalarEvolution &SE;
  const ModuleWork &Work;
  const Settings &Options;
  SiteConstants &Shared;
  bool LinksLater;
  MDNode *Unlikely;
  std::map<SmallVector<const void *>, GlobalVariable *> ByPlace;
};

} // namespace

void pollyufc::emitMarks(ArrayRef<Function *> Functions, FunctionAnalysisManager &FAM,
                         const Settings &Options, bool LinksLater) {
  if (Functions.empty())
    return;
  ModuleWork Work = findLongWork(*Functions.front()->getParent(), FAM);
  SiteConstants Shared;
  MapVector<Function *, Selected> All = selectMarks(Work, Functions, FAM, LinksLater);
  size_t Left = MaxMarksInModule;
  for (auto &[F, Chosen] : reverse(All))
    for (auto *Items : {&Chosen.Marks, &Chosen.Modelled}) {
      Items->truncate(std::min(Items->size(), Left));
      Left -= Items->size();
    }
  for (const auto &[F, Chosen] : All) {
    Marker(*F, FAM, Work, Options, Shared, LinksLater).run(Chosen);
    FAM.invalidate(*F, PreservedAnalyses::none());
  }
}
