// Loop analyses for code that no analysis manager knows in its present state.
#ifndef POLLYUFC_PLUGIN_SUPPORT_LOOPANALYSES_H
#define POLLYUFC_PLUGIN_SUPPORT_LOOPANALYSES_H

#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/Module.h"

namespace pollyufc {

struct LoopAnalyses {
  explicit LoopAnalyses(llvm::Function &F)
      : Library(F.getParent()->getTargetTriple()), TLI(Library), AC(F), DT(F), LI(DT),
        SE(F, TLI, AC, DT, LI) {}

  llvm::TargetLibraryInfoImpl Library;
  llvm::TargetLibraryInfo TLI;
  llvm::AssumptionCache AC;
  llvm::DominatorTree DT;
  llvm::LoopInfo LI;
  llvm::ScalarEvolution SE;
};

} // namespace pollyufc

#endif
