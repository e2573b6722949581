#include "plugin/polly/Collapse.h"

#include "plugin/polly/Cloning.h"
#include "plugin/polly/Trips.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

using namespace llvm;
using namespace pollyufc;

namespace {

bool isQuotient(const Instruction &I) {
  return is_contained({Instruction::SDiv, Instruction::UDiv}, I.getOpcode());
}

bool isRemainderOf(Instruction &Quotient, Value *V) {
  using namespace PatternMatch;
  auto Dividend = m_Specific(Quotient.getOperand(0)), Divisor = m_Specific(Quotient.getOperand(1));
  return isQuotient(Quotient) &&
         (match(V, m_IRem(Dividend, Divisor)) ||
          match(V, m_Sub(Dividend, m_c_Mul(m_Specific(&Quotient), Divisor))));
}

/// The loop's position is the value that it divides. It is not negative where rows are formed.
class Uncollapser {
public:
  Uncollapser(Loop &L, ScalarEvolution &SE)
      : L(L), SE(SE), Expander(SE, "pollyufc", false), B(L.getLoopPreheader()->getTerminator()) {}

  bool match() {
    for (BasicBlock *Block : L.blocks())
      for (Instruction &I : *Block)
        if (I.isIntDivRem() && I.getType()->isIntegerTy() && L.isLoopInvariant(I.getOperand(1)) &&
            findCounter(I.getOperand(0)))
          Divisions.push_back(&I);
    auto IsAlike = [&](Instruction *I) {
      return SE.getSCEV(I->getOperand(0)) == Position &&
             I->getOperand(1) == Divisions.front()->getOperand(1);
    };
    Position = Divisions.empty() ? nullptr : findCounter(Divisions.front()->getOperand(0));
    Last = SE.getBackedgeTakenCount(&L);
    findSubdivisions();
    return Position && Position->getStepRecurrence(SE)->isOne() && all_of(Divisions, IsAlike) &&
           L.getExitingBlock() == L.getLoopLatch() && !isa<SCEVCouldNotCompute>(Last) &&
           SE.getTypeSizeInBits(Last->getType()) <= 64 && isKnown(Last);
  }

  Uncollapsed run() {
    Function &F = *L.getHeader()->getParent();
    Value *Start = widen(expand(Position->getStart()), /*IsSigned=*/true);
    Value *Trips = B.CreateAdd(widen(expand(Last), /*IsSigned=*/false), B.getInt64(1));
    Shape Row = emitShape();
    Value *Width = Row.Width;
    Value *Most = B.getInt64(maxIntN(SE.getTypeSizeInBits(Position->getType())));
    Value *IsPlain = B.CreateFreeze(B.CreateAnd(
        {B.CreateIsNotNeg(Start), Row.IsValid, B.CreateICmpULE(Trips, B.CreateSub(Most, Start))}));
    Value *Divisor = emitDivisor(Width);
    Value *Top = B.CreateUDiv(B.CreateAdd(Start, B.CreateSub(Divisor, B.getInt64(1))), Divisor);
    Value *Rows = B.CreateSub(B.CreateUDiv(B.CreateAdd(Start, Trips), Divisor), Top);
    Value *HasRows = B.CreateLogicalAnd(IsPlain, B.CreateICmpSGT(Rows, B.getInt64(0)));
    Value *Before = B.CreateSub(B.CreateMul(Top, Width), Start);
    Value *Done =
        B.CreateSelect(HasRows, B.CreateAdd(Before, B.CreateMul(Rows, Width)), B.getInt64(0));
    Value *RunsHead = B.CreateLogicalAnd(HasRows, B.CreateIsNotNull(Before));
    Value *After = B.CreateSub(Trips, Done), *Resumed = B.CreateAdd(Start, Done);
    Value *RunsTail = B.CreateIsNotNull(After);

    makeRepeatable(Start);
    Part Head = addPart(RunsHead), Middle = addPart(HasRows), Tail = addPart(RunsTail);
    fill(Head, Start, Before);
    fill(Tail, Resumed, After);
    BasicBlock *Outer = addRows(Middle, Top, Rows, Row);
    DeleteDeadBlocks(Blocks);
    DominatorTree DT(F);
    PromoteMemToReg(Slots, DT);
    return {Outer, Head.Header, Tail.Header};
  }

private:
  /// A copy of the loop, with a block before it and one after.
  struct Part {
    BasicBlock *Entry, *Header, *Exit;
    Instruction *First, *Count, *Counter;
    SmallVector<Instruction *> Divisions, Subdivisions;
  };

  /// A row has Width positions: Lines times Columns, or Columns if Lines is null.
  struct Shape {
    Value *Width, *Lines, *Columns, *IsValid;
  };

  /// For a third loop, clang divides the remainder again, and flang the quotient.
  void findSubdivisions() {
    auto IsPart = [&](Value *V) {
      return any_of(Divisions, [&](Instruction *I) { return V == I || isRemainderOf(*I, V); });
    };
    for (BasicBlock *Block : L.blocks())
      for (Instruction &I : *Block)
        if (I.isIntDivRem() && L.isLoopInvariant(I.getOperand(1)) && IsPart(I.getOperand(0)))
          Subdivisions.push_back(&I);
    auto IsAlike = [&](Instruction *I) {
      return equal(I->operand_values(), Subdivisions.front()->operand_values());
    };
    auto HasRemainder = [&](Instruction *I) {
      return any_of(I->getOperand(0)->users(), [&](User *U) { return isRemainderOf(*I, U); });
    };
    if (!all_of(Subdivisions, IsAlike) || none_of(Subdivisions, HasRemainder))
      Subdivisions.clear();
  }

  bool dividesQuotient() const {
    return isQuotient(*cast<Instruction>(Subdivisions.front()->getOperand(0)));
  }

  Shape emitShape() {
    Value *First = widen(Divisions.front()->getOperand(1), /*IsSigned=*/true);
    if (Subdivisions.empty())
      return {First, nullptr, First, B.CreateICmpSGT(First, B.getInt64(0))};
    Value *Second = widen(Subdivisions.front()->getOperand(1), /*IsSigned=*/true);
    auto IsLength = [&](Value *V) {
      return B.CreateICmpULT(B.CreateSub(V, B.getInt64(1)), B.getInt64(INT32_MAX));
    };
    Value *AreLengths = B.CreateAnd(IsLength(First), IsLength(Second));
    if (dividesQuotient())
      return {B.CreateMul(First, Second), Second, First, AreLengths};
    Value *Lines = B.CreateUDiv(First, emitDivisor(Second));
    return {First, Lines, Second,
            B.CreateAnd(AreLengths, B.CreateICmpEQ(B.CreateMul(Lines, Second), First))};
  }

  Value *emitDivisor(Value *V) {
    return B.CreateBinaryIntrinsic(Intrinsic::umax, B.CreateFreeze(V), B.getInt64(1));
  }

  bool isKnown(const SCEV *S) { return Expander.isSafeToExpandAt(S, &*B.GetInsertPoint()); }

  const SCEVAddRecExpr *findCounter(Value *V) {
    const auto *Counter =
        V->getType()->isIntegerTy() ? dyn_cast<SCEVAddRecExpr>(SE.getSCEV(V)) : nullptr;
    return Counter && Counter->getLoop() == &L && Counter->isAffine() &&
                   V->getType()->getIntegerBitWidth() <= 64 && isKnown(Counter->getStart()) &&
                   isKnown(Counter->getOperand(1))
               ? Counter
               : nullptr;
  }

  Value *expand(const SCEV *S) {
    return Expander.expandCodeFor(S, S->getType(), B.GetInsertPoint());
  }

  Value *widen(Value *V, bool IsSigned) { return B.CreateIntCast(V, B.getInt64Ty(), IsSigned); }

  /// Afterwards the loop runs Count iterations from the position First, and keeps its other
  /// variables in memory.
  void makeRepeatable(Value *Start) {
    struct Rebuilt {
      PHINode *Phi;
      Value *Start, *Step;
    };
    SmallVector<Rebuilt> Counters;
    SmallVector<PHINode *> Others(make_pointer_range(L.getExitBlock()->phis()));
    for (PHINode &Phi : L.getHeader()->phis())
      if (const SCEVAddRecExpr *Own = findCounter(&Phi))
        Counters.push_back({&Phi, expand(Own->getStart()), expand(Own->getOperand(1))});
      else
        Others.push_back(&Phi);
    Expander.clear();
    Counter = addCounter(L);
    auto *Branch = cast<BranchInst>(L.getLoopLatch()->getTerminator());
    BasicBlock *Old = L.getLoopPreheader();
    Exit = L.getExitBlock();
    for (PHINode *Phi : Others)
      if (AllocaInst *Slot = DemotePHIToStack(Phi))
        Slots.push_back(Slot);
    Entry = SplitEdge(Old, L.getHeader());
    Fork = Entry->getSinglePredecessor()->getTerminator();
    End = Exit;
    Exit = BasicBlock::Create(B.getContext(), "", Entry->getParent(), End);
    BranchInst::Create(End, Exit);

    B.SetInsertPoint(Entry->getTerminator());
    First = cast<Instruction>(B.CreateFreeze(Start));
    Count = cast<Instruction>(B.CreateFreeze(Start));
    B.SetInsertPoint(L.getHeader()->getFirstInsertionPt());
    Value *Steps = B.CreateSub(B.CreateAdd(First, Counter), Start);
    for (auto [Phi, From, Step] : Counters) {
      Phi->replaceAllUsesWith(
          B.CreateAdd(From, B.CreateMul(B.CreateTrunc(Steps, Phi->getType()), Step)));
      Phi->eraseFromParent();
    }
    B.SetInsertPoint(Branch);
    Branch->setCondition(B.CreateICmpNE(Counter->getIncomingValue(1), Count));
    Branch->setSuccessor(0, L.getHeader());
    Branch->setSuccessor(1, Exit);
    Blocks.push_back(Entry);
    append_range(Blocks, L.blocks());
    Blocks.push_back(Exit);
    Fork->setSuccessor(0, End);
  }

  Part addPart(Value *Runs) {
    ValueToValueMapTy Map;
    SmallVector<BasicBlock *> Copies = cloneBlocks(Blocks, Map);
    auto CopyOf = [&](Instruction *I) { return cast<Instruction>(Map[I]); };
    BasicBlock *Next = BasicBlock::Create(B.getContext(), "", End->getParent(), Entry);
    Copies.back()->getTerminator()->setSuccessor(0, Next);
    ReplaceInstWithInst(Fork, BranchInst::Create(Copies.front(), Next, Runs));
    Fork = BranchInst::Create(End, Next);
    return {Copies.front(),
            CopyOf(Counter)->getParent(),
            Copies.back(),
            CopyOf(First),
            CopyOf(Count),
            CopyOf(Counter),
            map_to_vector(Divisions, CopyOf),
            map_to_vector(Subdivisions, CopyOf)};
  }

  static void fill(const Part &Own, Value *First, Value *Count) {
    for (auto [Blank, Given] : {std::pair(Own.First, First), std::pair(Own.Count, Count)}) {
      Blank->replaceAllUsesWith(Given);
      Blank->eraseFromParent();
    }
  }

  /// Puts a new loop around a part, with the properties of the old one. Returns its counter.
  PHINode *repeat(const Part &Own, Value *Trips) {
    BasicBlock *Header = Own.Entry->splitBasicBlockBefore(Own.Entry->begin());
    BasicBlock *Latch = Own.Exit->splitBasicBlock(Own.Exit->getTerminator());
    B.SetInsertPoint(Header, Header->begin());
    PHINode *Index = B.CreatePHI(B.getInt64Ty(), 2);
    Instruction *Leave = Latch->getTerminator();
    B.SetInsertPoint(Leave);
    Value *Next = B.CreateNSWAdd(Index, B.getInt64(1));
    Index->addIncoming(B.getInt64(0), Header->getSinglePredecessor());
    Index->addIncoming(Next, Latch);
    B.CreateCondBr(B.CreateICmpNE(Next, Trips), Header, Leave->getSuccessor(0))
        ->copyMetadata(*Own.Exit->getSinglePredecessor()->getTerminator(), LLVMContext::MD_loop);
    Leave->eraseFromParent();
    return Index;
  }

  void replace(ArrayRef<Instruction *> Own, Value *Quotient, Value *Remainder) {
    for (Instruction *Division : Own) {
      B.SetInsertPoint(Division);
      Division->replaceAllUsesWith(
          B.CreateTrunc(isQuotient(*Division) ? Quotient : Remainder, Division->getType()));
      Division->eraseFromParent();
    }
  }

  /// Returns the header of the outermost loop.
  BasicBlock *addRows(const Part &Own, Value *Top, Value *Rows, const Shape &Sizes) {
    PHINode *Index = repeat(Own, Rows);
    Value *Line = Sizes.Lines ? repeat(Own, Sizes.Lines) : nullptr;
    B.SetInsertPoint(Own.Entry, Own.Entry->begin());
    Value *Row = B.CreateAdd(Top, Index), *First = B.CreateMul(Row, Sizes.Width);
    Value *Quotient = Row, *Remainder = Own.Counter;
    if (Line) {
      Value *Passed = B.CreateMul(Line, Sizes.Columns);
      First = B.CreateAdd(First, Passed);
      B.SetInsertPoint(Own.Header->getFirstInsertionPt());
      if (dividesQuotient()) {
        Quotient = B.CreateAdd(B.CreateMul(Row, Sizes.Lines), Line);
        replace(Own.Subdivisions, Row, Line);
      } else {
        Remainder = B.CreateAdd(Passed, Own.Counter);
        replace(Own.Subdivisions, Line, Own.Counter);
      }
    }
    fill(Own, First, Sizes.Columns);
    replace(Own.Divisions, Quotient, Remainder);
    return Index->getParent();
  }

  Loop &L;
  ScalarEvolution &SE;
  SCEVExpander Expander;
  IRBuilder<> B;
  SmallVector<Instruction *> Divisions, Subdivisions;
  const SCEVAddRecExpr *Position = nullptr;
  const SCEV *Last = nullptr;
  /// The pattern for the parts.
  SmallVector<BasicBlock *> Blocks;
  BasicBlock *Entry = nullptr, *Exit = nullptr;
  Instruction *First = nullptr, *Count = nullptr;
  PHINode *Counter = nullptr;
  /// The branch after the last part so far, and the block after all.
  Instruction *Fork = nullptr;
  BasicBlock *End = nullptr;
  SmallVector<AllocaInst *> Slots;
};

} // namespace

std::optional<Uncollapsed> pollyufc::uncollapse(Loop &L, FunctionAnalysisManager &FAM) {
  Uncollapser Work(L, FAM.getResult<ScalarEvolutionAnalysis>(*L.getHeader()->getParent()));
  return Work.match() ? std::optional(Work.run()) : std::nullopt;
}
