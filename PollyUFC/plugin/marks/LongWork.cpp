#include "plugin/marks/LongWork.h"

#include "plugin/emit/Calls.h"
#include "plugin/support/Callees.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/SCCIterator.h"
#include "llvm/Analysis/CallGraph.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using namespace pollyufc;

namespace {

/// About 30 us, which the runtime would not time.
constexpr uint64_t ShortInstructions = 1 << 17;

/// What the languages' own libraries do is short, or is input and output.
bool isLanguageLibrary(const Function &Callee, const TargetLibraryInfo &TLI) {
  static constexpr StringLiteral Prefixes[] = {"_ZNS",     "_ZNKS",    "_ZSt", "_Zd",  "_Zn",
                                               "_Fortran", "_Unwind_", "__",   "omp_", "pollyufc_"};
  StringRef Name = Callee.getName();
  if (LibFunc Known; TLI.getLibFunc(Callee, Known))
    return Known != LibFunc_qsort && Known != LibFunc_fread && Known != LibFunc_fwrite;
  return any_of(Prefixes, [&](StringRef Prefix) { return Name.starts_with(Prefix); });
}

/// What a file calls from this many places is taken for a timer or a logger. The calls that
/// unrolling has copied share a block.
bool isUtility(const Function &Callee) {
  constexpr unsigned LeastPlaces = 6;
  SmallPtrSet<const BasicBlock *, LeastPlaces> Places;
  return any_of(Callee.users(), [&](const User *U) {
    if (const auto *Call = dyn_cast<CallBase>(U))
      Places.insert(Call->getParent());
    return Places.size() == LeastPlaces;
  });
}

class Finder {
public:
  Finder(Function &F, FunctionAnalysisManager &FAM, const ModuleWork &Known)
      : F(F), FAM(FAM), Known(Known), LI(FAM.getResult<LoopAnalysis>(F)),
        TLI(FAM.getResult<TargetLibraryAnalysis>(F)) {
    for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(&F))
      visit(*Block);
  }

  FunctionWork run() {
    WorkItem Whole = collect(nullptr);
    return {std::move(Whole.Inner), Whole.Instructions, false, Whole.Forks};
  }

private:
  /// The latest enter or exit on any way to a place.
  struct Boundary {
    unsigned Order = 0;
    CallBase *Enter = nullptr;
  };

  /// Lists the block under its loop, unless only an exception leads to it.
  void visit(BasicBlock &Block) {
    Boundary Latest;
    bool IsReached = Block.isEntryBlock();
    for (const BasicBlock *Before : predecessors(&Block))
      if (auto Found = AtEnd.find(Before); Found != AtEnd.end()) {
        IsReached = !Block.isEHPad();
        Latest = Found->second.Order > Latest.Order ? Found->second : Latest;
      }
    if (!IsReached)
      return;
    Loop *Around = LI.getLoopFor(&Block);
    if (Around && Around->getHeader() == &Block) {
      Members[Around->getParentLoop()].push_back(&Block);
      Enters[Around] = Latest.Enter;
    }
    Members[Around].push_back(&Block);
    for (Instruction &I : Block)
      if (isEnterCall(I) || isExitCall(I))
        Latest = {++BoundaryCount, isEnterCall(I) ? cast<CallBase>(&I) : nullptr};
    AtEnd[&Block] = Latest;
  }

  /// The items in one iteration of \p Parent, or in the function, and their totals.
  WorkItem collect(Loop *Parent) {
    WorkItem Total{.L = Parent, .Instructions = 0};
    auto Add = [&](WorkItem Item) {
      Total.Instructions = SaturatingAdd(Total.Instructions, Item.Instructions);
      Total.Forks |= Item.Forks;
      if (Item.Instructions > ShortInstructions)
        Total.Inner.push_back(std::move(Item));
    };
    for (BasicBlock *Block : Members.lookup(Parent)) {
      if (Loop *Around = LI.getLoopFor(Block); Around != Parent) {
        Add(describe(*Around));
        continue;
      }
      for (Instruction &I : *Block)
        Add(isa<CallBase>(I) ? describe(cast<CallBase>(I)) : WorkItem{.Instructions = 1});
    }
    return Total;
  }

  /// A loop that is neither refused nor in a region was too short for one, or counts in a caller's.
  WorkItem describe(Loop &L) {
    std::optional<Explanation> Refused = findRefusal(L);
    const Loop *Outer = L.getParentLoop();
    if (!Refused && !Enters.lookup(&L) && (!Outer || findRefusal(*Outer)))
      return {.Instructions = L.getNumBlocks()};
    WorkItem Item = collect(&L);
    if (Item.Instructions != UINT64_MAX) {
      unsigned Trips = FAM.getResult<ScalarEvolutionAnalysis>(F).getSmallConstantMaxTripCount(&L);
      Item.Instructions =
          Trips ? SaturatingMultiply<uint64_t>(Item.Instructions, Trips) : UINT64_MAX;
    }
    if (Refused) {
      Item.Location = L.getStartLoc();
      Item.Refused = *Refused;
    } else {
      Item.Enter = Enters.lookup(&L);
      Item.Inner.clear();
      if (isVectorized(L))
        Item.L = nullptr;
    }
    return Item;
  }

  WorkItem describe(CallBase &Call) {
    WorkItem Item{.Call = &Call, .Callee = Call.getCalledFunction()};
    Item.Forks = classifyOpenMPCall(Call) == OpenMPCall::Fork;
    if (Item.Forks)
      Item.Callee = dyn_cast<Function>(Call.getArgOperand(ForkBody));
    if (auto *Before = Call.getPrevNode(); Before && isLibraryEnterCall(*Before) && !Item.Forks)
      return {.Call = &Call, .Enter = cast<CallBase>(Before)};
    if (Call.isInlineAsm() || Call.hasFnAttr(Attribute::Cold) || Call.doesNotReturn() ||
        Call.hasFnAttr(Attribute::ReturnsTwice) ||
        (Item.Callee && Item.Callee->isDeclarationForLinker() &&
         (Item.Callee->isIntrinsic() || isLanguageLibrary(*Item.Callee, TLI))))
      return {.Instructions = 1};
    if (Item.Callee && Item.Callee->isDeclarationForLinker())
      Item.IsUtility = isUtility(*std::exchange(Item.Callee, nullptr));
    if (auto Found = Known.find(Item.Callee); Found != Known.end()) {
      Item.Instructions = Found->second.Instructions;
      Item.Forks |= Found->second.Forks;
    }
    return Item;
  }

  Function &F;
  FunctionAnalysisManager &FAM;
  const ModuleWork &Known;
  LoopInfo &LI;
  const TargetLibraryInfo &TLI;
  /// For each loop and for the function, its own blocks and its children's headers, in order.
  DenseMap<const Loop *, SmallVector<BasicBlock *>> Members;
  DenseMap<const Loop *, CallBase *> Enters;
  DenseMap<const BasicBlock *, Boundary> AtEnd;
  unsigned BoundaryCount = 0;
};

} // namespace

bool pollyufc::isVectorized(const Loop &L) {
  return L.isInnermost() && getBooleanLoopAttribute(&L, "llvm.loop.isvectorized");
}

void pollyufc::releaseAnalyses(Function &F, const FunctionWork &Found,
                               FunctionAnalysisManager &FAM) {
  PreservedAnalyses Kept;
  if (any_of(Found.Items, std::mem_fn(&WorkItem::L)))
    Kept.preserve<LoopAnalysis>();
  FAM.invalidate(F, Kept);
}

ModuleWork pollyufc::findLongWork(Module &M, FunctionAnalysisManager &FAM) {
  CallGraph Graph(M);
  for (Function &F : M)
    for (Function *Body : findOutlinedBodies(F))
      Graph[&F]->addCalledFunction(nullptr, Graph[Body]);
  ModuleWork Work;
  for (auto Group = scc_begin(&Graph); !Group.isAtEnd(); ++Group)
    for (const CallGraphNode *Node : *Group)
      if (Function *F = Node->getFunction(); F && !F->isDeclarationForLinker()) {
        FunctionWork Found = Finder(*F, FAM, Work).run();
        Found.IsRecursive = Group.hasCycle();
        releaseAnalyses(*F, Found, FAM);
        Work[F] = std::move(Found);
      }
  return Work;
}
