#include "plugin/loops/InnerRegions.h"

#include "plugin/emit/Calls.h"
#include "plugin/loops/Examine.h"
#include "plugin/loops/InlinedCalls.h"
#include "plugin/region/Deferral.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;
using namespace pollyufc;

/// Whether one of the addresses that \p Enter passes moves with \p L.
static bool takesPart(const CallBase &Enter, const Loop &L, ScalarEvolution &SE) {
  const Value *Buffer = getUnderlyingObject(Enter.getArgOperand(1));
  return any_of(L.blocks(), [&](BasicBlock *Block) {
    return any_of(*Block, [&](Instruction &I) {
      auto *Store = dyn_cast<StoreInst>(&I);
      if (!Store || getUnderlyingObject(Store->getPointerOperand()) != Buffer)
        return false;
      auto *Address = dyn_cast<PtrToAddrInst>(Store->getValueOperand());
      return Address && SCEVExprContains(SE.getSCEV(Address->getOperand(0)), [&](const SCEV *Part) {
               const auto *Counter = dyn_cast<SCEVAddRecExpr>(Part);
               return Counter && Counter->getLoop() == &L;
             });
    });
  });
}

/// Empty unless all of them can go. One whose result is used samples data or counts progress.
static SmallVector<Instruction *> findRegionCalls(const Loop &L, ScalarEvolution &SE) {
  SmallVector<Instruction *> Calls;
  for (BasicBlock *Block : L.blocks())
    for (Instruction &I : *Block) {
      if (!isRuntimeCall(I))
        continue;
      if (!I.use_empty() || (isEnterCall(I) && !takesPart(cast<CallBase>(I), L, SE)))
        return {};
      Calls.push_back(&I);
    }
  return Calls;
}

void pollyufc::removeInnerRegions(Function &F, FunctionAnalysisManager &FAM,
                                  const MDNode &Deferral) {
  InlinedCalls None(F, FAM);
  LoopContext Ctx(F, FAM, None);
  for (Loop *L : Ctx.LI.getLoopsInPreorder()) {
    if (!isDeferredWith(*L, Deferral))
      continue;
    SmallVector<std::pair<Instruction *, Instruction *>> Aside;
    for (Instruction *Call : findRegionCalls(*L, Ctx.SE)) {
      Aside.emplace_back(Call, Call->getNextNode());
      Call->removeFromParent();
    }
    bool CanModel = !Aside.empty() && std::holds_alternative<LoopFacts>(examineLoop(*L, Ctx));
    for (auto [Call, Next] : reverse(Aside))
      CanModel ? Call->deleteValue() : Call->insertBefore(Next->getIterator());
  }
}
