#include "plugin/loops/Reloads.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;
using namespace pollyufc;

namespace {

constexpr size_t MaxWebSize = 32;

/// The loads of each place that \p Root reads as an integer or a pointer, and never names in a
/// store.
auto findReloads(const Loop &Root) {
  MapVector<std::pair<Value *, Type *>, SmallVector<LoadInst *, 2>> Places;
  SmallPtrSet<const Value *, 16> Written, Temporaries;
  for (BasicBlock *Block : Root.blocks())
    for (Instruction &I : *Block)
      if (auto *Store = dyn_cast<StoreInst>(&I))
        Written.insert(Store->getPointerOperand());
      else if (I.isLifetimeStartOrEnd())
        Temporaries.insert(I.getOperand(0));
      else if (auto *Load = dyn_cast<LoadInst>(&I);
               Load && Load->getType()->isIntOrPtrTy() && Root.hasLoopInvariantOperands(Load))
        Places[{Load->getPointerOperand(), Load->getType()}].push_back(Load);
  Places.remove_if([&](const auto &Place) {
    const Value *Address = Place.first.first;
    return Written.contains(Address) || Temporaries.contains(getUnderlyingObject(Address));
  });
  return Places;
}

/// Whether the first iteration of \p Root is sure to reach \p Load, so that its address is valid.
bool isSureToRun(const LoadInst &Load, const Loop &Root, const DominatorTree &DT) {
  SmallVector<BasicBlock *> Ends{Root.getLoopLatch()};
  Root.getExitingBlocks(Ends);
  auto Ahead = [&](const BasicBlock *End) { return DT.dominates(Load.getParent(), End); };
  return all_of(Ends, Ahead) && all_of(Root.getLoopsInPreorder(), isMustProgress);
}

/// What \p Phi chooses among, through the other phis of \p Root.
SmallVector<Value *> findChoices(PHINode &Phi, const Loop &Root) {
  SmallSetVector<Value *, 8> Web;
  Web.insert(&Phi);
  SmallVector<Value *> Choices;
  for (size_t Next = 0; Next < Web.size(); ++Next) {
    if (Web.size() > MaxWebSize)
      return {};
    if (auto *Inner = dyn_cast<PHINode>(Web[Next]); Inner && Root.contains(Inner))
      Web.insert_range(Inner->incoming_values());
    else
      Choices.push_back(Web[Next]);
  }
  return Choices;
}

/// The value from before \p Root that LLVM merges with \p Loads and with nothing else, or null.
Value *findFirstValue(ArrayRef<LoadInst *> Loads, const Loop &Root) {
  for (PHINode &Phi : Root.getHeader()->phis()) {
    SmallVector<Value *> Choices = findChoices(Phi, Root);
    Value *First = Phi.getIncomingValueForBlock(Root.getLoopPreheader());
    if (isa<LoadInst>(First) && Choices.size() > 1 &&
        all_of(Choices, [&](Value *V) { return V == First || is_contained(Loads, V); }))
      return First;
  }
  return nullptr;
}

} // namespace

Reloads::~Reloads() {
  for (LoadInst *Load : Added)
    if (Load->use_empty())
      Load->eraseFromParent();
}

/// A load before \p Outer of the place that \p Loads read, or null if that might fault.
Value *Reloads::preload(ArrayRef<LoadInst *> Loads, const Loop &Outer) {
  Instruction *Entry = Outer.getLoopPreheader()->getTerminator();
  const auto *Safe = find_if(Loads, [&](const LoadInst *Load) {
    return isSafeToSpeculativelyExecute(Load, Entry, nullptr, &DT) || isSureToRun(*Load, Outer, DT);
  });
  if (Safe == Loads.end() || !DT.dominates((*Safe)->getPointerOperand(), Entry))
    return nullptr;
  auto *Early = Added.emplace_back(cast<LoadInst>((*Safe)->clone()));
  Early->dropUBImplyingAttrsAndMetadata();
  Early->insertBefore(Entry->getIterator());
  return Early;
}

void Reloads::addStandIns(const Loop &Root, const Loop &Outer, ValueToSCEVMapTy &StandIns) {
  SmallPtrSet<const Value *, 16> Reloaded;
  for (const auto &[Place, Loads] : findReloads(Root)) {
    Reloaded.insert_range(Loads);
    Value *Early = findFirstValue(Loads, Root);
    Early = Early ? Early : preload(Loads, Outer);
    if (Early)
      for (const LoadInst *Load : Loads)
        StandIns.try_emplace(Load, SE.getSCEV(Early));
  }
  if (Reloaded.empty())
    return;

  // Where only some paths store, LLVM reloads on those, and merges that with the earlier value.
  auto Varies = [&](Value *V) {
    return SCEVExprContains(SE.getSCEV(V), [&](const SCEV *Part) {
      if (const auto *Counter = dyn_cast<SCEVAddRecExpr>(Part))
        return Root.contains(Counter->getLoop());
      const auto *Leaf = dyn_cast<SCEVUnknown>(Part);
      return Leaf && !Root.isLoopInvariant(Leaf->getValue()) &&
             !Reloaded.contains(Leaf->getValue());
    });
  };
  auto IsOutside = [&](const Value *V) { return Root.isLoopInvariant(V); };
  for (BasicBlock *Block : Root.blocks())
    for (PHINode &Phi : Block->phis()) {
      if (!SE.isSCEVable(Phi.getType()) || !isa<SCEVUnknown>(SE.getSCEV(&Phi)))
        continue;
      SmallVector<Value *> Choices = findChoices(Phi, Root);
      if (all_of(Choices, IsOutside) || any_of(Choices, Varies) || count_if(Choices, IsOutside) > 1)
        continue;
      // A reload comes first, so that all uses of one place are one size.
      partition(Choices, std::not_fn(IsOutside));
      for (Value *Choice : Choices) {
        const SCEV *Settled = SCEVParameterRewriter::rewrite(SE.getSCEV(Choice), SE, StandIns);
        if (SE.isLoopInvariant(Settled, &Root))
          StandIns.try_emplace(&Phi, Settled);
      }
    }
}
