// Runs Polly's phases, with our own work between its schedule optimizer and its code generator.
#ifndef POLLYUFC_PLUGIN_POLLY_SCOPSTAGE_H
#define POLLYUFC_PLUGIN_POLLY_SCOPSTAGE_H

#include "llvm/IR/PassManager.h"

namespace pollyufc {

struct Session;

/// Reschedules the SCoPs of \p F that gain from it, and makes each a region. \p Prepare brings
/// loops into the form that Polly expects. Returns whether \p F has new code; if not, only the
/// metadata of its loops may have changed.
bool transformScops(llvm::Function &F, llvm::FunctionPassManager &Prepare,
                    llvm::FunctionAnalysisManager &FAM, Session &State);

} // namespace pollyufc

#endif
