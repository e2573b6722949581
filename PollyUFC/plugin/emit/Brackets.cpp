#include "plugin/emit/Brackets.h"

#include "client/abi.h"
#include "plugin/emit/Calls.h"
#include "plugin/emit/Site.h"
#include "plugin/region/CallSizes.h"
#include "plugin/support/Annotations.h"
#include "plugin/support/Callees.h"

#include "llvm/ADT/Sequence.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace pollyufc;

namespace {

/// A frame holds a struct pollyufc_library_call, and then the words.
constexpr unsigned WordsOffset = sizeof(pollyufc_library_call);

/// The link need not have it. A function of the program's own is not the library's.
Constant *getQuery(Module &M, const char *Name) {
  GlobalValue *Known = Name ? M.getNamedValue(Name) : nullptr;
  if (!Name || (Known && !Known->isDeclaration()))
    return ConstantPointerNull::get(PointerType::getUnqual(M.getContext()));
  return Known ? Known
               : Function::Create(FunctionType::get(Type::getVoidTy(M.getContext()), false),
                                  GlobalValue::ExternalWeakLinkage, Name, M);
}

/// A struct pollyufc_callee.
GlobalVariable &getCallee(Module &M, const LibraryCall &Found) {
  std::string Name = ("pollyufc.callee." + Found.Symbol).str();
  if (GlobalVariable *Known = M.getNamedGlobal(Name))
    return *Known;
  IRBuilder<> Builder(M.getContext());
  SmallVector<Constant *> Fields{Builder.CreateGlobalString(Found.Symbol, "pollyufc.data", 0, &M)};
  for (unsigned Place : seq<unsigned>(POLLYUFC_MAX_QUERIES))
    Fields.push_back(getQuery(M, pollyufc_routine_query(&Found.Routine, Place)));
  Fields.append(std::extent_v<decltype(pollyufc_callee::state)>, Builder.getInt64(0));
  Constant *Data = ConstantStruct::getAnon(Fields);
  return *new GlobalVariable(M, Data->getType(), /*isConstant=*/false, GlobalValue::PrivateLinkage,
                             Data, Name);
}

/// One serves all of a function's calls.
AllocaInst &makeFrame(Function &F, ArrayRef<LibraryCall> Calls) {
  size_t WordCount = 0;
  for (const LibraryCall &Found : Calls)
    WordCount = std::max(WordCount, Found.Words.size());
  IRBuilder<> Builder(&*F.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  return *Builder.CreateAlloca(
      ArrayType::get(Builder.getInt64Ty(), WordsOffset / sizeof(uint64_t) + WordCount), nullptr,
      "pollyufc.call");
}

Instruction *getPointAfter(CallBase &Call) {
  auto *Invoke = dyn_cast<InvokeInst>(&Call);
  if (!Invoke)
    return Call.getNextNode();
  BasicBlock *Next = Invoke->getNormalDest();
  if (!Next->getSinglePredecessor())
    Next = SplitEdge(Invoke->getParent(), Next);
  return &*Next->getFirstInsertionPt();
}

/// \p Site may be null.
void bracket(const LibraryCall &Found, Value *Site, AllocaInst &Frame) {
  IRBuilder<> Builder(Found.Call);
  auto At = [&](size_t Offset) {
    return Builder.CreateConstInBoundsGEP1_64(Builder.getInt8Ty(), &Frame, Offset);
  };
  Builder.CreateStore(&getCallee(*Found.Call->getModule(), Found),
                      At(offsetof(pollyufc_library_call, callee)));
  Builder.CreateStore(Site ? Site : ConstantPointerNull::get(Builder.getPtrTy()),
                      At(offsetof(pollyufc_library_call, site)));
  Builder.CreateStore(At(WordsOffset), At(offsetof(pollyufc_library_call, words)));
  if (Found.Beta)
    Builder.CreateStore(Found.Beta, At(offsetof(pollyufc_library_call, beta)));
  for (auto [Index, Word] : enumerate(Found.Words))
    if (!StringRef("Wadhop").contains(Found.Routine.parameters[Index]))
      Builder.CreateStore(Word->getType()->isPointerTy()
                              ? Word
                              : Builder.CreateSExtOrTrunc(Word, Builder.getInt64Ty()),
                          At(WordsOffset + Index * sizeof(uint64_t)));
  emitBracketCall(Builder, Bracket::Enter, &Frame);
  Builder.SetInsertPoint(getPointAfter(*Found.Call));
  Builder.SetCurrentDebugLocation(Found.Call->getDebugLoc());
  if (Found.Call->getType()->isPointerTy())
    Builder.CreateStore(Found.Call, At(offsetof(pollyufc_library_call, result)));
  emitBracketCall(Builder, Bracket::Exit, &Frame);
}

CallRecord &addRecord(const LibraryCall &Found, Session &State) {
  Function &F = *Found.Call->getFunction();
  CallRecord &Record = State.Calls.emplace_back();
  Record.Symbol = Found.Symbol;
  Record.Routine = Found.Routine;
  Record.Region.Start = Place(F, Found.Call->getDebugLoc());
  Record.Region.Phases = {Record.Region.Start};
  Record.Region.FixedCapKHz = getFixedCapKHz(F);
  Record.Region.IsParallel = Found.Routine.family <= POLLYUFC_FAMILY_LAPACK;
  return Record;
}

void bracketCalls(Function &F, LibraryCallFinder &Finder, FunctionAnalysisManager &FAM,
                  Session &State, SiteConstants &Shared, bool WantsSizes) {
  SmallVector<LibraryCall> Calls = Finder.findAll(F);
  SmallVector<std::pair<const LibraryCall *, CallRecord *>> Regions;
  // Unrolling copies a call, but the user wrote one.
  DenseMap<std::pair<const void *, StringRef>, CallRecord *> ByPlace;
  auto RecordOf = [&](const LibraryCall &Found) -> CallRecord *& {
    const void *Location = Found.Call->getDebugLoc().get();
    return ByPlace[{Location ? Location : Found.Call, Found.Symbol}];
  };
  for (const LibraryCall &Found : Calls)
    if (pollyufc_routine_is_region(&Found.Routine) && !RecordOf(Found))
      Regions.emplace_back(&Found, RecordOf(Found) = &addRecord(Found, State));
  if (WantsSizes && !Regions.empty()) {
    FAM.invalidate(F, PreservedAnalyses::none());
    findCallSizes(Regions, FAM.getResult<ScalarEvolutionAnalysis>(F), State.Options);
  }
  if (Calls.empty() || State.Options.Link == LinkKind::None)
    return;
  FAM.invalidate(F, PreservedAnalyses::none());
  for (auto [Found, Record] : Regions) {
    getSite(Record->Region, *F.getParent());
    completeSite(Record->Region, State.Options, Shared);
  }
  AllocaInst &Frame = makeFrame(F, Calls);
  for (const LibraryCall &Found : Calls)
    bracket(Found, RecordOf(Found) ? &*RecordOf(Found)->Region.Site : nullptr, Frame);
}

/// Each thread waits from the end of a parallel construct's body: the first until the fork returns,
/// and the others until their next body. A serial construct calls its body directly.
void bracketJoins(Function &Body) {
  SmallVector<CallBase *> Starts;
  for (User *U : Body.users())
    if (auto *Call = dyn_cast<CallBase>(U))
      Starts.push_back(Call);
  if (!Body.hasLocalLinkage() ||
      none_of(Starts, [](CallBase *C) { return classifyOpenMPCall(*C) == OpenMPCall::Fork; }))
    return;
  IRBuilder<> Builder(&*Body.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  emitBracketCall(Builder, Bracket::WaitEnd, {});
  for (BasicBlock &Block : Body)
    if (isa<ReturnInst>(Block.getTerminator()) && !Block.getTerminatingMustTailCall()) {
      Builder.SetInsertPoint(Block.getTerminator());
      emitBracketCall(Builder, Bracket::WaitBegin, Builder.getInt64(0));
    }
  for (CallBase *Start : Starts) {
    Builder.SetInsertPoint(getPointAfter(*Start));
    emitBracketCall(Builder, Bracket::WaitEnd, {});
  }
}

} // namespace

void pollyufc::emitBrackets(ArrayRef<Function *> Functions, FunctionAnalysisManager &FAM,
                            Session &State, bool WantsSizes) {
  LibraryCallFinder Finder;
  SiteConstants Shared;
  for (Function *F : Functions) {
    if (isLeftAlone(*F) || F->hasOptNone() || !mayCallRuntime(*F))
      continue;
    bracketCalls(*F, Finder, FAM, State, Shared, WantsSizes);
    if (State.Options.Link != LinkKind::None)
      bracketJoins(*F);
  }
}
