// LTO inlines callees that the compile step gave regions. Where a nest hands each call another part
// of its arrays, the whole is the better region: the parts may each be too short to count.
#ifndef POLLYUFC_PLUGIN_LOOPS_INNERREGIONS_H
#define POLLYUFC_PLUGIN_LOOPS_INNERREGIONS_H

#include "llvm/IR/Metadata.h"
#include "llvm/IR/PassManager.h"

namespace pollyufc {

/// Takes such regions out of the nests with the note \p Deferral that can then be modelled. The
/// loops must be simplified.
void removeInnerRegions(llvm::Function &F, llvm::FunctionAnalysisManager &FAM,
                        const llvm::MDNode &Deferral);

} // namespace pollyufc

#endif
