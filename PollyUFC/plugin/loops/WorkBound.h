// A bound on a nest's work that costs a few instructions, so that short runs can skip the runtime.
#ifndef POLLYUFC_PLUGIN_LOOPS_WORKBOUND_H
#define POLLYUFC_PLUGIN_LOOPS_WORKBOUND_H

#include "plugin/loops/LoopFacts.h"

namespace pollyufc {

/// Operations in one run of \p Part, a loop of the nest, or of the whole if that is null. The
/// result can be computed on entry to the nest. It may wrap for absurd sizes, which at worst leaves
/// a run uncapped.
/// \p Longest bounds the lengths that are sampled.
const llvm::SCEV *boundOperations(const LoopFacts &Facts, const llvm::Loop *Part,
                                  const llvm::SCEV *Longest, LoopContext &Ctx);

} // namespace pollyufc

#endif
