#include "plugin/loops/Obstacles.h"

#include "plugin/loops/VisibleCallees.h"
#include "plugin/support/Callees.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;
using namespace pollyufc;

namespace {

/// Of the functions that are searched for what keeps a callee out.
constexpr size_t MaxCallees = 16;

bool startsWithAny(StringRef Name, ArrayRef<StringRef> Prefixes) {
  return any_of(Prefixes, [&](StringRef Prefix) { return Name.starts_with(Prefix); });
}

bool isOutputOrLock(const Instruction &I) {
  const auto *Call = dyn_cast<CallInst>(&I);
  const Function *Callee = Call ? Call->getCalledFunction() : nullptr;
  return Callee && Callee->isDeclarationForLinker() &&
         (is_contained({"printf", "fprintf", "__printf_chk", "__fprintf_chk", "puts", "fputs",
                        "putchar", "fputc", "fwrite", "fflush", "_FortranAioEndIoStatement"},
                       Callee->getName()) ||
          startsWithAny(Callee->getName(),
                        {"_FortranAioOutput", "_FortranAioBeginExternalListOutput",
                         "_FortranAioBeginExternalFormattedOutput", "_ZNSo",
                         "_ZSt16__ostream_insert", "__kmpc_critical", "__kmpc_end_critical"}));
}

/// No user can move its code to another file.
bool isOfSystem(const Function &F, const TargetLibraryInfo &TLI) {
  LibFunc Known;
  return TLI.getLibFunc(F, Known) || F.isIntrinsic() ||
         startsWithAny(F.getName(), {"__", "_Fortran", "_ZSt", "_ZNS", "_ZNKS", "MPI_", "mpi_",
                                     "_QMmpi", "omp_", "pthread_", "pollyufc_"});
}

Refusal explainCall(const CallBase &Call, const TargetLibraryInfo &TLI) {
  const Function *Callee = Call.getCalledFunction();
  if (!Callee)
    return {Reason::SystemCall,
            Call.isInlineAsm() ? "inline assembly" : "a function through a pointer"};
  if (isOpenMPCall(Call))
    return {classifyOpenMPCall(Call) == OpenMPCall::Fork ? Reason::Fork : Reason::Construct};
  if (Callee->getName().starts_with("_FortranAio"))
    return {Reason::SystemCall, "Fortran's input or output"};
  return {isOfSystem(*Callee, TLI) ? Reason::SystemCall : Reason::Call,
          getSourceName(Callee->getName())};
}

const Function *findBody(const CallBase &Call) {
  const Function *Callee = Call.getCalledFunction();
  return Callee && !Callee->isDeclarationForLinker() ? Callee : nullptr;
}

Refusal explainBody(const Function &Callee, const TargetLibraryInfo &TLI) {
  std::string Name = getSourceName(Callee.getName());
  SmallSetVector<const Function *, MaxCallees> Reached;
  Reached.insert(&Callee);
  const CallBase *Outside = nullptr;
  for (size_t Next = 0; Next < std::min(Reached.size(), MaxCallees); ++Next) {
    const Function &F = *Reached[Next];
    SmallVector<std::pair<const BasicBlock *, const BasicBlock *>> BackEdges;
    FindFunctionBackedges(F, BackEdges);
    if (!BackEdges.empty())
      return {Reason::Kernel, Name};
    SmallPtrSet<const BasicBlock *, 16> Returning = findReturningBlocks(F);
    for (const BasicBlock &Block : F)
      for (const Instruction &I : Block) {
        if (!Returning.contains(&Block) || !isOpaqueCall(I, TLI))
          continue;
        if (classifyOpenMPCall(I) == OpenMPCall::Fork)
          return {Reason::Kernel, Name};
        if (const Function *Inner = findBody(cast<CallBase>(I)))
          Reached.insert(Inner);
        else if (!Outside)
          Outside = cast<CallBase>(&I);
      }
  }
  if (!Outside)
    return {Reason::Uncountable, Name};
  Refusal Cause = explainCall(*Outside, TLI);
  if (!Cause.Callee.empty())
    Cause.Callee = Name + ", which calls " + Cause.Callee;
  return Cause;
}

} // namespace

bool pollyufc::isRareCall(const Instruction &I, const Loop &Root, const DominatorTree &DT) {
  if (!isOutputOrLock(I))
    return false;
  const Loop *L = &Root;
  while (L->getSubLoops().size() == 1)
    L = L->getSubLoops().front();
  auto Works = [](const BasicBlock *Block) {
    return none_of(*Block, isOutputOrLock) && any_of(*Block, [](const Instruction &Other) {
             return isa<StoreInst>(Other) ||
                    (Other.isBinaryOp() && Other.getType()->isFPOrFPVectorTy());
           });
  };
  return L->isInnermost() && L->contains(&I) && L->getLoopLatch() &&
         !DT.dominates(I.getParent(), L->getLoopLatch()) && any_of(L->blocks(), Works);
}

Refusal pollyufc::explainCalls(ArrayRef<const CallBase *> Calls, const TargetLibraryInfo &TLI) {
  auto Forks = [](const CallBase *Call) { return classifyOpenMPCall(*Call) == OpenMPCall::Fork; };
  if (any_of(Calls, Forks))
    return {Reason::Fork};
  for (const CallBase *Call : Calls)
    if (!findBody(*Call))
      return explainCall(*Call, TLI);
  Refusal Cause{Reason::Uncountable};
  for (const CallBase *Call : Calls.take_front(MaxCallees))
    if (Cause.Why == Reason::Uncountable)
      Cause = explainBody(*findBody(*Call), TLI);
  return Cause;
}
