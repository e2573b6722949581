#include "plugin/polly/Invariants.h"

#include "plugin/region/Session.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace pollyufc;

static constexpr unsigned MaxDepth = 24;

/// In CFI_cdesc_t: the address, the element's length, four bytes of codes, a bound and an extent.
static constexpr int64_t FirstStrideOffset = 40, DimensionBytes = 24, MaxStrides = 3;

std::optional<RowEnds> pollyufc::matchRowEnds(Instruction &I) {
  Value *Left, *Right;
  if (!match(&I, m_Sub(m_PtrToInt(m_Value(Left)), m_PtrToInt(m_Value(Right)))) &&
      !(match(&I, m_ICmp(m_Value(Left), m_Value(Right))) && cast<ICmpInst>(I).isEquality()))
    return std::nullopt;
  auto *Begin = dyn_cast<LoadInst>(Right), *End = dyn_cast<LoadInst>(Left);
  if (!Begin || !End || !Begin->getType()->isPointerTy() || !Begin->isSimple() || !End->isSimple())
    return std::nullopt;
  std::optional<int64_t> Offset =
      End->getPointerOperand()->getPointerOffsetFrom(Begin->getPointerOperand(), I.getDataLayout());
  if (!Offset || std::abs(*Offset) != I.getDataLayout().getPointerSize())
    return std::nullopt;
  return *Offset > 0 ? RowEnds{Begin, End, *Offset} : RowEnds{End, Begin, -*Offset};
}

SmallVector<Value *, 4> pollyufc::findChoices(PHINode &Phi, const Loop &Root,
                                              std::pair<BasicBlock *, BasicBlock *> DeadEdge) {
  SmallSetVector<Value *, 8> Seen;
  Seen.insert(&Phi);
  SmallVector<Value *, 4> Choices;
  for (size_t Next = 0; Next < Seen.size(); ++Next)
    if (auto *Inner = dyn_cast<PHINode>(Seen[Next]); Inner && Root.contains(Inner)) {
      for (auto [From, Choice] : zip(Inner->blocks(), Inner->incoming_values()))
        if (std::pair(From, Inner->getParent()) != DeadEdge)
          Seen.insert(Choice);
    } else {
      Choices.push_back(Seen[Next]);
    }
  return Choices;
}

std::optional<unsigned> pollyufc::findStrideDimension(const Value &V) {
  const auto *Load = dyn_cast<LoadInst>(&V);
  int64_t Offset = 0;
  if (!Load || !Load->getType()->isIntegerTy(64) || !isFortran(*Load->getModule()))
    return std::nullopt;
  GetPointerBaseWithConstantOffset(Load->getPointerOperand(), Offset, Load->getDataLayout());
  for (unsigned Dimension = 0; Dimension < MaxStrides; ++Dimension)
    if (Offset == FirstStrideOffset + Dimension * DimensionBytes)
      return Dimension;
  return std::nullopt;
}

Invariants::Invariants(const Loop &Root) : Root(Root) {
  for (BasicBlock *Block : Root.blocks())
    for (Instruction &I : make_filter_range(*Block, IsaPred<StoreInst>))
      Stored.insert_range(I.operand_values());
}

bool Invariants::contains(Value *V, unsigned Depth) {
  auto *I = dyn_cast<Instruction>(V);
  if (!I || !Root.contains(I))
    return true;
  // What is computed from itself is a counter.
  if (auto [Entry, IsNew] = Known.try_emplace(I, false); !IsNew)
    return Entry->second;
  bool Holds = Depth < MaxDepth && compute(*I, Depth + 1);
  return Known[I] = Holds;
}

bool Invariants::compute(Instruction &I, unsigned Depth) {
  auto Holds = [&](Value *Operand) { return contains(Operand, Depth); };
  if (!I.getType()->isIntOrPtrTy())
    return false;
  if (auto *Load = dyn_cast<LoadInst>(&I))
    return Load->isSimple() && I.getDataLayout().getTypeSizeInBits(I.getType()) <= 64 &&
           Load->getPointerAddressSpace() == 0 && Holds(Load->getPointerOperand()) &&
           !isa<ConstantData>(Load->getPointerOperand()) &&
           !Stored.contains(Load->getPointerOperand());
  if (auto *Phi = dyn_cast<PHINode>(&I)) {
    SmallVector<Value *, 4> Choices = findChoices(*Phi, Root);
    return all_of(Choices, Holds) && none_of(Choices, IsaPred<Constant>) &&
           any_of(Choices, [&](Value *Choice) { return !Root.isLoopInvariant(Choice); });
  }
  // The end of a row that stays where it is counts as any other load.
  if (std::optional<RowEnds> Row = matchRowEnds(I); Row && !Holds(Row->Begin))
    return true;
  return !I.mayReadFromMemory() && isSafeToSpeculativelyExecute(&I) &&
         all_of(I.operand_values(), Holds);
}
