#include "plugin/polly/AffineCopy.h"

#include "plugin/polly/Cloning.h"
#include "plugin/polly/Hoisting.h"
#include "plugin/polly/KeptElements.h"
#include "plugin/polly/RowTables.h"
#include "plugin/polly/Subscripts.h"
#include "plugin/polly/Transfers.h"
#include "plugin/polly/Trips.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/IR/Dominators.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/LoopSimplify.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;
using namespace pollyufc;

/// A shorter run would notice the tests.
static constexpr int64_t MinIterations = 2048;

/// Longer than any row that is worth rescheduling.
static constexpr int64_t TablePitch = 1 << 30;

static bool hasPlainLoops(Loop &Root, const DominatorTree &DT) {
  return all_of(Root.getLoopsInPreorder(), [&](const Loop *L) {
    BasicBlock *Exiting = L->getExitingBlock();
    return L->isLoopSimplifyForm() && Exiting && isa<BranchInst>(Exiting->getTerminator()) &&
           DT.dominates(Exiting, L->getLoopLatch()) &&
           none_of(*L, [&](const Loop *Inner) { return Inner->contains(Exiting); });
  });
}

bool AffineCopy::prepare(Loop &Root, FunctionAnalysisManager &FAM) {
  Function &F = *Root.getHeader()->getParent();
  auto &DT = FAM.getResult<DominatorTreeAnalysis>(F);
  auto &LI = FAM.getResult<LoopAnalysis>(F);
  auto *SE = FAM.getCachedResult<ScalarEvolutionAnalysis>(F);
  simplifyLoop(&Root, &DT, &LI, SE, nullptr, nullptr, /*PreserveLCSSA=*/false);
  if (F.getDataLayout().getIndexSizeInBits(0) != 64 || !hasPlainLoops(Root, DT))
    return false;
  formLCSSARecursively(Root, DT, &LI, SE);
  return true;
}

std::unique_ptr<AffineCopy> AffineCopy::make(Loop &Root, Request Wanted,
                                             FunctionAnalysisManager &FAM) {
  Function &F = *Root.getHeader()->getParent();
  auto Copy = std::make_unique<AffineCopy>();
  Copy->clone(Root, FAM);
  if (!Copy->normalize(Wanted, FAM)) {
    BasicBlock *Before = Copy->Fork->getParent();
    ReplaceInstWithInst(Copy->Fork, BranchInst::Create(Copy->Fork->getSuccessor(1)));
    EliminateUnreachableBlocks(F);
    SimplifyInstructionsInBlock(Before);
    Copy.reset();
  }
  FAM.invalidate(F, PreservedAnalyses::none());
  return Copy;
}

/// Fork -> Entry -> the copy -> Leave, or Fork -> the source. Then both go on together.
void AffineCopy::clone(Loop &Root, FunctionAnalysisManager &FAM) {
  SourceHeader = Root.getHeader();
  Function &F = *SourceHeader->getParent();
  auto SplitAtEnd = [](BasicBlock *Block) { return SplitBlock(Block, Block->getTerminator()); };
  BasicBlock *Exit = Root.getExitBlock(), *Before = SplitAtEnd(Root.getLoopPreheader());
  BasicBlock *Start = SplitAtEnd(Before), *After = SplitBlock(Exit, Exit->getFirstNonPHIIt());
  SmallVector<BasicBlock *> Blocks{Start, SplitAtEnd(Start)};
  append_range(Blocks, Root.blocks());
  Blocks.push_back(Exit);
  ValueToValueMapTy Map;
  SmallVector<BasicBlock *> Copies = cloneBlocks(Blocks, Map);
  Entry = Copies.front();
  Header = cast<BasicBlock>(Map[SourceHeader]);
  Leave = SplitAtEnd(Copies.back());
  for (PHINode &Result : Exit->phis()) {
    PHINode *Either = PHINode::Create(Result.getType(), 2, "", After->begin());
    Value *Copied = Map[&Result];
    Result.replaceAllUsesWith(Either);
    Either->addIncoming(&Result, Exit);
    Either->addIncoming(Copied, Leave);
  }
  Fork = BranchInst::Create(Entry, Start, ConstantInt::getTrue(F.getContext()));
  ReplaceInstWithInst(Before->getTerminator(), Fork);
  FAM.invalidate(F, PreservedAnalyses::none());
}

Loop &AffineCopy::refresh(FunctionAnalysisManager &FAM) {
  Function &F = *Header->getParent();
  EliminateUnreachableBlocks(F);
  FAM.invalidate(F, PreservedAnalyses::none());
  Loop &Root = *FAM.getResult<LoopAnalysis>(F).getLoopFor(Header);
  simplifyLoop(&Root, &FAM.getResult<DominatorTreeAnalysis>(F), &FAM.getResult<LoopAnalysis>(F),
               nullptr, nullptr, nullptr, /*PreserveLCSSA=*/false);
  for (BasicBlock *Block : Root.blocks())
    if (Block->getSinglePredecessor())
      FoldSingleEntryPHINodes(Block);
  return Root;
}

bool pollyufc::isSimdLoop(const Loop &L) {
  return findOptionMDForLoop(&L, "llvm.loop.parallel_accesses") &&
         getBooleanLoopAttribute(&L, "llvm.loop.vectorize.enable");
}

/// `simd` and dynamic schedules say what may be done, not what must. But the lanes of a reduction
/// decide its rounding.
static bool dropSimdHints(Loop &Root) {
  bool Dropped = false;
  for (Loop *L : Root.getLoopsInPreorder()) {
    auto IsReal = [](const PHINode &Phi) { return Phi.getType()->isFPOrFPVectorTy(); };
    if (!findOptionMDForLoop(L, "llvm.loop.parallel_accesses") ||
        (isSimdLoop(*L) && L->isInnermost() && any_of(L->getHeader()->phis(), IsReal)))
      continue;
    L->setLoopID(makePostTransformationMetadata(
        L->getHeader()->getContext(), L->getLoopID(),
        {"llvm.loop.vectorize.", "llvm.loop.parallel_accesses"}, {}));
    Dropped = true;
  }
  for (BasicBlock *Block : Root.blocks())
    for (Instruction &I : *Block)
      I.setMetadata(LLVMContext::MD_access_group, nullptr);
  return Dropped;
}

bool AffineCopy::normalize(Request Wanted, FunctionAnalysisManager &FAM) {
  std::optional<Hoisted> Early = hoistInvariants(refresh(FAM), Fork, FAM, Assumed);
  if (!Early)
    return false;
  bool IsUseful = Wanted.IsShared || Wanted.IsNeeded || Early->HasChanged;
  Loop *Root = &refresh(FAM);
  IsUseful |= dropSimdHints(*Root);
  reloadKeptElements(*Root, FAM);
  if (!countTrips(*Root, Fork, Wanted.IsShared, FAM, Assumed))
    return false;
  IRBuilder<> B(Fork);
  if (Wanted.TakesAllSizes)
    Assumed.Iterations = B.getInt64(INT64_MAX);
  Fork->setCondition(
      B.CreateAnd(B.CreateICmpUGE(Assumed.Iterations, B.getInt64(MinIterations)), Early->AreValid));
  IsUseful |= expandTransfers(*Root, Entry->getTerminator(), Assumed);
  Rewritten Addresses = rewriteSubscripts(refresh(FAM), Entry->getTerminator(), FAM, Assumed);
  return Addresses != Rewritten::Failed && (Wanted.AllowsTables || Assumed.Tables.empty()) &&
         (IsUseful || Addresses == Rewritten::Usefully);
}

void AffineCopy::noteNewCode(BranchInst &Branch, BasicBlock &Meeting) {
  Version = &Branch;
  Merge = &Meeting;
}

/// The way to the source's nest leads through the merge, and whatever follows the SCoP in the copy.
bool AffineCopy::finish(const DominatorTree &DT) {
  BasicBlock *Source = Fork->getSuccessor(1);
  if (!Version) {
    ReplaceInstWithInst(Fork, BranchInst::Create(Source));
    return true;
  }
  Assumed.Pitch->setOperand(0, ConstantInt::get(Assumed.Pitch->getType(), TablePitch));
  BasicBlock *Start = Version->getSuccessor(0), *Refused = Version->getParent();
  SmallVector<BasicBlock *> Blocks;
  DT.getDescendants(Start, Blocks);
  IRBuilder<> B(Merge, Merge->begin());
  PHINode *HasRun = B.CreatePHI(B.getInt1Ty(), 3);
  for (BasicBlock *From : predecessors(Merge))
    HasRun->addIncoming(B.getInt1(DT.dominates(Start, From)), From);
  for (PHINode &Phi : Merge->phis())
    Phi.addIncoming(Constant::getNullValue(Phi.getType()), Refused);
  Version->getSuccessor(1)->removePredecessor(Refused, /*KeepOneInputPHIs=*/true);
  Version->setSuccessor(1, Merge);
  Instruction *End = Leave->getTerminator();
  ReplaceInstWithInst(End, BranchInst::Create(End->getSuccessor(0), Source, HasRun));
  return redirectToRows(Blocks, Assumed);
}
