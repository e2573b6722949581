// Carries what the tuner proved about innermost loops through Polly's code generator, to LLVM.
#ifndef POLLYUFC_PLUGIN_POLLY_LOOPMARKS_H
#define POLLYUFC_PLUGIN_POLLY_LOOPMARKS_H

#include "plugin/polly/Tuning.h"

namespace llvm {
class Function;
}

namespace pollyufc {

/// A source loop's place in the function's preorder, which lasts through the canonicalization. New
/// loops have none.
inline constexpr char NumberProperty[] = "pollyufc.number";

/// A mark that puts the facts on each loop that is generated from the band below it.
isl::id makeLoopMark(isl::ctx Ctx, llvm::Function &F, const pollyufc_loop_facts &Facts);

/// Turns the facts on the loops of \p F into access groups, alias scopes, hints and
/// micro-kernels. No analysis of it stays valid.
void applyLoopMarks(llvm::Function &F);

} // namespace pollyufc

#endif
