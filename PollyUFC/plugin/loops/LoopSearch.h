// Finds the largest nests of a function that can be modelled, and which of them follow each other.
#ifndef POLLYUFC_PLUGIN_LOOPS_LOOPSEARCH_H
#define POLLYUFC_PLUGIN_LOOPS_LOOPSEARCH_H

#include "plugin/loops/LoopFacts.h"

#include <deque>

namespace pollyufc {

struct Session;

/// Nests that run one after the other, with no unknown code between them.
struct FoundChain {
  llvm::SmallVector<const LoopFacts *> Nests;
  /// The compiler made other versions of these loops, and one of those runs at the report's sizes.
  bool IsUnused = false;
};

struct FoundLoops {
  std::deque<LoopFacts> Nests;
  std::vector<FoundChain> Chains;
};

/// Each nest that stays out is added to the session's skipped ones, once.
FoundLoops searchLoops(llvm::Function &F, LoopContext &Ctx, Session &State,
                       const llvm::MDNode *Deferral);

} // namespace pollyufc

#endif
