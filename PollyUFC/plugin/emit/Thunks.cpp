#include "plugin/emit/Thunks.h"

#include "plugin/emit/Calls.h"
#include "plugin/region/Session.h"
#include "plugin/support/Target.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsX86.h"
#include "llvm/IR/Module.h"

#include <map>

using namespace llvm;
using namespace pollyufc;

/// Only with more are the vector registers saved too. A lone short nest would feel that.
static constexpr int ManyNests = 16;

/// Caller and thunk must agree on how wide the registers are.
static constexpr StringLiteral CpuAttribute = "target-cpu", FeaturesAttribute = "target-features";

/// LLVM would clear the upper halves of the vector registers just after restoring them. The thunk
/// does so itself, before it calls code that may lack AVX.
static Function *createThunk(const CallInst &Call) {
  const Function &Caller = *Call.getFunction();
  Function *Callee = Call.getCalledFunction();
  Function *Thunk = Function::createWithDefaultAttr(
      Call.getFunctionType(), GlobalValue::InternalLinkage, Callee->getAddressSpace(),
      Callee->getName() + ".thunk", Callee->getParent());
  Thunk->setCallingConv(Call.getCallingConv());
  for (Attribute::AttrKind Kind : {Attribute::NoInline, Attribute::NoUnwind})
    Thunk->addFnAttr(Kind);
  Thunk->addFnAttr(DoneAttribute);
  if (Caller.hasFnAttribute(CpuAttribute))
    Thunk->addFnAttr(Caller.getFnAttribute(CpuAttribute));
  StringRef Features = Caller.getFnAttribute(FeaturesAttribute).getValueAsString();
  Thunk->addFnAttr(FeaturesAttribute,
                   (Features + (Features.empty() ? "" : ",") + "-vzeroupper").str());
  IRBuilder<> Builder(BasicBlock::Create(Thunk->getContext(), "", Thunk));
  if (Call.getCallingConv() == CallingConv::PreserveAll && hasX86Features(Caller, "+avx"))
    Builder.CreateIntrinsic(Intrinsic::x86_avx_vzeroupper, {});
  CallInst *Inner =
      Builder.CreateCall(Callee, SmallVector<Value *>(make_pointer_range(Thunk->args())));
  Inner->getType()->isVoidTy() ? Builder.CreateRetVoid() : Builder.CreateRet(Inner);
  return Thunk;
}

static bool needsThunk(const Instruction &I) { return isRuntimeCall(I) || isProgressCall(I); }

void pollyufc::emitThunks(Module &M) {
  if (M.getTargetTriple().getArch() != Triple::x86_64)
    return;
  std::map<std::tuple<StringRef, StringRef, StringRef, CallingConv::ID>, Function *> Thunks;
  for (Function *F : SmallVector<Function *>(make_pointer_range(M))) {
    int Nests = count_if(instructions(*F), isEnterCall);
    if (Nests == 0)
      continue;
    CallingConv::ID Convention = Nests > ManyNests && hasX86Features(*F, "+sse2,-soft-float")
                                     ? CallingConv::PreserveAll
                                     : CallingConv::PreserveMost;
    for (Instruction &I : make_filter_range(instructions(*F), needsThunk)) {
      auto &Call = cast<CallInst>(I);
      Function *&Thunk = Thunks[{
          Call.getCalledFunction()->getName(), F->getFnAttribute(CpuAttribute).getValueAsString(),
          F->getFnAttribute(FeaturesAttribute).getValueAsString(), Convention}];
      Call.setCallingConv(Convention);
      if (!Thunk)
        Thunk = createThunk(Call);
      Call.setCalledFunction(Thunk);
    }
  }
}
