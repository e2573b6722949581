// Gives a described nest its sampled sizes, as far as its summary has room for them.
#ifndef POLLYUFC_PLUGIN_LOOPS_ESTIMATES_H
#define POLLYUFC_PLUGIN_LOOPS_ESTIMATES_H

#include "plugin/loops/Measures.h"
#include "plugin/region/Nest.h"

namespace pollyufc {

/// The tests on data that a block runs under.
struct Guard {
  /// The first block behind the innermost of them, and the last block of that loop before any.
  /// Null if there is no test.
  llvm::BasicBlock *Guarded = nullptr, *Among = nullptr;
  /// The dimensions around the innermost test.
  unsigned Depth = 0;
  /// The tests that count as passing half the time, and those of them that lie in outer loops.
  unsigned Halvings = 0, OuterHalvings = 0;
};

/// Where a statement of a Nest comes from.
struct StatementOrigin {
  const LoopFacts *Facts;
  unsigned Depth;
  Guard Tests;
  /// One for each of the statement's accesses.
  llvm::SmallVector<const AccessFacts *> Accesses;
};

/// Fills in the indirect accesses and the conditions of the statements that come from \p Facts.
/// Returns what to sample on entry to that nest.
llvm::SmallVector<Measure, 0> addEstimates(Nest &Out, llvm::ArrayRef<StatementOrigin> Origins,
                                           const LoopFacts &Facts, isl::ctx Isl, LoopContext &Ctx);

} // namespace pollyufc

#endif
