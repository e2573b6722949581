// A loop that tests at its end has a case of its own for a bound that its guard has ruled out, and
// a vector's length is a quotient of two addresses. So the loops of a rectangular nest count up to
// plain sizes. A triangular nest keeps its tests, which say how its loops depend on each other.
#include "plugin/polly/Trips.h"

#include "plugin/loops/Polynomial.h"
#include "plugin/polly/ShortRuns.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

using namespace llvm;
using namespace pollyufc;

namespace {

struct LoopLength {
  Loop *L;
  const SCEV *Last;
  /// Null if it changes within the nest.
  Value *Trips;
};

/// A loop whose length changes counts as long as the outermost one.
Value *countIterations(ArrayRef<LoopLength> Loops, IRBuilder<> &B) {
  DenseMap<const Loop *, LoopLengths> Around;
  SmallVector<LoopLengths> Nests;
  for (auto [L, Last, Trips] : Loops) {
    LoopLengths Own = Around.lookup(L->getParentLoop());
    Own.push_back(Trips ? Trips : Loops.front().Trips);
    Nests.push_back(Around[L] = Own);
  }
  return emitIterations(Nests, B);
}

void countTo(Loop &L, Value *Trips) {
  auto *Branch = cast<BranchInst>(L.getExitingBlock()->getTerminator());
  Value *Next = addCounter(L)->getIncomingValue(1);
  Branch->setCondition(IRBuilder<>(Branch).CreateICmp(
      L.contains(Branch->getSuccessor(0)) ? CmpInst::ICMP_NE : CmpInst::ICMP_EQ, Next, Trips));
}

Value *hide(Value *V, IRBuilder<> &B, Premises &Assumed) {
  Value *Size = B.CreateFreeze(V);
  Assumed.Meanings[Size] = V;
  return Size;
}

/// Lengths that seem to differ by a constant share one size.
void countToSizes(ArrayRef<LoopLength> Loops, ScalarEvolution &SE, IRBuilder<> &B,
                  Premises &Assumed) {
  Algebra Math(SE);
  std::map<Polynomial, std::pair<Value *, int64_t>> Sizes;
  for (auto [L, Last, Trips] : Loops) {
    if (isa<Constant>(Trips)) {
      countTo(*L, Trips);
      continue;
    }
    Polynomial Variable = Math.convert(Last);
    int64_t Fixed = Variable[Monomial()];
    Variable.erase(Monomial());
    auto &[Size, FirstFixed] = Sizes[Variable];
    if (!Size) {
      Size = hide(Trips, B, Assumed);
      FirstFixed = Fixed;
    }
    Value *Shared = B.CreateAdd(Size, B.getInt64(Fixed - FirstFixed));
    Assumed.Tests.push_back(B.CreateFreeze(B.CreateICmpEQ(Shared, Trips)));
    countTo(*L, Shared);
  }
}

} // namespace

bool pollyufc::countTrips(Loop &Root, Instruction *At, bool IsShared, FunctionAnalysisManager &FAM,
                          Premises &Assumed) {
  auto &SE = FAM.getResult<ScalarEvolutionAnalysis>(*At->getFunction());
  SCEVExpander Expander(SE, "pollyufc", false);
  IRBuilder<> B(At);
  SmallVector<LoopLength> Loops;
  for (Loop *L : Root.getLoopsInPreorder()) {
    const SCEV *Last = SE.getBackedgeTakenCount(L);
    Value *Trips = nullptr;
    if (!isa<SCEVCouldNotCompute>(Last) && SE.isLoopInvariant(Last, &Root) &&
        SE.getTypeSizeInBits(Last->getType()) <= 64 && Expander.isSafeToExpandAt(Last, At))
      Trips = Expander.expandCodeFor(SE.getTripCountFromExitCount(Last, B.getInt64Ty(), L),
                                     B.getInt64Ty(), At);
    Loops.push_back({L, Last, Trips});
  }
  Value *Outermost = Loops.front().Trips;
  if (!Outermost)
    return false;
  Assumed.Iterations = countIterations(Loops, B);
  Assumed.Pitch = B.Insert(new FreezeInst(PoisonValue::get(B.getInt64Ty())));
  Assumed.Meanings[Assumed.Pitch] = Loops.back().Trips ? Loops.back().Trips : Outermost;
  if (IsShared) {
    Assumed.ChunkLength = hide(Outermost, B, Assumed);
    countTo(Root, Assumed.ChunkLength);
  }
  Assumed.IsRectangular = all_of(Loops, [](const LoopLength &Own) { return Own.Trips; });
  if (Assumed.IsRectangular)
    countToSizes(ArrayRef(Loops).drop_front(IsShared), SE, B, Assumed);
  return true;
}

PHINode *pollyufc::addCounter(Loop &L) {
  IRBuilder<> B(L.getHeader(), L.getHeader()->begin());
  PHINode *Counter = B.CreatePHI(B.getInt64Ty(), 2);
  B.SetInsertPoint(L.getHeader()->getFirstInsertionPt());
  Counter->addIncoming(B.getInt64(0), L.getLoopPreheader());
  Counter->addIncoming(B.CreateNSWAdd(Counter, B.getInt64(1)), L.getLoopLatch());
  return Counter;
}
