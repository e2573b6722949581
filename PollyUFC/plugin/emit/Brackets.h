// The calls to the runtime around library calls, and where a team of OpenMP threads joins.
#ifndef POLLYUFC_PLUGIN_EMIT_BRACKETS_H
#define POLLYUFC_PLUGIN_EMIT_BRACKETS_H

#include "llvm/IR/PassManager.h"

namespace pollyufc {

struct Session;

/// For the end of the pipeline, where they hinder no optimization. \p WantsSizes fills the calls'
/// records for a report.
void emitBrackets(llvm::ArrayRef<llvm::Function *> Functions, llvm::FunctionAnalysisManager &FAM,
                  Session &State, bool WantsSizes);

} // namespace pollyufc

#endif
