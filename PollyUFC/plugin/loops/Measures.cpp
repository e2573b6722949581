#include "plugin/loops/Measures.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;
using namespace pollyufc;

/// Of the values and blocks that one measure rests on. It bounds the code that a probe adds.
static constexpr unsigned MaxSteps = 160;

using Words = SmallVector<Value *, 2>;

const Loop *Measure::innermostPicked() const {
  return Kind == POLLYUFC_MEASURE_LENGTH && !Transfer ? Last->getParentLoop() : Last;
}

/// An empty row counts too, so the mean is over the runs of the test that skips \p Start.
static BasicBlock *findTest(BasicBlock *Start, const LoopInfo &LI) {
  BasicBlock *Guard = Start->getUniquePredecessor();
  const auto *Branch = Guard ? dyn_cast<BranchInst>(Guard->getTerminator()) : nullptr;
  bool IsGuard = Branch && Branch->isConditional() && isa<ICmpInst>(Branch->getCondition()) &&
                 LI.getLoopFor(Guard) == LI.getLoopFor(Start);
  return IsGuard ? Guard : Start;
}

Measure pollyufc::measureLength(const Loop &L, const LoopFacts &Facts, LoopContext &Ctx) {
  return {POLLYUFC_MEASURE_LENGTH, Facts.Root, &L, findTest(L.getLoopPreheader(), Ctx.LI)};
}

Measure pollyufc::measureLength(MemIntrinsic &Transfer, const LoopFacts &Facts, LoopContext &Ctx) {
  BasicBlock *Block = Transfer.getParent();
  Measure Wanted{POLLYUFC_MEASURE_LENGTH, Facts.Root, Ctx.LI.getLoopFor(Block),
                 findTest(Block, Ctx.LI)};
  Wanted.Transfer = &Transfer;
  return Wanted;
}

static Value *emitWordCount(MemIntrinsic &Transfer, Probe &Code) {
  IRBuilderBase &Builder = Code.builder();
  Value *Bytes = Code.value(Transfer.getLength(), Transfer.getParent());
  if (!Bytes)
    return nullptr;
  Bytes = Builder.CreateZExt(Bytes, Builder.getInt64Ty());
  return Builder.CreateUDiv(Builder.CreateAdd(Bytes, Builder.getInt64(TransferWordBytes / 2)),
                            Builder.getInt64(TransferWordBytes));
}

static Value *zeroUnless(Value *Condition, Value *Word, Probe &Code) {
  return Code.builder().CreateSelect(Condition, Word, Code.builder().getInt64(0));
}

/// A pick in a long loop stands for more iterations than one in a short loop.
static Words emitLength(const Measure &Wanted, Probe &Code) {
  Value *Arrives = Code.reaches(Wanted.Among);
  Value *Enters = Code.reaches(Wanted.Transfer ? Wanted.Transfer->getParent()
                                               : Wanted.Last->getLoopPreheader());
  Value *Trips = Wanted.Transfer ? emitWordCount(*Wanted.Transfer, Code) : Code.trips(*Wanted.Last);
  if (!Arrives || !Enters || !Trips)
    return {};
  Value *Weight = Code.builder().getInt64(1);
  for (const Loop *L = Wanted.innermostPicked(); L != Wanted.First; L = L->getParentLoop())
    if (Value *Outer = Code.trips(*L))
      Weight = Code.builder().CreateMul(Weight, Outer);
  return {zeroUnless(Arrives, Weight, Code), zeroUnless(Enters, Trips, Code)};
}

static Words emitShare(const Measure &Wanted, Probe &Code) {
  Value *Arrives = Code.reaches(Wanted.Among), *Passes = Code.reaches(Wanted.Guarded);
  if (!Arrives || !Passes || !Code.canPick(*Wanted.Last))
    return {};
  IRBuilderBase &Builder = Code.builder();
  return {zeroUnless(Arrives,
                     Builder.CreateSelect(Passes, Builder.getInt64(2), Builder.getInt64(1)), Code)};
}

static Words emitAddresses(const Measure &Wanted, Probe &Code) {
  for (const Loop *L = Wanted.Last; L != Wanted.First->getParentLoop(); L = L->getParentLoop())
    if (!Code.canPick(*L))
      return {};
  Words Addresses;
  for (const AccessFacts *Access : Wanted.Accesses) {
    Value *Address = Code.value(Access->Pointer, Access->Block);
    Value *Runs = Address ? Code.reaches(Access->Block) : nullptr;
    if (!Runs)
      return {};
    Addresses.push_back(zeroUnless(Runs, Code.builder().CreatePtrToAddr(Address), Code));
  }
  return Addresses;
}

Words pollyufc::emitWords(const Measure &Wanted, Probe &Code) {
  if (Wanted.Kind == POLLYUFC_MEASURE_LENGTH)
    return emitLength(Wanted, Code);
  return Wanted.Kind == POLLYUFC_MEASURE_SHARE ? emitShare(Wanted, Code)
                                               : emitAddresses(Wanted, Code);
}

bool pollyufc::canSample(const Measure &Wanted, const LoopFacts &Facts, LoopContext &Ctx) {
  if (!Ctx.MaySample)
    return false;
  if (!Probe::isPossible(Facts, Ctx))
    return false;
  Function &F = *Facts.Entry->getFunction();
  BasicBlock *Trial = BasicBlock::Create(F.getContext(), "", &F);
  Value *Nowhere = ConstantPointerNull::get(PointerType::getUnqual(F.getContext()));
  Probe Code(Facts, Ctx, *Trial, Nowhere, Nowhere, MaxSteps);
  bool Can = !emitWords(Wanted, Code).empty();
  Trial->eraseFromParent();
  return Can;
}
