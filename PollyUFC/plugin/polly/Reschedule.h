// The one door to Polly. Nothing outside this folder includes its headers or knows its options.
#ifndef POLLYUFC_PLUGIN_POLLY_RESCHEDULE_H
#define POLLYUFC_PLUGIN_POLLY_RESCHEDULE_H

#include "llvm/IR/PassManager.h"
#include "llvm/Passes/OptimizationLevel.h"

namespace pollyufc {

struct Session;

/// Reschedules the nests of \p F that gain from it, and makes each SCoP a region. \p Canonicalize
/// is for a function that LLVM has yet to simplify, and otherwise null. Returns whether \p F has
/// new code; if not, only the metadata of its loops may have changed.
bool rescheduleNests(llvm::Function &F, llvm::FunctionPassManager *Canonicalize,
                     llvm::FunctionAnalysisManager &FAM, Session &State);

/// Brings fresh loops into the form that Polly expects.
llvm::FunctionPassManager buildCanonicalization(llvm::OptimizationLevel Level);

/// Stops `-mllvm -polly` from running Polly a second time, after us.
void disableStockPolly();

} // namespace pollyufc

#endif
