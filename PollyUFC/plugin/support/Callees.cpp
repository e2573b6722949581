#include "plugin/support/Callees.h"

#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Operator.h"

using namespace llvm;
using namespace pollyufc;

namespace {

struct OpenMPFunction {
  StringLiteral Prefix;
  OpenMPCall Kind;
  unsigned LeastArguments;
};

constexpr OpenMPFunction OpenMPFunctions[] = {
    {"__kmpc_fork_call", OpenMPCall::Fork, ForkBody + 1},
    {"__kmpc_for_static_init_", OpenMPCall::StaticInit, StaticUpperSlot + 1},
    {"__kmpc_dispatch_init_", OpenMPCall::DispatchInit, DispatchUpper + 1},
    {"__kmpc_dispatch_next_", OpenMPCall::DispatchNext, NextUpperSlot + 1},
    {"__kmpc_for_static_fini", OpenMPCall::LoopEnd, 0},
    {"__kmpc_dispatch_deinit", OpenMPCall::LoopEnd, 0},
    {"__kmpc_barrier", OpenMPCall::Barrier, 0},
    {"__kmpc_", OpenMPCall::Other, 0},
};

/// An outlined body takes two numbers of its thread first.
constexpr unsigned BodyFirstShared = 2;

/// The callee, if its code comes from elsewhere and the call has its type.
const Function *getExternalCallee(const CallBase &Call) {
  const Function *Callee = Call.getCalledFunction();
  return Callee && Callee->isDeclarationForLinker() ? Callee : nullptr;
}

/// A function of the system's that only computes, and takes about as long as one of libm's.
bool isBriefCall(const CallBase &Call) {
  const Function *Callee = getExternalCallee(Call);
  StringRef Name = Callee ? Callee->getName() : "";
  auto IsMath = [](StringRef Stem) {
    return is_contained({"cabs",  "carg",   "cexp",   "clog",  "cpow",   "csqrt",
                         "csin",  "ccos",   "ctan",   "csinh", "ccosh",  "ctanh",
                         "frexp", "modf",   "sincos", "ilogb", "lround", "llround",
                         "lrint", "llrint", "j0",     "j1",    "jn",     "erfc"},
                        Stem);
  };
  return IsMath(Name) || (Name.ends_with("f") && IsMath(Name.drop_back())) ||
         is_contained({"rand", "rand_r", "random", "drand48", "erand48", "lrand48",
                       "omp_get_thread_num", "omp_get_num_threads"},
                      Name);
}

} // namespace

/// Flang writes _QMmodulePname, with capitals only between the parts.
std::string pollyufc::getSourceName(StringRef Symbol) {
  StringRef Stem = Symbol.split('.').first;
  if (Stem.starts_with("_Q"))
    return Stem.substr(Stem.find_last_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ") + 1).str();
  std::string Name = (Stem.empty() ? Symbol : Stem).str();
  ItaniumPartialDemangler Demangler;
  if (!Stem.starts_with("_Z") || Demangler.partialDemangle(Name.c_str()) || !Demangler.isFunction())
    return demangle(Name);
  return std::unique_ptr<char, void (*)(void *)>(Demangler.getFunctionName(nullptr, nullptr), free)
      .get();
}

bool pollyufc::isMathCall(const CallBase &Call, const TargetLibraryInfo &TLI) {
  const Function *Callee = getExternalCallee(Call);
  if (!Callee || any_of(Call.args(), [](const Use &A) { return A->getType()->isPointerTy(); }))
    return false;
  // LLVM has no entry for these, but their names are reserved for the compiler.
  if (is_contained({"__muldc3", "__mulsc3", "__divdc3", "__divsc3"}, Callee->getName()))
    return true;
  // The vectoriser has put a vector library's function in place of libm's.
  if (Callee->getName().starts_with("_ZGV"))
    return Call.getType()->isFPOrFPVectorTy();
  LibFunc Known;
  return TLI.getLibFunc(Call, Known) && TLI.has(Known) && Call.getType()->isFloatingPointTy();
}

bool pollyufc::isPureButForErrno(const CallBase &Call, const TargetLibraryInfo &TLI) {
  return isMathCall(Call, TLI) && Call.willReturn() && Call.doesNotThrow() && !Call.isStrictFP() &&
         Call.onlyWritesMemory();
}

bool pollyufc::isOpaqueCall(const Instruction &I, const TargetLibraryInfo &TLI) {
  const auto *Call = dyn_cast<CallBase>(&I);
  if (!Call || isa<MemIntrinsic>(Call) || isMathCall(*Call, TLI) || isBriefCall(*Call))
    return false;
  const auto *Builtin = dyn_cast<IntrinsicInst>(Call);
  return !Builtin || !(Builtin->doesNotAccessMemory() || Builtin->isAssumeLikeIntrinsic() ||
                       isa<ConstrainedFPIntrinsic>(Builtin) ||
                       is_contained({Intrinsic::prefetch, Intrinsic::stacksave,
                                     Intrinsic::stackrestore, Intrinsic::fake_use},
                                    Builtin->getIntrinsicID()));
}

bool pollyufc::mayCallVectorLibrary(const Function &F, const TargetLibraryInfo &TLI) {
  return any_of(instructions(F), [&](const Instruction &I) {
    const auto *Call = dyn_cast<CallInst>(&I);
    return Call && Call->getCalledFunction() && !(isa<FPMathOperator>(I) && I.hasApproxFunc()) &&
           TLI.isFunctionVectorizable(Call->getCalledFunction()->getName());
  });
}

OpenMPCall pollyufc::classifyOpenMPCall(const Value &V) {
  const auto *Call = dyn_cast<CallBase>(&V);
  const Function *Callee = Call ? getExternalCallee(*Call) : nullptr;
  if (Callee)
    for (const OpenMPFunction &Known : OpenMPFunctions)
      if (Callee->getName().starts_with(Known.Prefix) && Call->arg_size() >= Known.LeastArguments)
        return Known.Kind;
  return OpenMPCall::None;
}

bool pollyufc::isOpenMPCall(const Instruction &I) {
  return classifyOpenMPCall(I) != OpenMPCall::None;
}

bool pollyufc::startsWorksharing(const Instruction &I) {
  return is_contained({OpenMPCall::StaticInit, OpenMPCall::DispatchInit}, classifyOpenMPCall(I));
}

SmallVector<Function *> pollyufc::findOutlinedBodies(Function &F) {
  SmallVector<Function *> Bodies;
  for (Instruction &I : instructions(F))
    if (isa<CallBase>(I))
      for (Value *Operand : I.operands())
        if (auto *Body = dyn_cast<Function>(Operand); Body && Body->hasLocalLinkage())
          if (isOpenMPCall(I) || Body->getName().contains(".omp_outlined"))
            Bodies.push_back(Body);
  return Bodies;
}

Value *pollyufc::findSharedValue(Argument &A) {
  Function &Body = *A.getParent();
  auto Fork = find_if(Body.users(),
                      [](const User *U) { return classifyOpenMPCall(*U) == OpenMPCall::Fork; });
  unsigned Place = A.getArgNo() - BodyFirstShared + ForkFirstShared;
  if (Fork == Body.user_end() || A.getArgNo() < BodyFirstShared ||
      Place >= cast<CallBase>(*Fork)->arg_size() || cast<CallBase>(*Fork)->getFunction() == &Body)
    return nullptr;
  Value *Shared = cast<CallBase>(*Fork)->getArgOperand(Place);
  if (!isa<AllocaInst>(Shared))
    return isa<ZExtInst>(Shared) ? cast<ZExtInst>(Shared)->getOperand(0) : Shared;
  Value *Stored = nullptr;
  for (User *U : Shared->users())
    if (auto *Store = dyn_cast<StoreInst>(U); Store && Store->getPointerOperand() == Shared) {
      if (Stored)
        return nullptr;
      Stored = Store->getValueOperand();
    }
  return Stored;
}
