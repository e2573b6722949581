#include "plugin/marks/Progress.h"

#include "plugin/emit/Calls.h"
#include "plugin/marks/LongWork.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

using namespace llvm;
using namespace pollyufc;

/// A counter that may pass its bound is stopped by a lower one only if it runs towards it.
static bool runsTowardsBound(CmpInst::Predicate Continues, int64_t Step) {
  return Continues == CmpInst::ICMP_NE ||
         (Step > 0 ? ICmpInst::isLT(Continues) : ICmpInst::isGT(Continues));
}

std::optional<Progress::ExitTest> Progress::findExitTest(Loop &L, ScalarEvolution &SE) {
  ICmpInst *Compare = L.getLatchCmpInst();
  if (!Compare || !L.isLoopExiting(L.getLoopLatch()))
    return std::nullopt;
  ExitTest Test{cast<BranchInst>(L.getLoopLatch()->getTerminator()),
                Compare->getPredicate(),
                Compare->getOperand(0),
                Compare->getOperand(1),
                nullptr,
                0};
  if (Test.Branch->getSuccessor(0) != L.getHeader())
    Test.Continues = CmpInst::getInversePredicate(Test.Continues);
  if (L.isLoopInvariant(Test.Counter)) {
    std::swap(Test.Counter, Test.Bound);
    Test.Continues = CmpInst::getSwappedPredicate(Test.Continues);
  }
  const auto *Series = dyn_cast<SCEVAddRecExpr>(SE.getSCEV(Test.Counter));
  if (!Series || Series->getLoop() != &L || !L.isLoopInvariant(Test.Bound) ||
      SE.getTypeSizeInBits(Series->getType()) > 64)
    return std::nullopt;
  const auto *Step = dyn_cast<SCEVConstant>(Series->getStepRecurrence(SE));
  if (!Step || Step->isZero() || Step->getAPInt().isMinSignedValue())
    return std::nullopt;
  Test.Step = Step->getAPInt().getSExtValue();
  SCEVExpander Expander(SE, "pollyufc", /*PreserveLCSSA=*/false);
  Instruction *Entry = L.getLoopPreheader()->getTerminator();
  if (!runsTowardsBound(Test.Continues, Test.Step) ||
      !Expander.isSafeToExpandAt(Series->getStart(), Entry))
    return std::nullopt;
  Test.First = Expander.expandCodeFor(Series->getStart(), Test.Counter->getType(), Entry);
  return Test;
}

static bool hasCalls(const Loop &L) {
  return any_of(L.blocks(), [](const BasicBlock *Block) {
    return any_of(*Block,
                  [](const Instruction &I) { return isa<CallBase>(I) && !isa<IntrinsicInst>(I); });
  });
}

/// Beside such a loop's tests and remainders, a count costs next to nothing. Strips would make the
/// code generator's work on each of its versions harder.
static bool holdsVectorLoop(const Loop &L) {
  return any_of(L,
                [](const Loop *Inner) { return isVectorized(*Inner) || holdsVectorLoop(*Inner); });
}

/// After a longjmp into the loop, the counts would be those of some other time.
std::optional<Progress> Progress::plan(Loop &L, ScalarEvolution &SE, bool VectorizesLater) {
  if (L.getHeader()->getParent()->callsFunctionThatReturnsTwice() || isVectorized(L) ||
      (L.isInnermost() && VectorizesLater && !hasCalls(L)))
    return std::nullopt;
  Progress Plan;
  Plan.Entry = L.getLoopPreheader()->getTerminator();
  if (!holdsVectorLoop(L))
    Plan.Counted = findExitTest(L, SE);
  if (!Plan.Counted && L.isInnermost() && (VectorizesLater || !hasCalls(L)))
    return std::nullopt;
  return Plan;
}

static MDNode *getUnlikely(const Value &V) {
  return MDBuilder(V.getContext()).createUnlikelyBranchWeights();
}

static PHINode *createPhi(Type *Kind, BasicBlock *Block) {
  return PHINode::Create(Kind, 2, "", Block->begin());
}

static Value *emitSum(IRBuilder<> &Builder, Value *Counter, Value *Offset) {
  return Counter->getType()->isPointerTy()
             ? Builder.CreatePtrAdd(Counter, Offset)
             : Builder.CreateAdd(Counter, Builder.CreateTrunc(Offset, Counter->getType()));
}

/// The counter at the strip's last test, or the bound if that comes first. The counter passes no
/// value on its way there at which the loop would have ended.
Value *Progress::emitLimit(const ExitTest &Test, Value *Counter, Value *Stride, Instruction *At) {
  IRBuilder<> Builder(At);
  Type *Int64 = Builder.getInt64Ty();
  auto Number = [&](Value *V) {
    return V->getType()->isPointerTy() ? Builder.CreatePtrToAddr(V) : V;
  };
  Value *From = Number(Counter), *To = Number(Test.Bound);
  if (Test.Step < 0)
    std::swap(From, To);
  Value *Distance = Builder.CreateZExt(Builder.CreateSub(To, From), Int64);
  Value *Room = Builder.CreateUDiv(Builder.CreateSub(Distance, Builder.getInt64(1)),
                                   Builder.getInt64(std::abs(Test.Step)));
  Value *Steps = Builder.CreateSub(Stride, Builder.getInt64(1));
  Value *Fits = Builder.CreateAnd(Builder.CreateICmp(Test.Continues, Counter, Test.Bound),
                                  Builder.CreateICmpULE(Steps, Room));
  Value *Offset = Builder.CreateMul(Steps, Builder.getInt64(Test.Step));
  return Builder.CreateSelect(Fits, emitSum(Builder, Counter, Offset), Test.Bound);
}

/// strip:  limit = stride ? min(counter + (stride - 1) * step, bound) : bound
///         do ... while (counter != limit)
/// check:  if (counter != bound) { stride = pollyufc_progress(site); goto strip; }
void Progress::emitStrips(const ExitTest &Test, Value *Site, Value *Stride) const {
  BasicBlock *Before = Entry->getParent(), *Header = Entry->getSuccessor(0);
  BasicBlock *Latch = Test.Branch->getParent();
  unsigned ExitIndex = Test.Branch->getSuccessor(0) == Header;
  BasicBlock *Exit = Test.Branch->getSuccessor(ExitIndex);
  BasicBlock *Strip = Before->splitBasicBlock(Entry, "pollyufc.strip");
  auto *Check = BasicBlock::Create(Exit->getContext(), "", Exit->getParent(), Exit);
  auto *Report = BasicBlock::Create(Exit->getContext(), "", Exit->getParent(), Exit);

  IRBuilder<> Builder(Check);
  Builder.SetCurrentDebugLocation(Test.Branch->getDebugLoc());
  Builder.CreateCondBr(Builder.CreateICmp(Test.Continues, Test.Counter, Test.Bound), Report, Exit,
                       getUnlikely(*Exit));
  Exit->replacePhiUsesWith(Latch, Check);
  Builder.SetInsertPoint(Report);
  Value *NextStride = emitProgress(Builder, Site);
  Value *NextCounter = emitSum(Builder, Test.Counter, Builder.getInt64(Test.Step));
  Builder.CreateBr(Strip);

  Builder.SetInsertPoint(Entry);
  auto Carry = [&](Value *First, Value *Later) {
    PHINode *Carried = createPhi(First->getType(), Strip);
    Carried->addIncoming(First, Before);
    Carried->addIncoming(Later, Report);
    return Carried;
  };
  for (PHINode &Own : Header->phis())
    Own.setIncomingValueForBlock(
        Strip, Carry(Own.getIncomingValueForBlock(Strip), Own.getIncomingValueForBlock(Latch)));
  Value *Counter = Carry(Test.First, NextCounter), *Length = Carry(Stride, NextStride);
  Instruction *Counts = SplitBlockAndInsertIfThen(Builder.CreateIsNotNull(Length), Entry,
                                                  /*Unreachable=*/false, getUnlikely(*Exit));
  PHINode *Limit = createPhi(Counter->getType(), Entry->getParent());
  Limit->addIncoming(Test.Bound, Strip);
  Limit->addIncoming(emitLimit(Test, Counter, Length, Counts), Counts->getParent());

  Builder.SetInsertPoint(Test.Branch);
  Test.Branch->setCondition(
      Builder.CreateICmp(ExitIndex ? Test.Continues : CmpInst::getInversePredicate(Test.Continues),
                         Test.Counter, Limit));
  Test.Branch->setSuccessor(ExitIndex, Check);
}

/// The header runs once more than the iterations that are done. A count from 0 never comes to 0.
void Progress::emitCountdown(Value *Site, Value *Stride) const {
  BasicBlock *Before = Entry->getParent(), *Header = Entry->getSuccessor(0);
  IRBuilder<> Builder(Entry);
  Type *Int64 = Builder.getInt64Ty();
  Value *First =
      Builder.CreateAdd(Stride, Builder.CreateZExt(Builder.CreateIsNotNull(Stride), Int64));
  Instruction *Body = &*Header->getFirstInsertionPt();
  Builder.SetInsertPoint(Body);
  PHINode *Left = createPhi(Int64, Header);
  Value *Fewer = Builder.CreateSub(Left, Builder.getInt64(1));
  Instruction *Report = SplitBlockAndInsertIfThen(Builder.CreateIsNull(Fewer), Body,
                                                  /*Unreachable=*/false, getUnlikely(*Header));
  PHINode *Next = createPhi(Int64, Body->getParent());
  Builder.SetInsertPoint(Report);
  Next->addIncoming(Fewer, Header);
  Next->addIncoming(emitProgress(Builder, Site), Report->getParent());
  for (BasicBlock *From : predecessors(Header))
    Left->addIncoming(From == Before ? First : Next, From);
}

void Progress::emit(Value *Site, Value *Stride) const {
  Counted ? emitStrips(*Counted, Site, Stride) : emitCountdown(Site, Stride);
}
