// The plugin's work in a linker, after LTO has optimised the code. A link without the plugin only
// leaves the deferred nests without regions.
#ifndef POLLYUFC_PLUGIN_LINKSTEP_H
#define POLLYUFC_PLUGIN_LINKSTEP_H

#include "llvm/IR/PassManager.h"

namespace pollyufc {

struct Settings;

/// In the compile step: defers each loop of \p F that calls a function of another file.
void deferCalls(llvm::Function &F, llvm::FunctionAnalysisManager &FAM, const Settings &Options);

/// Models the nests that the compile step deferred. Any thread may call this.
void instrumentDeferred(llvm::Module &M, llvm::FunctionAnalysisManager &FAM);

} // namespace pollyufc

#endif
