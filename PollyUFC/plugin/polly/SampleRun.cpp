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

static constexpr uint64_t DistinctSizes = 128;

/// A vector of vectors is to seem as long as any other array.
static constexpr uint64_t VectorWords = 3;

void SampleRun::addSigns(Value *V, int Sign, const Loop &L, Signs &Sum, unsigned Depth) {
  V = Equals.lookup_or(V, V);
  if (isa<Constant>(V) || !V->getType()->isIntegerTy() || Depth > MaxDepth / 2)
    return;
  auto Add = [&](Value *Part, int Factor) { addSigns(Part, Sign * Factor, L, Sum, Depth + 1); };
  Value *Left, *Right;
  auto *I = dyn_cast<Instruction>(V);
  if (auto *Phi = dyn_cast<PHINode>(V); Phi && LI.isLoopHeader(Phi->getParent())) {
    if (Phi->getParent() != L.getHeader() || !L.getLoopLatch() || !L.getLoopPredecessor())
      return;
    Value *Next = Phi->getIncomingValueForBlock(L.getLoopLatch());
    Sum[nullptr] += match(Next, m_Add(m_Value(), m_Negative())) ? -Sign : Sign;
    Add(Phi->getIncomingValueForBlock(L.getLoopPredecessor()), 1);
  } else if (match(V, m_Shl(m_Value(Left), m_One())) ||
             match(V, m_Mul(m_Value(Left), m_SpecificInt(2)))) {
    Add(Left, 2);
  } else if (match(V, m_Not(m_Value(Left)))) {
    Add(Left, -1);
  } else if (match(V, m_AddLike(m_Value(Left), m_Value(Right))) ||
             match(V, m_Sub(m_Value(Left), m_Value(Right)))) {
    Add(Left, 1);
    Add(Right, I->getOpcode() == Instruction::Sub ? -1 : 1);
  } else if (isa<CastInst, FreezeInst, PHINode, MinMaxIntrinsic>(V) ||
             match(V, m_BinOp(m_Value(), m_NonNegative()))) {
    Add(I->getOperand(0), 1);
  } else {
    Sum[isa<LoadInst>(V) ? firstLoadLike(*I, valueOf(I->getOperand(0))) : V] += Sign;
  }
}

void SampleRun::findSmallUnknowns() {
  enum Role { Origin, Length, Halo };
  DenseMap<Value *, Role> Roles;
  for (const Loop *L : LI.getLoopsInPreorder()) {
    Value *Left, *Right;
    BasicBlock *Exiting = L->getExitingBlock();
    if (!Exiting ||
        !match(Exiting->getTerminator()->getOperand(0), m_ICmp(m_Value(Left), m_Value(Right))))
      continue;
    Signs Gap;
    addSigns(Left, 1, *L, Gap, 0);
    addSigns(Right, -1, *L, Gap, 0);
    int Slope = Gap.lookup(nullptr);
    Gap.erase(nullptr);
    bool HasLength = is_contained(make_second_range(Gap), -Slope);
    for (auto [Unknown, Sign] : Gap)
      if (int Times = -Sign * Slope)
        Roles[Unknown] = std::max(Roles[Unknown], Times == 2 && HasLength ? Halo
                                                  : Times > 0             ? Length
                                                                          : Origin);
  }
  Values.clear();
  Trips.clear();
  for (auto [Unknown, Own] : Roles)
    if (Own != Length)
      StandIns[Unknown] = 1;
}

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
      Least = std::min<double>(std::abs(Gap(0) / (Gap(1) - Gap(0))), Least.value_or(MaxTrips));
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
  // A loop over a team's threads is short beside their work.
  StringRef Callee = isa<CallInst>(I) ? cast<CallInst>(I).getCalledOperand()->getName() : "";
  if (is_contained({"omp_get_thread_num", "omp_get_num_threads", "omp_get_max_threads"}, Callee))
    return Callee != "omp_get_thread_num";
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
  std::optional<unsigned> Dimension = findStrideDimension(Load);
  if (!Dimension)
    return standIn(firstLoadLike(Load, Address));
  uint64_t Bytes = sizeof(double);
  for (unsigned Inner = 0; Inner < *Dimension; ++Inner)
    Bytes *= standIn(firstLoadLike(Load, Address));
  return Bytes;
}

Value *SampleRun::firstLoadLike(Instruction &Load, uint64_t Address) {
  return Loads.try_emplace(Address, &Load).first->second;
}

uint64_t SampleRun::standIn(Value *V) {
  uint64_t Count = StandIns.size(), Spacing = 2 + 2 * (FirstSize >> 16);
  uint64_t Fresh =
      V->getType()->isPointerTy() ? Count << 36 : FirstSize + Spacing * (Count % DistinctSizes);
  return StandIns.try_emplace(V, Fresh).first->second;
}
