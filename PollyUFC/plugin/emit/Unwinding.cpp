#include "plugin/emit/Unwinding.h"

#include "plugin/emit/Linkage.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace pollyufc;

static constexpr StringLiteral UnwoundName = "pollyufc_unwound";

/// vfork returns twice as well, but takes no buffer.
static bool isSetjmp(const CallInst &Call) {
  return Call.getIntrinsicID() == Intrinsic::eh_sjlj_setjmp ||
         (Call.canReturnTwice() && !Call.arg_empty() && Call.getType()->isIntegerTy());
}

/// The Itanium ABI starts every handler with this call. One that only terminates does not count.
static bool isCatch(const CallInst &Call) {
  const auto *Next = dyn_cast<CallInst>(Call.getNextNode());
  return Call.getCalledOperand()->getName() == "__cxa_begin_catch" &&
         !(Next && Next->doesNotReturn());
}

void pollyufc::emitUnwoundCalls(Module &M) {
  if (M.getNamedValue(UnwoundName))
    return;
  SmallVector<CallInst *> Landings;
  for (Function &F : M)
    for (Instruction &I : instructions(F))
      if (auto *Call = dyn_cast<CallInst>(&I);
          Call && !Call->isMustTailCall() && (isSetjmp(*Call) || isCatch(*Call)))
        Landings.push_back(Call);
  if (Landings.empty())
    return;

  Function *Unwound = declareNotice(M, UnwoundName);
  for (CallInst *Landing : Landings) {
    IRBuilder<> Builder(Landing->getNextNode());
    if (isSetjmp(*Landing))
      Builder.SetInsertPoint(SplitBlockAndInsertIfThen(
          Builder.CreateIsNotNull(Landing), Builder.GetInsertPoint(), /*Unreachable=*/false));
    Builder.setIsFPConstrained(Landing->isStrictFP());
    Builder.CreateCall(Unwound);
  }
  weakenCallee(*Unwound);
}
