// Gives a loop that OpenMP has collapsed its two or three loops back.
#ifndef POLLYUFC_PLUGIN_POLLY_COLLAPSE_H
#define POLLYUFC_PLUGIN_POLLY_COLLAPSE_H

#include "llvm/IR/PassManager.h"

namespace llvm {
class BasicBlock;
class Loop;
} // namespace llvm

namespace pollyufc {

struct Uncollapsed {
  /// The headers of the nest over whole rows, and of the loops before and after it.
  llvm::BasicBlock *Rows, *Head, *Tail;
};

/// A chunk starts and ends within a row. So \p L becomes three parts, in the same order: the rest
/// of its first row, a nest over whole rows, and what is left. With three loops, a row is a
/// whole plane. Then all analyses are stale.
std::optional<Uncollapsed> uncollapse(llvm::Loop &L, llvm::FunctionAnalysisManager &FAM);

} // namespace pollyufc

#endif
