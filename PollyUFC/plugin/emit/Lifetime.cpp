#include "plugin/emit/Lifetime.h"

#include "plugin/emit/Linkage.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"

#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

using namespace llvm;
using namespace pollyufc;

using Arguments = ArrayRef<Use>;

static bool isNumber(const Value *Argument, uint64_t Number) {
  const auto *Known = dyn_cast<ConstantInt>(Argument);
  return Known && Known->equalsInt(Number);
}

/// A null filter only asks whether the kernel has seccomp.
static bool isNullFilter(Arguments Given) {
  const auto *Filter = Given.size() > 2 ? dyn_cast<Constant>(Given[2]) : nullptr;
  return Filter && Filter->isNullValue();
}

/// A ban on the time-stamp counter counts as one, as it makes the clock fault.
static bool prctlAddsFilter(Arguments Given) {
  if (Given.size() > 1 && isNumber(Given[0], PR_SET_TSC))
    return !isNumber(Given[1], PR_TSC_ENABLE);
  return Given.size() > 1 && isNumber(Given[0], PR_SET_SECCOMP) &&
         !(isNumber(Given[1], SECCOMP_MODE_FILTER) && isNullFilter(Given));
}

/// The C library has no function for it, so programs wrap it, and the operation may be unknown.
static bool seccompAddsFilter(Arguments Given) {
  return !Given.empty() &&
         (!isa<Constant>(Given[0]) || isNumber(Given[0], SECCOMP_SET_MODE_STRICT) ||
          (isNumber(Given[0], SECCOMP_SET_MODE_FILTER) && !isNullFilter(Given)));
}

/// The numbers of system calls are this host's. Another target's filter is left to the runtime.
static bool addsFilter(StringRef Name, Arguments Given) {
  if (Name == "syscall" && !Given.empty())
    return (isNumber(Given[0], SYS_prctl) && prctlAddsFilter(Given.drop_front())) ||
           (isNumber(Given[0], SYS_seccomp) && seccompAddsFilter(Given.drop_front()));
  return Name == "seccomp_load" || (Name == "prctl" && prctlAddsFilter(Given));
}

static bool skipsDestructors(StringRef Name, Arguments) {
  return is_contained({"_exit", "_Exit", "quick_exit", "daemon", "execl", "execle", "execlp",
                       "execv", "execve", "execveat", "execvp", "execvpe", "fexecve"},
                      Name);
}

static void emitBefore(Module &M, bool (*Matches)(StringRef, Arguments), StringRef Name) {
  if (M.getNamedValue(Name))
    return;
  SmallVector<CallBase *> Calls;
  for (Function &F : M)
    for (Instruction &I : instructions(F))
      if (auto *Call = dyn_cast<CallBase>(&I);
          Call && Matches(Call->getCalledOperand()->getName(),
                          Arguments(Call->arg_begin(), Call->arg_end())))
        Calls.push_back(Call);
  if (Calls.empty())
    return;

  Function *Callee = declareNotice(M, Name);
  for (CallBase *Call : Calls) {
    IRBuilder<> Builder(Call);
    Builder.setIsFPConstrained(Call->isStrictFP());
    Builder.CreateCall(Callee);
  }
  weakenCallee(*Callee);
}

void pollyufc::emitLifetimeCalls(Module &M) {
  emitBefore(M, addsFilter, "pollyufc_stop");
  emitBefore(M, skipsDestructors, "pollyufc_flush");
}
