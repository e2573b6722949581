// Some defaults leave it to LLVM how a result is rounded, and LLVM decides by the code around it.
#ifndef POLLYUFC_PLUGIN_POLLY_ROUNDING_H
#define POLLYUFC_PLUGIN_POLLY_ROUNDING_H

#include "llvm/IR/PassManager.h"

namespace pollyufc {

/// Whether \p F has products and sums that the compiler may fuse unasked, as flang does. What it
/// will fuse is known only once the function has been simplified.
bool contractsByDefault(const llvm::Function &F);

/// Null, or in words for the user why other loops would round differently in \p F.
const char *findLooseRounding(llvm::Function &F, llvm::FunctionAnalysisManager &FAM);

/// Fuses now what the back end would fuse, and forbids all other contraction.
void pinContractions(llvm::Function &F);

} // namespace pollyufc

#endif
