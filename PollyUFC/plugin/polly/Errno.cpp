#include "plugin/polly/Errno.h"

#include "plugin/support/Callees.h"

#include "polly/ScopInfo.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"

#include <cerrno>

using namespace llvm;
using namespace pollyufc;

/// The one error that a function of libm can report, or 0.
static int findOnlyError(const CallInst &Call, const TargetLibraryInfo &TLI) {
  LibFunc Known;
  if (Call.doesNotAccessMemory() || !isPureButForErrno(Call, TLI) || !TLI.getLibFunc(Call, Known))
    return 0;
  if (is_contained({LibFunc_sqrt, LibFunc_sqrtf, LibFunc_sin, LibFunc_sinf, LibFunc_cos,
                    LibFunc_cosf, LibFunc_acos, LibFunc_acosf, LibFunc_acosh, LibFunc_acoshf},
                   Known))
    return EDOM;
  if (is_contained({LibFunc_exp, LibFunc_expf, LibFunc_exp2, LibFunc_exp2f, LibFunc_expm1,
                    LibFunc_expm1f, LibFunc_sinh, LibFunc_sinhf, LibFunc_cosh, LibFunc_coshf,
                    LibFunc_tanh, LibFunc_tanhf},
                   Known))
    return ERANGE;
  return 0;
}

void ErrnoCalls::hide(Function &F, FunctionAnalysisManager &FAM) {
  const LoopInfo &LI = FAM.getResult<LoopAnalysis>(F);
  const TargetLibraryInfo &TLI = FAM.getResult<TargetLibraryAnalysis>(F);
  SmallVector<CallInst *> Calls;
  for (Instruction &I : instructions(F))
    if (auto *Call = dyn_cast<CallInst>(&I);
        Call && LI.getLoopFor(I.getParent()) && findOnlyError(*Call, TLI))
      Calls.push_back(Call);
  if (!all_equal(map_range(Calls, [&](CallInst *Call) { return findOnlyError(*Call, TLI); })))
    return;
  for (CallInst *Call : Calls) {
    Hidden[Call] = Call->getAttributes();
    Call->setDoesNotAccessMemory();
  }
}

/// errno is one int, which is no variable of the program's.
static bool mayAccessErrno(Instruction &I, ScalarEvolution &SE) {
  Value *Address = getLoadStorePointerOperand(&I);
  return Address && !getLoadStoreType(&I)->isFPOrFPVectorTy() &&
         !isa<AllocaInst, GlobalVariable>(getUnderlyingObject(Address)) &&
         !SE.containsAddRecurrence(SE.getSCEV(Address));
}

/// Polly drops what no store needs.
static bool stillRuns(polly::Scop &S, CallInst &Call) {
  return any_of(S, [&](polly::ScopStmt &Stmt) {
    return Stmt.represents(Call.getParent()) && (Call.getParent() != Stmt.getEntryBlock() ||
                                                 is_contained(Stmt.getInstructions(), &Call));
  });
}

bool ErrnoCalls::keepsErrno(polly::Scop &S, bool IsParallel) const {
  auto Inside = make_filter_range(Hidden.keys(), [&](CallInst *Call) { return S.contains(Call); });
  if (Inside.empty())
    return true;
  auto Looks = [&](BasicBlock *Block) {
    return any_of(*Block, [&](Instruction &I) { return mayAccessErrno(I, *S.getSE()); });
  };
  return !IsParallel && none_of(S.blocks(), Looks) &&
         all_of(Inside, [&](CallInst *Call) { return stillRuns(S, *Call); });
}

void ErrnoCalls::reveal(const polly::Scop *S) {
  Hidden.remove_if([&](const auto &Entry) {
    bool Reveals = !S || S->contains(Entry.first);
    if (Reveals)
      Entry.first->setAttributes(Entry.second);
    return Reveals;
  });
}
