// The runtime's own reader is given made-up arguments with the values that are known here.
#include "plugin/region/CallSizes.h"

#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/IR/IRBuilder.h"

using namespace llvm;
using namespace pollyufc;

static constexpr StringLiteral SizeLetters = "mnklxy", OptionLetters = "Ltsjb";

/// The last value that was stored through \p Place before \p Call, in its block or as the only one.
static Value *findStoredValue(Value &Place, CallBase &Call) {
  if (!isa<AllocaInst>(Place))
    return nullptr;
  SmallVector<StoreInst *> Stores;
  StoreInst *Last = nullptr;
  for (User *U : Place.users())
    if (auto *Store = dyn_cast<StoreInst>(U); Store && Store->getPointerOperand() == &Place) {
      Stores.push_back(Store);
      if (Store->getParent() == Call.getParent() && Store->comesBefore(&Call) &&
          (!Last || Last->comesBefore(Store)))
        Last = Store;
    }
  Last = Stores.size() == 1 ? Stores.front() : Last;
  return Last ? Last->getValueOperand() : nullptr;
}

static Type *getReferencedType(const LibraryCall &Found, char Letter) {
  LLVMContext &Ctx = Found.Call->getContext();
  if (Letter == 'b')
    return Type::getIntNTy(Ctx, 8 * (Found.Routine.element_bytes >> Found.Routine.is_complex));
  return Type::getIntNTy(Ctx, OptionLetters.contains(Letter)             ? 8
                              : pollyufc_routine_is_wide(&Found.Routine) ? 64
                                                                         : 32);
}

/// The value of an argument, which may be behind a reference. A load that has to be made for it,
/// so that it gets its variable's name, joins \p Loads.
static Value *dereference(const LibraryCall &Found, Value &Word, char Letter,
                          SmallVectorImpl<Instruction *> &Loads) {
  if (!Word.getType()->isPointerTy())
    return &Word;
  Type *Kind = getReferencedType(Found, Letter);
  if (auto *Global = dyn_cast<Constant>(&Word))
    if (Constant *Held = ConstantFoldLoadFromConstPtr(Global, Kind, Found.Call->getDataLayout()))
      return Held;
  if (Value *Stored = findStoredValue(Word, *Found.Call))
    return Stored;
  return Loads.emplace_back(IRBuilder<>(Found.Call).CreateLoad(Kind, &Word));
}

static std::optional<int64_t> getBits(const Value *Argument) {
  if (const auto *Real = dyn_cast_or_null<ConstantFP>(Argument))
    return Real->getValue().bitcastToAPInt().getZExtValue();
  const auto *Integer = dyn_cast_or_null<ConstantInt>(Argument);
  return Integer ? Integer->getValue().trySExtValue() : std::nullopt;
}

/// An option that is not a constant counts as its usual value, and a workspace as given.
static int64_t evaluate(Value *Argument, char Letter, SizeValues &Values, ScalarEvolution &SE,
                        SizeSources &Sources) {
  if (SizeLetters.contains(Letter) && Argument->getType()->isIntegerTy())
    return Values.evaluate(SE.getSCEV(Argument), Sources);
  return getBits(Argument).value_or(Letter == 's' ? 'L' : 'N');
}

static void readSizes(const LibraryCall &Found, ArrayRef<Value *> Arguments, SizeValues &Values,
                      ScalarEvolution &SE, CallRecord &Record) {
  int64_t Held[POLLYUFC_MAX_PARAMETERS], Sizes[POLLYUFC_CALL_VALUES];
  uint64_t Words[POLLYUFC_MAX_PARAMETERS];
  for (auto [Index, Argument] : enumerate(Arguments)) {
    Held[Index] =
        evaluate(Argument, Found.Routine.parameters[Index], Values, SE, Record.Region.Sources);
    bool IsReference = Found.Words[Index]->getType()->isPointerTy();
    Words[Index] = IsReference ? reinterpret_cast<uintptr_t>(&Held[Index]) : Held[Index];
  }
  pollyufc_arguments Sorted;
  pollyufc_arguments_sort(&Sorted, &Found.Routine, Words);
  if (pollyufc_arguments_read(&Sorted, getBits(Found.Beta).value_or(0), Sizes))
    Record.Region.Sizes.assign(Sizes, Sizes + POLLYUFC_CALL_SIZES);
}

/// Their sizes are in a plan or in descriptors.
static const char *getHiddenSizes(const pollyufc_routine &Routine) {
  return Routine.formula == POLLYUFC_FORMULA_FFT      ? "its plan"
         : Routine.formula == POLLYUFC_FORMULA_MATMUL ? "the arrays' shapes"
                                                      : nullptr;
}

void pollyufc::findCallSizes(ArrayRef<std::pair<const LibraryCall *, CallRecord *>> Calls,
                             ScalarEvolution &SE, const Settings &Options) {
  SmallVector<Instruction *> Loads;
  SmallVector<SmallVector<Value *>> Arguments;
  for (auto [Found, Record] : Calls) {
    SmallVector<Value *> &Own = Arguments.emplace_back();
    for (auto [Letter, Word] : zip(StringRef(Found->Routine.parameters), Found->Words))
      Own.push_back(SizeLetters.contains(Letter) || OptionLetters.contains(Letter) || Letter == 'w'
                        ? dereference(*Found, *Word, Letter, Loads)
                        : Word);
  }
  SizeValues Values(*Calls.front().first->Call->getFunction(), SE, Options.Params);
  for (auto [Call, Own] : zip(Calls, Arguments)) {
    CallRecord &Record = *Call.second;
    if (const char *Hidden = getHiddenSizes(Record.Routine)) {
      Record.Region.Sources[Hidden] = std::nullopt;
      Record.Region.Sizes.assign(POLLYUFC_CALL_SIZES, 1);
      Record.TakesParams = false;
    } else {
      readSizes(*Call.first, Own, Values, SE, Record);
    }
  }
  for (Instruction *Load : Loads)
    Load->eraseFromParent();
}
