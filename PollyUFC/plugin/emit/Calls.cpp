#include "plugin/emit/Calls.h"

#include "client/abi.h"
#include "plugin/emit/Site.h"
#include "plugin/region/Nest.h"
#include "plugin/region/Session.h"
#include "support/assert.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using namespace pollyufc;

static constexpr StringLiteral EnterName = "pollyufc_site_enter";
static constexpr StringLiteral SwitchName = "pollyufc_site_switch";
static constexpr StringLiteral ExitName = "pollyufc_site_exit";
static constexpr StringLiteral SampleName = "pollyufc_sample";
static constexpr StringLiteral BracketNames[] = {"pollyufc_library_enter", "pollyufc_library_exit",
                                                 "pollyufc_wait_begin", "pollyufc_wait_end"};
static constexpr StringLiteral MarkEnterName = "pollyufc_mark_enter";
static constexpr StringLiteral MarkExitName = "pollyufc_mark_exit";
static constexpr StringLiteral ProgressName = "pollyufc_progress";
static constexpr StringLiteral RowTestName = "pollyufc_rows_are_apart";

/// Later arrays count as cold on every entry.
static constexpr size_t MaxAddresses = 12;

/// An opaque call would stop hoisting and scalar promotion in the loops around it.
static CallInst *emitCall(IRBuilderBase &Builder, StringRef Name, Type *Result,
                          ArrayRef<Value *> Arguments, MemoryEffects Effects) {
  Function *Caller = Builder.GetInsertBlock()->getParent();
  LLVMContext &Ctx = Caller->getContext();
  AttrBuilder Promises(Ctx);
  Promises.addAttribute(Attribute::NoUnwind).addAttribute(Attribute::WillReturn);
  Promises.addAttribute(Attribute::NoCallback).addMemoryAttr(Effects);
  AttributeList Attributes = AttributeList::get(Ctx, AttributeList::FunctionIndex, Promises);
  auto Types = map_to_vector(Arguments, [](Value *V) { return V->getType(); });
  // A static function of the program may have the same name.
  if (GlobalValue *Own = Caller->getParent()->getNamedValue(Name); Own && Own->hasLocalLinkage())
    Own->setName(Name + ".local");
  FunctionCallee Callee = Caller->getParent()->getOrInsertFunction(
      Name, FunctionType::get(Result, Types, false), Attributes);
  // An ifunc resolver may run before the PLT works, and lazy binding takes kilobytes of stack.
  if (auto *Declared = dyn_cast<Function>(Callee.getCallee()))
    Declared->addFnAttr(Attribute::NonLazyBind);
  CallInst *Call = Builder.CreateCall(Callee, Arguments);
  Call->setAttributes(Attributes);
  if (Caller->hasFnAttribute(Attribute::StrictFP))
    Call->addFnAttr(Attribute::StrictFP);
  return Call;
}

static CallInst *emitRuntimeCall(IRBuilder<> &Builder, StringRef Name, RegionRecord &Region,
                                 ArrayRef<Value *> Rest) {
  SmallVector<Value *> Arguments{&getSite(Region, *Builder.GetInsertBlock()->getModule())};
  append_range(Arguments, Rest);
  return emitCall(Builder, Name, Name == EnterName ? Builder.getInt64Ty() : Builder.getVoidTy(),
                  Arguments, MemoryEffects::inaccessibleOrArgMemOnly());
}

/// An address keeps no provenance, so that the array still counts as not escaped.
static Value *toInt64(IRBuilder<> &Builder, Value *V) {
  if (!V)
    return Builder.getInt64(0);
  if (V->getType()->isPointerTy())
    return Builder.CreateZExtOrTrunc(Builder.CreatePtrToAddr(V), Builder.getInt64Ty());
  return Builder.CreateIntCast(V, Builder.getInt64Ty(), !V->getType()->isIntegerTy(1));
}

/// One buffer serves all of a function's calls, so that its frame does not grow with their number.
/// It is the first instruction, where the next call finds it. An inlined one has a lifetime.
AllocaInst *pollyufc::getValueBuffer(Function &F, size_t Count) {
  constexpr StringLiteral Mark = "pollyufc.values";
  BasicBlock &Entry = F.getEntryBlock();
  IRBuilder<> Builder(&Entry, Entry.begin());
  auto *Wanted = ArrayType::get(Builder.getInt64Ty(), std::max<size_t>(Count, 1));
  auto *Buffer = dyn_cast<AllocaInst>(&Entry.front());
  if (!Buffer || !Buffer->getMetadata(Mark) ||
      any_of(Buffer->users(), IsaPred<LifetimeIntrinsic>)) {
    Buffer = Builder.CreateAlloca(Wanted, nullptr, Mark);
    Buffer->setMetadata(Mark, MDNode::get(F.getContext(), {}));
  } else if (Buffer->getAllocatedType()->getArrayNumElements() < Count) {
    Buffer->setAllocatedType(Wanted);
  }
  return Buffer;
}

void pollyufc::emitEnter(RegionRecord &Region, const Nest &Described, unsigned Phase,
                         Value *Threads, Expander Expand, Instruction *At) {
  SmallVector<const SCEV *> Wanted;
  for (const Nest::Size &Size : Described.Sizes)
    Wanted.push_back(Size.Value);
  Region.AddressCount = std::min(Described.Arrays.size(), MaxAddresses);
  for (const Nest::Array &Array : ArrayRef(Described.Arrays).take_front(Region.AddressCount))
    Wanted.push_back(Array.Address);

  POLLYUFC_ASSERT(Described.fitsSummary() && Phase < Described.Phases.size());
  AllocaInst *Values = getValueBuffer(*At->getFunction(), Wanted.size());
  IRBuilder<> Builder(At);
  Type *Int64 = Builder.getInt64Ty();
  for (auto [Index, Expression] : enumerate(Wanted)) {
    Value *V = toInt64(Builder, Expression ? Expand(Expression, At) : nullptr);
    Builder.CreateStore(V, Builder.CreateConstInBoundsGEP1_64(Int64, Values, Index));
  }
  CallInst *Call =
      emitRuntimeCall(Builder, EnterName, Region,
                      {Values, Builder.getInt32(Phase), Threads ? Threads : Builder.getInt32(1)});
  Call->addParamAttr(1, Attribute::ReadOnly);
  Call->addParamAttr(1, Attribute::getWithCaptureInfo(At->getContext(), CaptureInfo::none()));
}

void pollyufc::emitSwitch(RegionRecord &Region, unsigned Phase, Instruction *At) {
  IRBuilder<> Builder(At);
  emitRuntimeCall(Builder, SwitchName, Region, Builder.getInt32(Phase));
}

void pollyufc::emitExit(RegionRecord &Region, Instruction *At) {
  IRBuilder<> Builder(At);
  emitRuntimeCall(Builder, ExitName, Region, {});
}

CallInst *pollyufc::emitSample(IRBuilderBase &Builder, ArrayRef<Value *> Arguments) {
  CallInst *Call = emitCall(Builder, SampleName, Builder.getInt32Ty(), Arguments,
                            MemoryEffects::inaccessibleOrArgMemOnly());
  Call->addParamAttr(1, Attribute::getWithCaptureInfo(Call->getContext(), CaptureInfo::none()));
  return Call;
}

void pollyufc::emitBracketCall(IRBuilderBase &Builder, Bracket Which, ArrayRef<Value *> Arguments) {
  emitCall(Builder, BracketNames[static_cast<unsigned>(Which)], Builder.getVoidTy(), Arguments,
           Which >= Bracket::WaitBegin ? MemoryEffects::inaccessibleMemOnly()
                                       : MemoryEffects::unknown());
}

Value *pollyufc::emitGateTest(IRBuilderBase &Builder, Value *Mark) {
  auto Load = [&](Type *Kind, Value *Address) {
    LoadInst *Loaded = Builder.CreateLoad(Kind, Address);
    Loaded->setAtomic(AtomicOrdering::Monotonic);
    Loaded->setNoSanitizeMetadata();
    return Loaded;
  };
  Value *Gate =
      Load(Builder.getPtrTy(), Builder.CreateConstInBoundsGEP1_64(Builder.getInt8Ty(), Mark,
                                                                  offsetof(pollyufc_mark, gate)));
  return Builder.CreateIsNotNull(Load(Builder.getInt32Ty(), Gate));
}

Value *pollyufc::emitMarkEnter(IRBuilderBase &Builder, Value *Mark, Value *Threads) {
  return emitCall(Builder, MarkEnterName, Builder.getInt64Ty(), {Mark, Threads},
                  MemoryEffects::inaccessibleOrArgMemOnly());
}

/// It is reached only if the runtime has answered the enter.
void pollyufc::emitMarkExit(IRBuilderBase &Builder, Value *Mark) {
  emitCall(Builder, MarkExitName, Builder.getVoidTy(), Mark,
           MemoryEffects::inaccessibleOrArgMemOnly())
      ->addFnAttr(Attribute::get(Builder.getContext(), GuardedAttribute));
}

Value *pollyufc::emitProgress(IRBuilderBase &Builder, Value *Site) {
  return emitCall(Builder, ProgressName, Builder.getInt64Ty(), Site,
                  MemoryEffects::inaccessibleOrArgMemOnly());
}

CallInst *pollyufc::emitRowTest(IRBuilderBase &Builder, ArrayRef<Value *> Members, unsigned Count,
                                Value *Iterations) {
  AllocaInst *Words = getValueBuffer(*Builder.GetInsertBlock()->getParent(), Members.size());
  for (auto [Index, Member] : enumerate(Members))
    Builder.CreateStore(Member,
                        Builder.CreateConstInBoundsGEP1_64(Builder.getInt64Ty(), Words, Index));
  CallInst *Call =
      emitCall(Builder, RowTestName, Builder.getInt32Ty(),
               {Words, Builder.getInt32(Count), Iterations}, MemoryEffects::readOnly());
  Call->addParamAttr(0, Attribute::getWithCaptureInfo(Call->getContext(), CaptureInfo::none()));
  return Call;
}

Value *pollyufc::emitTeamQuery(const char *Name, Instruction *At) {
  IRBuilder<> Builder(At);
  return emitCall(Builder, Name, Builder.getInt32Ty(), {},
                  MemoryEffects::inaccessibleMemOnly(ModRefInfo::Ref));
}

/// Programs define omp_get_thread_num and its like themselves, for builds without OpenMP. These
/// names are reserved, and belong to the runtime that the construct already calls.
static Value *emitBoundQuery(StringRef Name, Instruction *At) {
  IRBuilder<> Builder(At);
  Value *NoLocation = ConstantPointerNull::get(Builder.getPtrTy());
  return emitCall(Builder, Name, Builder.getInt32Ty(), NoLocation,
                  MemoryEffects::inaccessibleMemOnly(ModRefInfo::Ref));
}

Value *pollyufc::emitThreadNumber(Instruction *At) {
  return emitBoundQuery("__kmpc_bound_thread_num", At);
}

Value *pollyufc::emitTeamSize(Instruction *At) {
  return emitBoundQuery("__kmpc_bound_num_threads", At);
}

bool pollyufc::mayCallRuntime(const Function &F) {
  return !is_contained({CallingConv::X86_INTR, CallingConv::PreserveAll, CallingConv::AnyReg},
                       F.getCallingConv()) &&
         !F.hasFnAttribute("no_caller_saved_registers") && !F.hasFnAttribute("interrupt");
}

static StringRef getCalleeName(const Instruction &I) {
  const auto *Call = dyn_cast<CallInst>(&I);
  return Call && Call->getCalledFunction() ? Call->getCalledFunction()->getName() : "";
}

bool pollyufc::isRuntimeCall(const Instruction &I) {
  return is_contained({EnterName, SwitchName, ExitName, SampleName}, getCalleeName(I));
}

bool pollyufc::isRuntimeOrBracketCall(const Instruction &I) {
  return isRuntimeCall(I) || is_contained(BracketNames, getCalleeName(I)) ||
         is_contained({MarkEnterName, MarkExitName, ProgressName, RowTestName}, getCalleeName(I));
}

bool pollyufc::isEnterCall(const Instruction &I) { return getCalleeName(I) == EnterName; }

bool pollyufc::isExitCall(const Instruction &I) { return getCalleeName(I) == ExitName; }

bool pollyufc::isProgressCall(const Instruction &I) { return getCalleeName(I) == ProgressName; }

bool pollyufc::isLibraryEnterCall(const Instruction &I) {
  return getCalleeName(I) == BracketNames[static_cast<unsigned>(Bracket::Enter)];
}

/// Whether \p Block ends inside a region, given whether it starts in one.
static bool endsInside(const BasicBlock &Block, bool Inside) {
  for (const Instruction &I : Block)
    if (isRuntimeCall(I))
      Inside = getCalleeName(I) != ExitName;
  return Inside;
}

SmallPtrSet<const BasicBlock *, 32> pollyufc::findBlocksInRegions(const Function &F) {
  SmallPtrSet<const BasicBlock *, 32> Inside;
  SmallVector<const BasicBlock *> Open;
  for (const BasicBlock &Block : F)
    if (any_of(Block, isRuntimeCall)) {
      Inside.insert(&Block);
      if (endsInside(Block, false))
        Open.push_back(&Block);
    }
  while (!Open.empty())
    for (const BasicBlock *Next : successors(Open.pop_back_val()))
      if (Inside.insert(Next).second)
        Open.push_back(Next);
  return Inside;
}

/// The runtime's state is inaccessible memory, and a site is a global.
template <typename FunctionOrCall> static void widen(FunctionOrCall &Target) {
  if (Target.getAttributes().hasFnAttr(Attribute::Memory))
    Target.setMemoryEffects(Target.getAttributes().getMemoryEffects() |
                            MemoryEffects::inaccessibleMemOnly() |
                            MemoryEffects(IRMemLocation::Other, ModRefInfo::ModRef));
  for (Attribute::AttrKind Kind : {Attribute::NoFree, Attribute::NoSync, Attribute::Speculatable})
    Target.removeFnAttr(Kind);
}

void pollyufc::widenAttributes(Module &M) {
  SmallPtrSet<Function *, 16> Seen;
  SmallVector<Function *> Open;
  for (StringRef Name : {EnterName, ExitName, BracketNames[0], BracketNames[3], MarkEnterName})
    if (Function *Runtime = M.getFunction(Name))
      Open.push_back(Runtime);
  while (!Open.empty())
    for (User *U : Open.pop_back_val()->users()) {
      auto *Call = dyn_cast<CallBase>(U);
      if (!Call)
        continue;
      if (!isRuntimeOrBracketCall(*Call))
        widen(*Call);
      if (Seen.insert(Call->getFunction()).second) {
        widen(*Call->getFunction());
        Open.push_back(Call->getFunction());
      }
    }
}
