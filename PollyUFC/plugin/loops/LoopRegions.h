// Makes regions of the loop nests that Polly did not generate, and leaves their code as it is.
#ifndef POLLYUFC_PLUGIN_LOOPS_LOOPREGIONS_H
#define POLLYUFC_PLUGIN_LOOPS_LOOPREGIONS_H

#include "llvm/IR/PassManager.h"

namespace pollyufc {

struct Session;

/// The analyses of \p F are invalid afterwards.
void instrumentLoops(llvm::ArrayRef<llvm::Function *> Functions, llvm::FunctionAnalysisManager &FAM,
                     Session &State);

} // namespace pollyufc

#endif
