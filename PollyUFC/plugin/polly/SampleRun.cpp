#include "plugin/polly/SampleRun.h"

#include "plugin/polly/Invariants.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace pollyufc;

static constexpr unsigned MaxDepth = 24;

/// Sizes differ, and none is a small multiple of another.
static constexpr uint64_t FirstSize = 1009, DistinctSizes = 128;

/// A vector of vectors is to seem as long as any other array.
static constexpr uint64_t VectorWords = 3;

int64_t SampleRun::strideOf(Value *V, const Loop &L) {
  int64_t Middle = tripsOf(L) / 2;
  return evaluate(V, {&L, Middle + 1}, 0) - evaluate(V, {&L, Middle}, 0);
}

int64_t SampleRun::tripsOf(const Loop &L) {
  if (auto [Known, IsNew] = Trips.try_emplace(&L, FirstSize); !IsNew)
    return Known->second;
  SmallVector<BasicBlock *> Exiting;
  L.getExitingBlocks(Exiting);
  std::optional<int64_t> Least;
  for (BasicBlock *Block : Exiting) {
    Value *Left, *Right;
    if (!match(Block->getTerminator()->getOperand(0), m_ICmp(m_Value(Left), m_Value(Right))))
      continue;
    auto Gap = [&](int64_t Iteration) {
      return double(
          int64_t(evaluate(Left, {&L, Iteration}, 0) - evaluate(Right, {&L, Iteration}, 0)));
    };
    if (Gap(0) != Gap(1))
      Least = std::min<double>(std::abs(Gap(0) / (Gap(1) - Gap(0))), Least.value_or(INT32_MAX));
  }
  return Trips[&L] = Least.value_or(FirstSize);
}

uint64_t SampleRun::evaluate(Value *V, Moved At, unsigned Depth) {
  V = Equals.lookup_or(V, V);
  if (const auto *Known = dyn_cast<ConstantInt>(V))
    return Known->getValue().sextOrTrunc(64).getZExtValue();
  if (auto *Field = dyn_cast<GEPOperator>(V); Field && isa<Constant>(V)) {
    APInt Bytes(64, 0);
    if (const auto *Global = dyn_cast<GlobalValue>(Field->getPointerOperand());
        Global && Global->getDataLayout().getIndexTypeSizeInBits(V->getType()) == 64)
      Field->accumulateConstantOffset(Global->getDataLayout(), Bytes);
    return evaluate(Field->getPointerOperand(), At, Depth) + Bytes.getZExtValue();
  }
  auto *I = dyn_cast<Instruction>(V);
  if (!I || Depth > MaxDepth)
    return standIn(V);
  if (At.first && !At.first->contains(I))
    At = {};
  if (auto Known = Values.find({V, At}); Known != Values.end())
    return Known->second;
  std::optional<uint64_t> Computed = compute(*I, At, Depth + 1);
  uint64_t Result = Computed ? *Computed : standIn(V);
  return Values[{V, At}] = Result;
}

std::optional<uint64_t> SampleRun::compute(Instruction &I, Moved At, unsigned Depth) {
  auto Operand = [&](unsigned Place) { return evaluate(I.getOperand(Place), At, Depth); };
  if (!I.getType()->isIntOrPtrTy())
    return std::nullopt;
  if (auto *Phi = dyn_cast<PHINode>(&I))
    return LI.isLoopHeader(I.getParent()) ? computeCounter(*Phi, At, Depth) : Operand(0);
  if (isa<LoadInst>(I))
    return computeLoad(I, At, Depth);
  if (isa<CastInst, FreezeInst>(I))
    return Operand(0);
  if (auto *Extreme = dyn_cast<MinMaxIntrinsic>(&I))
    return ICmpInst::compare(APInt(64, Operand(0)), APInt(64, Operand(1)), Extreme->getPredicate())
               ? Operand(0)
               : Operand(1);
  if (auto *Test = dyn_cast<ICmpInst>(&I))
    return ICmpInst::compare(APInt(64, Operand(0)), APInt(64, Operand(1)), Test->getPredicate());
  if (isa<SelectInst>(I))
    return Operand(Operand(0) ? 1 : 2);
  if (auto *Address = dyn_cast<GEPOperator>(&I)) {
    unsigned Bits = I.getDataLayout().getIndexTypeSizeInBits(I.getType());
    SmallMapVector<Value *, APInt, 4> Scales;
    APInt Fixed(Bits, 0);
    if (Bits > 64 || !Address->collectOffset(I.getDataLayout(), Bits, Scales, Fixed))
      return std::nullopt;
    uint64_t Sum = Operand(0) + Fixed.getSExtValue();
    for (auto &[Index, Scale] : Scales)
      Sum += evaluate(Index, At, Depth) * Scale.getSExtValue();
    return Sum;
  }
  if (!isa<BinaryOperator>(I))
    return std::nullopt;
  Type *Wide = Type::getInt64Ty(I.getContext());
  auto *Folded = dyn_cast_or_null<ConstantInt>(ConstantFoldBinaryOpOperands(
      match(&I, m_AddLike(m_Value(), m_Value())) ? Instruction::Add : I.getOpcode(),
      ConstantInt::get(Wide, Operand(0)), ConstantInt::get(Wide, Operand(1)), I.getDataLayout()));
  return Folded ? std::optional(Folded->getZExtValue()) : std::nullopt;
}

std::optional<uint64_t> SampleRun::computeCounter(PHINode &Phi, Moved At, unsigned Depth) {
  const Loop &L = *LI.getLoopFor(Phi.getParent());
  if (!L.getLoopLatch() || !L.getLoopPredecessor())
    return std::nullopt;
  uint64_t Start = evaluate(Phi.getIncomingValueForBlock(L.getLoopPredecessor()), At, Depth);
  // The next value of a counter at 0 is its step.
  Moved Step = {&L, -1};
  if (At == Step)
    return 0;
  int64_t Iteration = At.first == &L ? At.second : tripsOf(L) / 2;
  return Start + Iteration * evaluate(Phi.getIncomingValueForBlock(L.getLoopLatch()), Step, Depth);
}

/// A pointer is a multiple of its own address. So rows follow each other as their table's entries
/// do, and a vector's end lies a usual size after its start.
uint64_t SampleRun::computeLoad(Instruction &Load, Moved At, unsigned Depth) {
  uint64_t Address = evaluate(Load.getOperand(0), At, Depth);
  if (Load.getType()->isPointerTy())
    return Address * FirstSize * VectorWords;
  return isFirstStride(Load) ? sizeof(double)
                             : standIn(Loads.try_emplace(Address, &Load).first->second);
}

uint64_t SampleRun::standIn(Value *V) {
  uint64_t Count = StandIns.size();
  uint64_t Fresh =
      V->getType()->isPointerTy() ? Count << 36 : FirstSize + 2 * (Count % DistinctSizes);
  return StandIns.try_emplace(V, Fresh).first->second;
}
