#include "plugin/loops/Sampling.h"

#include "plugin/region/Nest.h"
#include "support/assert.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace pollyufc;

static_assert(offsetof(pollyufc_sampler, longest) == POLLYUFC_MAX_MEASURES * sizeof(int64_t));

static unsigned countWords(const Measure &Wanted) {
  return Wanted.Kind == POLLYUFC_MEASURE_LOCALITY ? Wanted.Accesses.size()
                                                  : 1 + (Wanted.Kind == POLLYUFC_MEASURE_LENGTH);
}

/// A struct pollyufc_sampler.
static GlobalVariable *createState(ArrayRef<Measure> Measures, const LoopFacts &Facts) {
  POLLYUFC_ASSERT(Measures.size() <= POLLYUFC_MAX_MEASURES);
  SmallVector<uint64_t> Sizes(POLLYUFC_MAX_MEASURES);
  SmallVector<uint8_t> Described;
  for (auto [Size, Wanted] : zip(Sizes, Measures)) {
    bool IsLength = Wanted.Kind == POLLYUFC_MEASURE_LENGTH;
    Size = Nest::guess(IsLength ? Nest::Estimate::Length : Nest::Estimate::Share);
    unsigned Last =
        std::min<unsigned>(Facts.levelOf(*Wanted.innermostPicked()), POLLYUFC_PROBE_LEVELS - 1);
    Described.append({uint8_t(Wanted.Kind), uint8_t(countWords(Wanted)),
                      uint8_t(Facts.levelOf(*Wanted.First)), uint8_t(Last)});
  }
  Sizes.push_back(LongestUnknownLength);
  Described.resize(sizeof(pollyufc_sampler) - offsetof(pollyufc_sampler, measures));
  Module &M = *Facts.Entry->getModule();
  Constant *Data = ConstantStruct::getAnon({ConstantDataArray::get(M.getContext(), Sizes),
                                            ConstantDataArray::get(M.getContext(), Described)});
  auto *State = new GlobalVariable(M, Data->getType(), /*isConstant=*/false,
                                   GlobalValue::PrivateLinkage, Data, "pollyufc.sampler");
  State->setAlignment(Align(sizeof(int64_t)));
  return State;
}

Sampler::Sampler(ArrayRef<Measure> Measures, const LoopFacts &Facts, LoopContext &Ctx)
    : State(createState(Measures, Facts)), IsPart(Facts.Team && !Facts.Team->isDynamic()) {
  Function &F = *Facts.Entry->getFunction();
  unsigned Next = POLLYUFC_PROBE_LEVELS;
  Words = getValueBuffer(F, Next + sum_of(map_range(Measures, countWords), 0U));
  Body = BasicBlock::Create(F.getContext(), "pollyufc.probe", &F);
  Probe Code(Facts, Ctx, *Body, Words, State, /*Budget=*/~0U);
  IRBuilderBase &Builder = Code.builder();
  for (const Measure &Wanted : Measures) {
    SmallVector<Value *, 2> Results = emitWords(Wanted, Code);
    Results.resize(countWords(Wanted), Builder.getInt64(0));
    for (Value *Word : Results)
      Builder.CreateStore(Builder.CreateFreeze(Word),
                          Builder.CreateConstGEP1_64(Builder.getInt64Ty(), Words, Next++));
  }
  Builder.CreateUnreachable();
  OuterCounters = to_vector(Code.outerCounters());
  Inputs = to_vector(Code.inputs());
  if (const SCEV *Count = Ctx.SE.getBackedgeTakenCount(Facts.Root);
      !isa<SCEVCouldNotCompute>(Count) && Ctx.isKnownAt(Count, Facts.Entry))
    RootCount = Count;
}

void Sampler::insert(Instruction *At, LoopInfo &LI) {
  BasicBlock *Start = At->getParent();
  BasicBlock *Head = SplitBlock(Start, At, static_cast<DominatorTree *>(nullptr), &LI);
  BasicBlock *End = SplitBlock(Head, At, static_cast<DominatorTree *>(nullptr), &LI);
  Body->moveAfter(Head);
  if (Loop *Around = LI.getLoopFor(Start))
    Around->addBasicBlockToLoop(Body, LI);
  Before = Start->getTerminator();
  Head->getTerminator()->eraseFromParent();
  IRBuilder<> Builder(Head);
  Builder.SetCurrentDebugLocation(At->getDebugLoc());
  PHINode *Step = Builder.CreatePHI(Builder.getInt32Ty(), 2);
  Value *Later = Builder.getInt64(0), *Parts = IsPart ? emitTeamSize(Before) : Builder.getInt32(1);
  Call = emitSample(Builder, {State, Words, Step, Later, Later, Parts});
  Step->addIncoming(Builder.getInt32(0), Start);
  Step->addIncoming(Call, Body);
  Builder.CreateCondBr(Builder.CreateIsNull(Call), End, Body);
  ReplaceInstWithInst(Body->getTerminator(), BranchInst::Create(Head));
}

/// The key mixes the length of the root with the addresses of the sampled arrays.
void Sampler::complete(const SCEV *Operations, Expander Expand) {
  constexpr unsigned KeyArgument = 3, OperationsArgument = 4, Mixer = 31;
  for (auto [StandIn, Counter] : OuterCounters)
    StandIn->setOperand(0, Expand(Counter, Before));
  IRBuilder<> Builder(Before);
  Value *Key = RootCount
                   ? Builder.CreateZExtOrTrunc(Expand(RootCount, Before), Builder.getInt64Ty())
                   : Builder.getInt64(0);
  for (Value *Input : Inputs)
    Key = Builder.CreateAdd(Builder.CreateMul(Key, Builder.getInt64(Mixer)),
                            Builder.CreatePtrToAddr(Input));
  Call->setArgOperand(KeyArgument, Builder.CreateFreeze(Key));
  Call->setArgOperand(OperationsArgument, Builder.CreateFreeze(Expand(Operations, Before)));
}

/// Another thread that runs the nest may be writing it.
Value *Sampler::emitSize(unsigned Index, Instruction *At) const {
  IRBuilder<> Builder(At);
  Type *Int64 = Builder.getInt64Ty();
  LoadInst *Size = Builder.CreateLoad(Int64, Builder.CreateConstGEP1_64(Int64, State, Index));
  Size->setNoSanitizeMetadata();
  return Builder.CreateFreeze(Size);
}
