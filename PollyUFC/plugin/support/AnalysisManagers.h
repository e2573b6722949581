// The analyses for passes that run outside the compiler's pipeline.
#ifndef POLLYUFC_PLUGIN_SUPPORT_ANALYSISMANAGERS_H
#define POLLYUFC_PLUGIN_SUPPORT_ANALYSISMANAGERS_H

#include "llvm/Passes/PassBuilder.h"

namespace pollyufc {

struct AnalysisManagers {
  explicit AnalysisManagers(llvm::TargetMachine &TM) : Builder(&TM) {
    Builder.registerModuleAnalyses(Modules);
    Builder.registerCGSCCAnalyses(Components);
    Builder.registerFunctionAnalyses(Functions);
    Builder.registerLoopAnalyses(Loops);
    Builder.crossRegisterProxies(Loops, Functions, Components, Modules);
  }

  llvm::PassBuilder Builder;
  llvm::LoopAnalysisManager Loops;
  llvm::FunctionAnalysisManager Functions;
  llvm::CGSCCAnalysisManager Components;
  llvm::ModuleAnalysisManager Modules;
};

} // namespace pollyufc

#endif
