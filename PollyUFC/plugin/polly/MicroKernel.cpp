// The loop over the columns is left with its first iteration. Within it, the sum's loop is replaced
// by several with vector operations and their sums in registers: for full rows, and for each number
// of vectors that a shorter row has. There the last vector overlaps the one before it, or has a
// mask if it is alone.
#include "plugin/polly/MicroKernel.h"

#include "plugin/polly/InPlace.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

using namespace llvm;
using namespace pollyufc;

namespace {

constexpr unsigned LineBytes = 64;

/// A panel comes from L2, and is fetched this many terms ahead.
constexpr unsigned PrefetchedTerms = 8;

struct Kernel {
  unsigned Lanes, Vectors;
  SmallVector<BasicBlock *> Blocks; ///< Of the sum's loop, in their order.
  BasicBlock *Preheader, *Exit;
  BranchInst *ColumnLatch;
  BasicBlock *ColumnExit;
  Value *LastColumn;
  SmallSetVector<Value *, 2> IsPacked; ///< For the factors that may be read in place.
  SmallPtrSet<Value *, 32> Wide;       ///< What differs between the columns, but for addresses.
  SmallVector<StoreInst *> Results;    ///< One for each row.
  DenseMap<Value *, const void *> Addresses; ///< Equal for wide accesses to the same place.
  DenseMap<Value *, unsigned> RowOf;         ///< For their loads and stores.
};

bool hasVectorForm(const Instruction &I) {
  if (!VectorType::isValidElementType(I.getType()))
    return false;
  if (const auto *Call = dyn_cast<IntrinsicInst>(&I))
    return isTriviallyVectorizable(Call->getIntrinsicID()) &&
           all_of(Call->args(), [&](const Value *V) { return V->getType() == I.getType(); });
  return isa<BinaryOperator, UnaryOperator, CastInst, CmpInst, SelectInst, FreezeInst>(I) &&
         !I.isIntDivRem();
}

class Planner {
public:
  Planner(Loop &Columns, ScalarEvolution &SE, const pollyufc_loop_facts &Facts)
      : Columns(Columns), Sum(*Columns.getSubLoops().front()), SE(SE), Facts(Facts) {}

  std::optional<Kernel> run() {
    K.Lanes = Facts.lanes;
    K.Vectors = Facts.vectors;
    const SCEV *Last = SE.getBackedgeTakenCount(&Columns);
    if (isa<SCEVCouldNotCompute>(Last) || !findBlocks() || !followColumn() || !findWideValues() ||
        !findResults())
      return std::nullopt;
    K.LastColumn = SCEVExpander(SE, "columns")
                       .expandCodeFor(Last, nullptr, Columns.getLoopPreheader()->getTerminator());
    return K;
  }

private:
  bool findBlocks() {
    K.Preheader = Sum.getLoopPreheader();
    K.Exit = Sum.getExitBlock();
    K.ColumnExit = Columns.getExitBlock();
    for (BasicBlock *Block = Sum.getHeader(); Block; Block = Block->getSingleSuccessor())
      K.Blocks.push_back(Block);
    if (!K.Preheader || !K.Exit || !K.ColumnExit || !Columns.getLoopPreheader() ||
        K.Blocks.size() != Sum.getNumBlocks() || !Sum.isLoopLatch(K.Blocks.back()) ||
        Columns.getExitingBlock() != Columns.getLoopLatch() || !K.Exit->phis().empty())
      return false;
    K.ColumnLatch = cast<BranchInst>(Columns.getLoopLatch()->getTerminator());
    return true;
  }

  /// The column may decide nothing but addresses and the end of its own loop.
  bool followColumn() {
    for (PHINode &Counter : Columns.getHeader()->phis())
      ByColumn.insert(&Counter);
    for (size_t Next = 0; Next < ByColumn.size(); ++Next)
      for (User *U : ByColumn[Next]->users()) {
        auto *I = cast<Instruction>(U);
        if (isa<LoadInst, StoreInst>(I)
                ? !Sum.contains(I)
                : !Columns.contains(I) || (I->isTerminator() && I != K.ColumnLatch))
          return false;
        if (!isa<LoadInst, StoreInst>(I))
          ByColumn.insert(I);
      }
    return all_of(Columns.blocks(), [&](BasicBlock *Block) {
      return Sum.contains(Block) ||
             none_of(*Block, [](Instruction &I) { return I.mayHaveSideEffects(); });
    });
  }

  const SCEV *addressOf(Instruction &I) const { return SE.getSCEV(getLoadStorePointerOperand(&I)); }

  bool isAlongRow(Instruction &Access) const {
    const auto *Address = dyn_cast<SCEVAddRecExpr>(addressOf(Access));
    if (Address && Address->getLoop() == &Sum &&
        SE.isLoopInvariant(Address->getStepRecurrence(SE), &Columns))
      Address = dyn_cast<SCEVAddRecExpr>(Address->getStart());
    Type *Element = getLoadStoreType(&Access);
    const DataLayout &Layout = Access.getDataLayout();
    const auto *Step = Address && Address->getLoop() == &Columns
                           ? dyn_cast<SCEVConstant>(Address->getStepRecurrence(SE))
                           : nullptr;
    return Step && (Element->isIntegerTy() || Element->isFloatingPointTy()) &&
           Layout.getTypeSizeInBits(Element) == Layout.getTypeAllocSizeInBits(Element) &&
           Step->getAPInt() == Layout.getTypeAllocSize(Element);
  }

  bool findWideValues() {
    for (BasicBlock *Block : K.Blocks)
      for (Instruction &I : *Block) {
        Value *Address = getLoadStorePointerOperand(&I);
        bool TakesWide = any_of(I.operands(), [&](Value *V) { return K.Wide.contains(V); });
        if (any_of(I.users(), [&](User *U) { return !Sum.contains(cast<Instruction>(U)); }))
          return false;
        if (isa<StoreInst>(I) || (Address && ByColumn.contains(Address))) {
          if (!isAlongRow(I) || (I.getOperand(0) != Address && ByColumn.contains(I.getOperand(0))))
            return false;
          K.Wide.insert(&I);
          K.Addresses[&I] = addressOf(I);
        } else if (I.mayHaveSideEffects() ||
                   (TakesWide && (!hasVectorForm(I) || ByColumn.contains(&I)))) {
          return false;
        } else if (TakesWide) {
          K.Wide.insert(&I);
          if (I.hasMetadata(InPlaceKind))
            K.IsPacked.insert(cast<SelectInst>(I).getCondition());
        }
      }
    return none_of(Sum.getHeader()->phis(), [&](PHINode &Phi) {
      return K.Wide.contains(Phi.getIncomingValueForBlock(K.Blocks.back()));
    });
  }

  /// Scalar evolution might miss that two accesses share an address, so it has to find exactly the
  /// numbers that the tuner did.
  bool findResults() {
    DenseMap<const SCEV *, unsigned> Rows;
    for (BasicBlock *Block : K.Blocks)
      for (Instruction &I : make_filter_range(*Block, IsaPred<StoreInst>)) {
        bool Changed = false;
        if (!Rows.try_emplace(addressOf(I), K.Results.size()).second ||
            !Sum.makeLoopInvariant(getLoadStorePointerOperand(&I), Changed, nullptr, nullptr, &SE))
          return false;
        K.Results.push_back(cast<StoreInst>(&I));
      }
    for (BasicBlock *Block : K.Blocks)
      for (Instruction &I : make_filter_range(*Block, IsaPred<LoadInst, StoreInst>))
        if (auto Row = Rows.find(addressOf(I));
            Row != Rows.end() && getLoadStoreType(&I) == getLoadStoreType(K.Results[Row->second]))
          K.RowOf[&I] = Row->second;
    return K.Results.size() == Facts.stored_addresses &&
           K.RowOf.size() == Facts.stored_addresses + Facts.reloads;
  }

  Loop &Columns, &Sum;
  ScalarEvolution &SE;
  const pollyufc_loop_facts &Facts;
  SetVector<Value *> ByColumn;
  Kernel K;
};

struct Version {
  unsigned Vectors;
  bool IsShort;
  bool ReadsInPlace;
};

/// Emits one of the loops.
class Emitter {
public:
  Emitter(const Kernel &K, Version Own) : K(K), B(K.Exit->getContext()), Own(Own) {}

  BasicBlock *run() {
    BasicBlock *Before = addBlock(), *Body = addBlock(), *After = addBlock();
    auto *Latch = cast<BranchInst>(K.Blocks.back()->getTerminator());
    B.SetCurrentDebugLocation(K.Results.front()->getDebugLoc());
    B.SetInsertPoint(Before);
    if (Own.IsShort)
      fitShortRow();
    loadSums();
    B.CreateBr(Body);

    B.SetInsertPoint(Body);
    SmallVector<PHINode *> Carried;
    for (Value *&Sum : Sums) {
      Carried.push_back(B.CreatePHI(Sum->getType(), 2));
      Carried.back()->addIncoming(std::exchange(Sum, Carried.back()), Before);
    }
    for (BasicBlock *Block : K.Blocks)
      for (Instruction &I : drop_end(*Block))
        K.Wide.contains(&I) ? widen(I) : copy(I);
    for (auto [Phi, Sum] : zip(Carried, Sums))
      Phi->addIncoming(Sum, Body);
    for (PHINode &Old : K.Blocks.front()->phis())
      for (unsigned Place : seq(2U)) {
        auto *New = cast<PHINode>(Copies[&Old]);
        New->setIncomingValue(Place, scalar(Old.getIncomingValue(Place)));
        New->setIncomingBlock(Place, Old.getIncomingBlock(Place) == K.Preheader ? Before : Body);
      }
    bool Repeats = Latch->getSuccessor(0) != K.Exit;
    B.CreateCondBr(scalar(Latch->getCondition()), Repeats ? Body : After, Repeats ? After : Body)
        ->setMetadata(LLVMContext::MD_loop, describeLoop(Latch->getMetadata(LLVMContext::MD_loop)));

    B.SetInsertPoint(After);
    for (auto [Number, Sum] : enumerate(Sums))
      store(*K.Results[Number / Own.Vectors], Number % Own.Vectors, Sum);
    B.CreateBr(K.Exit);
    return Before;
  }

private:
  BasicBlock *addBlock() {
    return BasicBlock::Create(B.getContext(), "", K.Exit->getParent(), K.Exit);
  }

  /// Only the usual version is worth the time that it takes to compile it unrolled.
  MDNode *describeLoop(MDNode *Old) const {
    LLVMContext &Context = B.getContext();
    MDNode *Rolled = MDNode::get(Context, MDString::get(Context, "llvm.loop.unroll.disable"));
    return Own.ReadsInPlace ? makePostTransformationMetadata(Context, Old, {}, Rolled) : Old;
  }

  Value *scalar(Value *Old) const { return Copies.lookup_or(Old, Old); }

  Value *vector(Value *Old, unsigned Part) {
    bool IsWide = K.Wide.contains(Old);
    Value *&New = Parts[{Old, IsWide ? Part : 0}];
    if (!New)
      New = B.CreateVectorSplat(K.Lanes, scalar(Old));
    return New;
  }

  Value *addressOf(Instruction &Access, unsigned Part) {
    Value *Column = LastStart && Part + 1 == Own.Vectors ? LastStart : B.getInt64(Part * K.Lanes);
    return B.CreateGEP(getLoadStoreType(&Access), scalar(getLoadStorePointerOperand(&Access)),
                       Column);
  }

  static Align alignmentOf(Instruction &Access) {
    return commonAlignment(getLoadStoreAlignment(&Access),
                           Access.getDataLayout().getTypeAllocSize(getLoadStoreType(&Access)));
  }

  /// Access groups tell the timing which statement this is.
  static Instruction *tagLike(Instruction *New, const Instruction &Old) {
    New->copyMetadata(Old, LLVMContext::MD_access_group);
    return New;
  }

  /// Unused lanes repeat the first, so they raise no floating-point exception of their own.
  Instruction *load(Instruction &Access, unsigned Part) {
    Type *Element = getLoadStoreType(&Access), *Wide = FixedVectorType::get(Element, K.Lanes);
    Value *Address = addressOf(Access, Part);
    if (!Mask)
      return B.CreateAlignedLoad(Wide, Address, alignmentOf(Access));
    Value *First = B.CreateAlignedLoad(Element, Address, alignmentOf(Access));
    return B.CreateMaskedLoad(Wide, Address, alignmentOf(Access), Mask,
                              B.CreateVectorSplat(K.Lanes, First));
  }

  void store(StoreInst &Result, unsigned Part, Value *Sum) {
    if (Mask)
      B.CreateMaskedStore(Sum, addressOf(Result, Part), alignmentOf(Result), Mask);
    else
      B.CreateAlignedStore(Sum, addressOf(Result, Part), alignmentOf(Result));
  }

  void fitShortRow() {
    Value *Last =
        B.CreateZExtOrTrunc(K.LastColumn, Own.Vectors > 1 ? B.getInt64Ty() : B.getInt32Ty());
    if (Own.Vectors > 1)
      LastStart = B.CreateSub(Last, B.getInt64(K.Lanes - 1));
    else
      Mask = B.CreateICmpSLE(B.CreateStepVector(FixedVectorType::get(Last->getType(), K.Lanes)),
                             B.CreateVectorSplat(K.Lanes, Last));
  }

  /// The first term has to wait for its sum, so later sums are fetched now: those of the next
  /// block, and those of the next strip, which short sums would otherwise wait for.
  void loadSums() {
    for (StoreInst *Result : K.Results)
      for (unsigned Part : seq(Own.Vectors))
        Sums.push_back(load(*Result, Part));
    Value *Strip = emitStripBytes();
    for (StoreInst *Result : K.Results) {
      prefetch(*Result, 1);
      if (Strip)
        prefetch(*Result, 0, Strip);
    }
  }

  /// Null for a single row, and for a table of rows, whose stand-in is a stack slot.
  Value *emitStripBytes() {
    auto Row = [&](unsigned Number) { return K.Results[Number]->getPointerOperand(); };
    if (K.Results.size() < 2 || isa<AllocaInst>(getUnderlyingObject(Row(0), /*MaxLookup=*/0)))
      return nullptr;
    Value *Bytes = B.CreatePtrDiff(B.getInt8Ty(), Row(1), Row(0));
    return B.CreateMul(Bytes, ConstantInt::get(Bytes->getType(), K.Results.size()));
  }

  /// Fetches up to the end of the row of a block that lies this many such rows further on.
  void prefetch(Instruction &Access, unsigned Ahead, Value *MoreBytes = nullptr) {
    unsigned RowBytes = K.Vectors * K.Lanes * getLoadStoreType(&Access)->getScalarSizeInBits() / 8;
    for (unsigned Back = 0; !Own.IsShort && Back < RowBytes; Back += LineBytes) {
      Value *Line = B.CreatePtrAdd(scalar(getLoadStorePointerOperand(&Access)),
                                   B.getInt32((Ahead + 1) * RowBytes - Back - 1));
      Line = MoreBytes ? B.CreatePtrAdd(Line, MoreBytes) : Line;
      B.CreateIntrinsic(Intrinsic::prefetch, Line->getType(),
                        {Line, B.getInt32(0), B.getInt32(3), B.getInt32(1)});
    }
  }

  void copy(Instruction &Old) {
    Instruction *New = B.Insert(Old.clone());
    for (Use &Operand : New->operands())
      Operand.set(scalar(Operand));
    Copies[&Old] = New;
  }

  Value *compute(Instruction &Old, unsigned Part) {
    if (Old.hasMetadata(InPlaceKind))
      return vector(Old.getOperand(Own.ReadsInPlace ? 2 : 1), Part);
    Type *Wide = FixedVectorType::get(Old.getType(), K.Lanes);
    auto *Call = dyn_cast<IntrinsicInst>(&Old);
    SmallVector<Value *> Operands;
    for (Value *Operand : Call ? Call->args() : Old.operands())
      Operands.push_back(vector(Operand, Part));
    if (Call)
      return B.CreateIntrinsic(Wide, Call->getIntrinsicID(), Operands,
                               isa<FPMathOperator>(Call) ? Call : nullptr);
    Instruction *New = Old.clone();
    New->dropUnknownNonDebugMetadata();
    New->mutateType(Wide);
    for (auto [Place, Operand] : enumerate(Operands))
      New->setOperand(Place, Operand);
    return B.Insert(New);
  }

  void widen(Instruction &Old) {
    if (isa<LoadInst>(Old) && !K.RowOf.contains(&Old) &&
        Old.hasMetadata(InPlaceKind) == Own.ReadsInPlace &&
        Streams.insert(K.Addresses.lookup(&Old)).second)
      prefetch(Old, Own.ReadsInPlace ? 1 : PrefetchedTerms);
    for (unsigned Part : seq(Own.Vectors)) {
      auto Row = K.RowOf.find(&Old);
      Value **Sum = Row == K.RowOf.end() ? nullptr : &Sums[Row->second * Own.Vectors + Part];
      if (isa<StoreInst>(Old)) {
        *Sum = vector(Old.getOperand(0), Part);
        continue;
      }
      Value *New = Sum                  ? *Sum
                   : isa<LoadInst>(Old) ? tagLike(load(Old, Part), Old)
                                        : compute(Old, Part);
      Parts[{&Old, Part}] = New;
    }
  }

  const Kernel &K;
  IRBuilder<> B;
  Version Own;
  Value *Mask = nullptr, *LastStart = nullptr;
  SmallVector<Value *> Sums;
  SmallPtrSet<const void *, 4> Streams;
  DenseMap<Value *, Value *> Copies;
  DenseMap<std::pair<Value *, unsigned>, Value *> Parts;
};

/// Short rows are few, so they are always read in place if they can be.
void rewrite(const Kernel &K) {
  uint64_t VectorBits = K.Lanes * getLoadStoreType(K.Results.front())->getPrimitiveSizeInBits();
  Function &F = *K.Exit->getParent();
  K.Preheader->getTerminator()->eraseFromParent();
  IRBuilder<> B(K.Preheader);
  auto Choose = [&](Value *Condition, Version Wanted) {
    BasicBlock *Next = BasicBlock::Create(B.getContext(), "", &F, K.Exit);
    B.CreateCondBr(Condition, Emitter(K, Wanted).run(), Next,
                   MDBuilder(B.getContext()).createBranchWeights(7, 1));
    B.SetInsertPoint(Next);
  };
  auto HasOver = [&](unsigned Columns) {
    return B.CreateICmpUGE(K.LastColumn, ConstantInt::get(K.LastColumn->getType(), Columns));
  };
  SmallVector<Value *> Tests(K.IsPacked.getArrayRef());
  Value *IsFull = Tests.emplace_back(HasOver(K.Vectors * K.Lanes - 1));
  Choose(B.CreateAnd(Tests), {K.Vectors, false, false});
  if (!K.IsPacked.empty())
    Choose(IsFull, {K.Vectors, false, true});
  for (unsigned Vectors = K.Vectors; Vectors > 1; --Vectors)
    Choose(HasOver((Vectors - 1) * K.Lanes), {Vectors, true, true});
  B.CreateBr(Emitter(K, {1, true, true}).run());
  DeleteDeadBlocks(K.Blocks);
  K.ColumnLatch->setCondition(B.getInt1(K.ColumnLatch->getSuccessor(0) == K.ColumnExit));
  // Without this, x86 splits vectors that are wider than it prefers.
  AttributeFuncs::updateMinLegalVectorWidthAttr(F, VectorBits);
}

} // namespace

std::function<void()> pollyufc::planMicroKernel(Loop &Columns, ScalarEvolution &SE,
                                                const pollyufc_loop_facts &Facts) {
  if (Columns.getSubLoops().size() != 1 || !Columns.getSubLoops().front()->isInnermost())
    return nullptr;
  std::optional<Kernel> Found = Planner(Columns, SE, Facts).run();
  if (!Found)
    return nullptr;
  return [K = std::move(*Found)] { rewrite(K); };
}
