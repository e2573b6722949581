// From a chain of loop nests that run one after the other to the nest that the analysis reads.
#ifndef POLLYUFC_PLUGIN_LOOPS_LOOPNEST_H
#define POLLYUFC_PLUGIN_LOOPS_LOOPNEST_H

#include "plugin/loops/Measures.h"
#include "plugin/region/Nest.h"
#include "plugin/support/Refusal.h"

#include <variant>

namespace pollyufc {

/// Where the phases of one nest start.
struct PhaseStarts {
  unsigned First;
  /// Where an outer loop holds several nests, each is a phase, from First on.
  llvm::SmallVector<llvm::Loop *> Inner;
};

struct LoopChain {
  Nest Described;
  /// For each nest of the chain.
  std::vector<PhaseStarts> Starts;
  std::vector<llvm::SmallVector<Measure, 0>> Measures;
  /// For each statement; null for a transfer or the start of a phase.
  std::vector<llvm::BasicBlock *> Blocks;
};

std::variant<LoopChain, Refusal> describeLoops(llvm::ArrayRef<const LoopFacts *> Chain,
                                               isl::ctx Isl, unsigned long Quota, LoopContext &Ctx);

} // namespace pollyufc

#endif
