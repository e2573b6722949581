#include "plugin/polly/Strides.h"

#include "plugin/polly/Invariants.h"
#include "plugin/polly/SampleRun.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/SmallSet.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Instructions.h"

#include <cmath>

using namespace llvm;
using namespace pollyufc;

namespace {

/// A row of this many elements fits in L2.
constexpr int64_t MaxRowTrips = 8192;

/// The tuner leaves a nest with fewer iterations alone.
constexpr double MinInstances = 2048;

/// The share of an innermost loop's traffic that another order must be able to save.
constexpr double MinSavedShare = 0.25;

/// What an access costs whose every element is in another line, against one in the same line.
constexpr double MaxElementsInLine = 8;

/// A loop with more accesses has enough to do while it waits for a recurrence.
constexpr size_t MaxWaitingAccesses = 16;

/// Two loops sweep the same elements if one moves at most this many steps of the other.
constexpr double MaxOverlapSteps = 4;

/// A phi that only keeps an element for the next iteration is none.
bool isRecurrence(PHINode &Phi, const Loop &L) {
  return Phi.getType()->isFPOrFPVectorTy() && any_of(Phi.incoming_values(), [&](Value *In) {
           return dependsOn(In, L, [&](Instruction &I) { return &I == &Phi; });
         });
}

class StrideReader {
public:
  StrideReader(const LoopInfo &LI, SampleRun &Run, Invariants &Fixed)
      : LI(LI), Run(Run), Fixed(Fixed) {}

  /// Whether the statements that lie directly in \p Own could run faster.
  bool gains(const Loop &Own, const Loop &Root) {
    SmallVector<const Loop *> Around; // From the inside.
    double Instances = 1;
    for (const Loop *L = &Own; L != Root.getParentLoop(); L = L->getParentLoop()) {
      Around.push_back(L);
      Instances *= Run.tripsOf(*L) + 1;
    }
    if (Around.size() < 2 || Instances < MinInstances || goesThroughScratchRow(Own))
      return false;
    SmallSetVector<Instruction *, 16> Accesses;
    for (BasicBlock *Block : Own.blocks())
      for (Instruction &I : *Block)
        if (LI.getLoopFor(Block) == &Own && isElement(I, Fixed))
          Accesses.insert(&I);
    return savesTraffic(Accesses.getArrayRef(), Around) ||
           (!isShort(Own) && Accesses.size() <= MaxWaitingAccesses &&
            hasIndependentChains(Accesses.getArrayRef(), Own));
  }

private:
  bool isShort(const Loop &L) { return Run.tripsOf(L) <= ShortTrips; }

  /// Whether each iteration of the parent of \p Own takes other data through the same row, which it
  /// fills anew. Then its iterations can neither be interleaved nor share anything.
  bool goesThroughScratchRow(const Loop &Own) {
    const Loop &Outer = *Own.getParentLoop();
    SmallSet<int64_t, 8> Rows;
    bool TakesOtherData = false;
    for (BasicBlock *Block : Own.blocks())
      for (Instruction &I :
           make_filter_range(*Block, [&](Instruction &I) { return isElement(I, Fixed); }))
        if (Value *Address = getLoadStorePointerOperand(&I); Run.strideOf(Address, Own) == 0)
          continue;
        else if (Run.strideOf(Address, Outer) == 0)
          Rows.insert(Run.valueOf(getUnderlyingObject(Address)));
        else
          TakesOtherData = true;
    auto FillsRow = [&](Instruction &Store) {
      Value *Address = isa<StoreInst>(Store) ? getLoadStorePointerOperand(&Store) : nullptr;
      auto IsOldValue = [&](Instruction &I) {
        return isa<LoadInst>(I) && Run.valueOf(I.getOperand(0)) == Run.valueOf(Address);
      };
      return Address && Rows.contains(Run.valueOf(getUnderlyingObject(Address))) &&
             Run.strideOf(Address, Outer) == 0 &&
             !dependsOn(Store.getOperand(0), Outer, IsOldValue);
    };
    return Own.isInnermost() && TakesOtherData &&
           any_of(Outer.blocks(), [&](BasicBlock *Block) { return any_of(*Block, FillsRow); });
  }

  bool savesTraffic(ArrayRef<Instruction *> Accesses, ArrayRef<const Loop *> Around) {
    SmallSet<int64_t, 16> Seen;
    double All = 0, Saved = 0;
    auto IsStream = [&](Instruction *Store) {
      return all_of(Around, [&](const Loop *L) { return Run.strideOf(Store->getOperand(1), *L); });
    };
    auto Stores = make_filter_range(Accesses, IsaPred<StoreInst>);
    bool StoresStream = !Stores.empty() && all_of(Stores, IsStream);
    for (Instruction *Access : Accesses) {
      Value *Address = getLoadStorePointerOperand(Access);
      if (!Seen.insert(Run.valueOf(Address)).second)
        continue;
      SmallVector<double> Moves;
      for (const Loop *L : Around)
        Moves.push_back(std::abs(double(Run.strideOf(Address, *L))));
      double Bytes =
          Access->getDataLayout().getTypeStoreSize(getLoadStoreType(Access)).getKnownMinValue();
      double Cost = std::min(Moves.front() / Bytes, MaxElementsInLine);
      All += Cost;
      // A local row is in cache in any order, and so is one of coefficients beside a stream.
      bool IsRow = size_t(count(Moves, 0)) + 1 == Moves.size();
      bool IsCoefficients = StoresStream && isa<LoadInst>(Access) && Moves.front() == Bytes &&
                            Run.tripsOf(*Around.front()) <= MaxRowTrips;
      bool IsCached = IsRow && (IsCoefficients || isa<AllocaInst>(getUnderlyingObject(Address)));
      Saved += !IsCached && isReused(Moves, Around) ? Cost : 0;
    }
    return Saved > 0 && Saved >= MinSavedShare * All;
  }

  /// Whether an outer loop comes back to the lines that the loops in it have swept: it leaves the
  /// access where it is, moves it less than they do, or slides it along them.
  bool isReused(ArrayRef<double> Moves, ArrayRef<const Loop *> Around) {
    for (unsigned Outer = 1; Outer < Moves.size(); ++Outer) {
      SmallVector<double> Inner;
      for (unsigned Level : seq(Outer))
        if (Moves[Level] > 0 && Run.tripsOf(*Around[Level]) > 1 &&
            !(isShort(*Around[Level]) && Moves[Outer] == 0))
          Inner.push_back(Moves[Level]);
      if (Inner.empty() || isShort(*Around[Outer]))
        continue;
      sort(Inner, std::greater());
      double Rest = Moves[Outer];
      for (double Move : Inner)
        Rest = std::abs(Rest - Move * std::min(std::round(Rest / Move), MaxOverlapSteps));
      if (Rest == 0 || 2 * Moves[Outer] <= Inner.front())
        return true;
    }
    return false;
  }

  /// Whether each run of \p Own waits for a chain of floating-point operations that starts anew, so
  /// that several runs could go side by side.
  bool hasIndependentChains(ArrayRef<Instruction *> Accesses, const Loop &Own) {
    for (PHINode &Phi : Own.getHeader()->phis())
      if (isRecurrence(Phi, Own) && startsAnew(Phi, Own))
        return true;
    for (Instruction *Store : make_filter_range(Accesses, IsaPred<StoreInst>)) {
      Value *Written = getLoadStorePointerOperand(Store);
      int64_t Step = Run.strideOf(Written, Own);
      if (Step == 0 && (!Own.isInnermost() || Run.strideOf(Written, *Own.getParentLoop()) == 0))
        continue;
      for (Instruction *Load : make_filter_range(Accesses, IsaPred<LoadInst>))
        if (Load->getType()->isFPOrFPVectorTy() &&
            uint64_t(Run.valueOf(getLoadStorePointerOperand(Load))) + Step ==
                uint64_t(Run.valueOf(Written)))
          return true;
    }
    return false;
  }

  /// A sum over all of the nest has one chain, whose order must stay.
  bool startsAnew(PHINode &Phi, const Loop &Own) const {
    return none_of(Phi.incoming_values(), [&](Value *In) {
      const auto *Outer = dyn_cast<PHINode>(In);
      return Outer && Outer->getParent() == Own.getParentLoop()->getHeader();
    });
  }

  const LoopInfo &LI;
  SampleRun &Run;
  Invariants &Fixed;
};

} // namespace

bool pollyufc::dependsOn(Value *V, const Loop &L, function_ref<bool(Instruction &)> IsSource) {
  SmallSetVector<Value *, 16> Sources;
  Sources.insert(V);
  for (size_t Next = 0; Next < Sources.size(); ++Next)
    if (auto *I = dyn_cast<Instruction>(Sources[Next]); I && L.contains(I)) {
      if (IsSource(*I))
        return true;
      Sources.insert_range(I->operand_values());
    }
  return false;
}

bool pollyufc::isRowPointer(const Instruction &I) {
  return isa<LoadInst>(I) && I.getType()->isPointerTy();
}

bool pollyufc::isElement(Instruction &I, Invariants &Fixed) {
  return isa<LoadInst, StoreInst>(I) && !isRowPointer(I) && !Fixed.contains(&I);
}

bool pollyufc::promisesGain(const Loop &Root, const LoopInfo &LI, SampleRun &Run,
                            Invariants &Fixed) {
  StrideReader Strides(LI, Run, Fixed);
  return any_of(Root.getLoopsInPreorder(),
                [&](const Loop *Own) { return Strides.gains(*Own, Root); });
}
