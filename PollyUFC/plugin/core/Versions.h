// Follows the tags to the final code of each statement, and picks the versions that will run.
#ifndef POLLYUFC_PLUGIN_CORE_VERSIONS_H
#define POLLYUFC_PLUGIN_CORE_VERSIONS_H

#include "plugin/core/Tags.h"
#include "plugin/support/LoopAnalyses.h"

#include <map>

namespace pollyufc::core {

/// What is timed as a unit: one trip of an innermost loop, or a block outside the innermost loops.
struct Snippet {
  /// The header comes first.
  llvm::SmallVector<llvm::BasicBlock *, 1> Blocks;
  bool IsLoop;

  llvm::BasicBlock *header() const { return Blocks.front(); }
};

/// A snippet, seen from one of the statements that it runs.
struct Version {
  Snippet Code;
  unsigned Copy;
  double Instances;           ///< In one trip.
  double Share;               ///< Of the snippet's time.
  unsigned Lanes;             ///< Of its widest access.
  bool ReadsColumnAsRow;      ///< Whether it takes a column's elements to be next to each other.
  unsigned Instructions;      ///< Of the snippet's IR.
  unsigned EntryInstructions; ///< Around it, at each entry.
  unsigned Span = 1;          ///< Iterations of the tagged loop in one trip.
  bool IsUnrolled = false;    ///< Whether the statement's innermost loop lies inside one trip.

  bool isVector() const { return Lanes > 1; }
};

/// A version that takes what the main one leaves. It is not compiled: an operation costs about the
/// same whatever its lanes, so its time follows from the main one's.
struct Remainder {
  unsigned Span;
  float Slowdown;
};

struct StatementCode {
  Version Main;
  unsigned MaxIterations;
  llvm::SmallVector<Remainder, 2> Remainders;
};

using RegionCode = std::map<unsigned, StatementCode>;

/// Appends the function's versions that can run. They outlast its analyses.
void findVersions(LoopAnalyses &Loops, const TagIndex &Tags, std::vector<Version> &Versions);

std::map<unsigned, RegionCode> chooseVersions(llvm::ArrayRef<Version> Versions,
                                              const TagIndex &Tags);

} // namespace pollyufc::core

#endif
