// The iteration in which a loop leaves by one of its exits.
#ifndef POLLYUFC_PLUGIN_LOOPS_TRIPCOUNT_H
#define POLLYUFC_PLUGIN_LOOPS_TRIPCOUNT_H

#include "plugin/loops/LoopFacts.h"

namespace pollyufc {

struct TripCount {
  /// Counted from 0, and affine in the nest. It may be negative where the loop is never entered.
  std::optional<Polynomial> Last;
  bool IsUpperBound = false;
  /// There is a formula, affine or not.
  bool IsKnown = false;
};

/// Adds the sizes that the count uses to \p Facts.
TripCount countTrips(const llvm::Loop &L, llvm::BasicBlock &Exiting, LoopFacts &Facts,
                     LoopContext &Ctx);

} // namespace pollyufc

#endif
