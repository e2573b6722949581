#include "plugin/polly/Neighbours.h"

#include "plugin/polly/Invariants.h"
#include "plugin/polly/SampleRun.h"

#include "polly/Support/ScopHelper.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/PostDominators.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/LoopSimplify.h"

#include <cmath>

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace pollyufc;

namespace {

constexpr unsigned MaxBlocksOnTheWay = 8;

bool testsFirstStrides(Value *Condition) {
  Value *Left, *Right;
  if (match(Condition, m_LogicalAnd(m_Value(Left), m_Value(Right))))
    return testsFirstStrides(Left) || testsFirstStrides(Right);
  return match(Condition, m_SpecificICmp(ICmpInst::ICMP_EQ, m_Value(Left), m_ConstantInt())) &&
         isFirstStride(*Left);
}

bool isLight(const BasicBlock &Block) {
  return isa<BranchInst>(Block.getTerminator()) && all_of(Block, [](const Instruction &I) {
           return isa<LoadInst, StoreInst>(I)
                      ? !I.isAtomic() && !I.isVolatile()
                      : !isa<AllocaInst>(I) &&
                            ((!I.mayReadFromMemory() && !I.mayHaveSideEffects()) ||
                             polly::isIgnoredIntrinsic(&I));
         });
}

/// A walk from one loop to the next, as the sample run would take it.
class Way {
public:
  Way(const LoopInfo &LI, const Loop *Parent, SampleRun &Run) : LI(LI), Parent(Parent), Run(Run) {}

  Loop *from(const Loop &L) { return L.getExitBlock() ? enter(*L.getExitBlock(), 0) : nullptr; }

  Loop *fromEndOf(BasicBlock &Block, unsigned Steps = 0) {
    auto *Branch = dyn_cast<BranchInst>(Block.getTerminator());
    if (!Branch)
      return nullptr;
    bool IsFalse = false;
    if (Branch->isConditional() && !testsFirstStrides(Branch->getCondition())) {
      Tests.push_back(Branch->getCondition());
      IsFalse = !(Run.valueOf(Tests.back()) & 1);
    }
    return enter(*Branch->getSuccessor(IsFalse), Steps + 1);
  }

  /// A test of the user's may well fail, and then the loops would run unfused and unmodelled.
  bool testsOnlyLengthsOf(ArrayRef<Loop *> Loops) {
    return all_of(Tests, [&](Value *Test) { return testsLength(Test, Loops); });
  }

private:
  Loop *enter(BasicBlock &Block, unsigned Steps) {
    Loop *Own = LI.getLoopFor(&Block);
    if (Own != Parent)
      return Own && Own->getParentLoop() == Parent ? Own : nullptr;
    return Steps < MaxBlocksOnTheWay && !LI.isLoopHeader(&Block) && isLight(Block)
               ? fromEndOf(Block, Steps)
               : nullptr;
  }

  bool testsLength(Value *Test, ArrayRef<Loop *> Loops) {
    Value *Left, *Right;
    if (match(Test, m_LogicalOp(m_Value(Left), m_Value(Right))))
      return testsLength(Left, Loops) && testsLength(Right, Loops);
    if (!match(Test, m_ICmp(m_Value(Left), m_Value(Right))))
      return false;
    double Gap = std::min<double>(std::abs(double(Run.valueOf(Left)) - double(Run.valueOf(Right))),
                                  SampleRun::MaxTrips);
    auto IsLength = [&](const Loop *L) {
      double Trips = double(Run.tripsOf(*L) + 1);
      double ElementBytes = Left->getType()->isPointerTy() ? std::round(Gap / Trips) : 1;
      return std::abs(Gap - ElementBytes * Trips) < 2 * ElementBytes;
    };
    return any_of(Loops, [&](Loop *Root) { return any_of(Root->getLoopsInPreorder(), IsLength); });
  }

  const LoopInfo &LI;
  const Loop *Parent;
  SampleRun &Run;
  SmallVector<Value *> Tests;
};

/// The code from the end of Start up to End, which is entered and left nowhere else.
struct Span {
  BasicBlock *Start, *End;
  SmallSetVector<BasicBlock *, 32> Blocks = {};
};

std::optional<Span> findSpan(ArrayRef<Loop *> Loops, FunctionAnalysisManager &FAM) {
  BasicBlock *First = Loops.front()->getHeader();
  Function &F = *First->getParent();
  auto &LI = FAM.getResult<LoopAnalysis>(F);
  auto &DT = FAM.getResult<DominatorTreeAnalysis>(F);
  auto &PDT = FAM.getResult<PostDominatorTreeAnalysis>(F);
  Span Found{First, Loops.back()->getExitBlock()};
  for (Loop *L : Loops)
    Found.Start = DT.findNearestCommonDominator(Found.Start, L->getHeader());
  if (Found.End)
    Found.End = PDT.findNearestCommonDominator(Found.Start, Found.End);
  const Loop *Parent = Loops.front()->getParentLoop();
  if (!Found.End || (Found.Start != First && LI.getLoopFor(Found.Start) != Parent))
    return std::nullopt;
  auto AddSuccessors = [&](BasicBlock *Block) {
    Found.Blocks.insert_range(
        make_filter_range(successors(Block), [&](BasicBlock *Next) { return Next != Found.End; }));
  };
  AddSuccessors(Found.Start);
  for (size_t Next = 0; Next < Found.Blocks.size(); ++Next) {
    BasicBlock *Block = Found.Blocks[Next];
    Loop *Own = LI.getLoopFor(Block);
    while (Own && Own != Parent && Own->getParentLoop() != Parent)
      Own = Own->getParentLoop();
    bool Belongs = Own == Parent ? isLight(*Block) && !LI.isLoopHeader(Block)
                                 : Own && (is_contained(Loops, Own) || isVersionForGaps(*Own, DT));
    if (!Belongs || !DT.dominates(Found.Start, Block))
      return std::nullopt;
    AddSuccessors(Block);
  }
  return Found;
}

/// Whether a later loop uses what \p L has summed up.
bool handsOnSum(const Loop &L, ArrayRef<Loop *> Later, const Span &Within) {
  SmallSetVector<Instruction *, 32> Results(from_range, make_pointer_range(L.getHeader()->phis()));
  for (size_t Next = 0; Next < Results.size(); ++Next)
    for (User *U : Results[Next]->users())
      if (auto *I = cast<Instruction>(U); Within.Blocks.contains(I->getParent()))
        Results.insert(I);
  return any_of(Results, [&](Instruction *I) {
    return any_of(Later, [&](const Loop *Other) { return Other->contains(I); });
  });
}

} // namespace

bool pollyufc::isVersionForGaps(const Loop &L, const DominatorTree &DT) {
  const DomTreeNode *Node = DT.getNode(L.getHeader());
  for (unsigned Steps = 0; Steps < MaxBlocksOnTheWay && (Node = Node->getIDom()); ++Steps)
    if (auto *Branch = dyn_cast<BranchInst>(Node->getBlock()->getTerminator());
        Branch && Branch->isConditional() && testsFirstStrides(Branch->getCondition()) &&
        DT.dominates(BasicBlockEdge(Node->getBlock(), Branch->getSuccessor(1)), L.getHeader()))
      return true;
  return false;
}

Loop *pollyufc::findNextLoop(const Loop &L, const LoopInfo &LI, SampleRun &Run) {
  return Way(LI, L.getParentLoop(), Run).from(L);
}

bool pollyufc::areNeighbours(ArrayRef<Loop *> Loops, SampleRun &Run, FunctionAnalysisManager &FAM) {
  Loop &First = *Loops.front();
  std::optional<Span> Whole = findSpan(Loops, FAM);
  Way Taken(FAM.getResult<LoopAnalysis>(*First.getHeader()->getParent()), First.getParentLoop(),
            Run);
  if (!Whole || (Whole->Start != First.getHeader() && Taken.fromEndOf(*Whole->Start) != &First))
    return false;
  for (size_t Next = 1; Next < Loops.size(); ++Next)
    if (Taken.from(*Loops[Next - 1]) != Loops[Next] ||
        handsOnSum(*Loops[Next - 1], Loops.drop_front(Next), *Whole))
      return false;
  return Taken.testsOnlyLengthsOf(Loops);
}

BasicBlock *pollyufc::enclose(ArrayRef<BasicBlock *> Headers, FunctionAnalysisManager &FAM) {
  Function &F = *Headers.front()->getParent();
  auto FindLoops = [&] {
    return map_to_vector(Headers, [&](BasicBlock *Header) {
      return FAM.getResult<LoopAnalysis>(F).getLoopFor(Header);
    });
  };
  for (Loop *L : FindLoops())
    simplifyLoop(L, &FAM.getResult<DominatorTreeAnalysis>(F), &FAM.getResult<LoopAnalysis>(F),
                 nullptr, nullptr, nullptr, /*PreserveLCSSA=*/false);
  FAM.invalidate(F, PreservedAnalyses::none());
  SmallVector<Loop *> Loops = FindLoops();
  std::optional<Span> Whole = findSpan(Loops, FAM);
  if (!Whole || !Loops.front()->getLoopPreheader() || Whole->End->isEHPad())
    return nullptr;
  BasicBlock *Before =
      Whole->Start == Headers.front() ? Loops.front()->getLoopPreheader() : Whole->Start;
  BasicBlock *Header = SplitBlock(Before, Before->getTerminator());
  auto Inside = filter_to_vector(predecessors(Whole->End), [&](BasicBlock *Block) {
    return Block == Header || Whole->Blocks.contains(Block);
  });
  BasicBlock *Latch = SplitBlockPredecessors(Whole->End, Inside, "");
  BasicBlock *Exit = SplitBlock(Latch, Latch->getTerminator());
  ReplaceInstWithInst(Latch->getTerminator(),
                      BranchInst::Create(Header, Exit, ConstantInt::getFalse(F.getContext())));
  Latch->getTerminator()->setMetadata(LLVMContext::MD_loop, Loops.front()->getLoopID());
  FAM.invalidate(F, PreservedAnalyses::none());
  return Header;
}
