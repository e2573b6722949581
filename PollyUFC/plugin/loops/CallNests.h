// Chooses the nests that take their callees in.
#ifndef POLLYUFC_PLUGIN_LOOPS_CALLNESTS_H
#define POLLYUFC_PLUGIN_LOOPS_CALLNESTS_H

#include "plugin/loops/InlinedCalls.h"
#include "plugin/loops/LoopFacts.h"
#include "plugin/loops/VisibleCallees.h"

namespace pollyufc {

/// Inlines the calls of the largest nests of \p F that can then be modelled, and no others.
void inlineVisibleCalls(llvm::Function &F, llvm::FunctionAnalysisManager &FAM,
                        VisibleCallees &Callees, InlinedCalls &Inlined);

/// Helpers are often unrolled by hand, with hundreds of accesses to a few small blocks. Within a
/// statement of a callee, those that touch or overlap become one.
void mergeCalleeAccesses(LoopFacts &Facts, const InlinedCalls &Inlined);

} // namespace pollyufc

#endif
