#include "plugin/polly/KeptElements.h"

#include "plugin/region/Session.h"

#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;
using namespace pollyufc;

/// An alias scope that starts within a loop says nothing of two iterations. In C and C++, a store
/// of another type may overwrite what was loaded before it.
static bool spares(Instruction &I, LoadInst &Load, AAResults &AA) {
  MemoryLocation Anywhere =
      MemoryLocation::getBeforeOrAfter(Load.getPointerOperand(), Load.getAAMetadata());
  if (!isFortran(*Load.getModule()))
    Anywhere.AATags.TBAA = nullptr;
  return !isa<NoAliasScopeDeclInst>(I) &&
         (!I.mayWriteToMemory() || !isModSet(AA.getModRefInfo(&I, Anywhere)));
}

static bool reload(PHINode &Kept, Loop &L, AAResults &AA, ScalarEvolution &SE) {
  BasicBlock *Preheader = L.getLoopPreheader(), *Latch = L.getLoopLatch();
  auto *First = dyn_cast<LoadInst>(Kept.getIncomingValueForBlock(Preheader));
  auto *Next = dyn_cast<LoadInst>(Kept.getIncomingValueForBlock(Latch));
  if (!First || !Next || !First->isSimple() || !Next->isSimple() || Kept.getType()->isPointerTy() ||
      First->getParent() != Preheader || !L.contains(Next) ||
      First->getPointerOperandType() != Next->getPointerOperandType())
    return false;
  auto SparesFirst = [&](Instruction &I) { return spares(I, *First, AA); };
  auto SparesNext = [&](Instruction &I) { return spares(I, *Next, AA); };
  if (!std::all_of(First->getIterator(), Preheader->end(), SparesFirst) ||
      !all_of(L.blocks(), [&](BasicBlock *Block) { return all_of(*Block, SparesNext); }))
    return false;
  IRBuilder<> B(&Kept);
  PHINode *Address = B.CreatePHI(Next->getPointerOperandType(), 2);
  Address->addIncoming(First->getPointerOperand(), Preheader);
  Address->addIncoming(Next->getPointerOperand(), Latch);
  if (!isa<SCEVAddRecExpr>(SE.getSCEV(Address))) {
    Address->eraseFromParent();
    return false;
  }
  B.SetInsertPoint(L.getHeader()->getFirstInsertionPt());
  LoadInst *Own =
      B.CreateAlignedLoad(Kept.getType(), Address, std::min(First->getAlign(), Next->getAlign()));
  Own->setAAMetadata(First->getAAMetadata().merge(Next->getAAMetadata()));
  Own->setDebugLoc(Next->getDebugLoc());
  Kept.replaceAllUsesWith(Own);
  Kept.eraseFromParent();
  if (First->use_empty())
    First->eraseFromParent();
  return true;
}

void pollyufc::reloadKeptElements(Loop &Root, FunctionAnalysisManager &FAM) {
  Function &F = *Root.getHeader()->getParent();
  for (Loop *L : Root.getLoopsInPreorder())
    for (bool Changed = L->isInnermost() && L->isLoopSimplifyForm(); Changed;) {
      Changed = false;
      for (PHINode &Phi : make_early_inc_range(L->getHeader()->phis()))
        Changed |=
            reload(Phi, *L, FAM.getResult<AAManager>(F), FAM.getResult<ScalarEvolutionAnalysis>(F));
    }
}
