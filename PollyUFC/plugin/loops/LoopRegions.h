// Makes regions of the loop nests that Polly did not generate, and leaves their code as it is.
#ifndef POLLYUFC_PLUGIN_LOOPS_LOOPREGIONS_H
#define POLLYUFC_PLUGIN_LOOPS_LOOPREGIONS_H

#include "llvm/IR/Metadata.h"
#include "llvm/IR/PassManager.h"

namespace pollyufc {

struct Session;

/// The functions' analyses are invalid afterwards. The link step takes only the nests with the note
/// \p Deferral.
void instrumentLoops(llvm::ArrayRef<llvm::Function *> Functions, llvm::FunctionAnalysisManager &FAM,
                     Session &State, const llvm::MDNode *Deferral = nullptr);

} // namespace pollyufc

#endif
