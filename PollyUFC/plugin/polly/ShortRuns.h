// A run of a few iterations would notice the tests before the new code, and the region around the
// source's version. So it takes a copy of the source's loops that has neither.
#ifndef POLLYUFC_PLUGIN_POLLY_SHORTRUNS_H
#define POLLYUFC_PLUGIN_POLLY_SHORTRUNS_H

#include "llvm/IR/IRBuilder.h"

namespace polly {
class Scop;
}

namespace pollyufc {

/// The length of each loop around a statement, in 64 bits.
using LoopLengths = llvm::SmallVector<llvm::Value *, 4>;

/// About the iterations of the longest of \p Nests, in as few instructions as can be.
llvm::Value *emitIterations(llvm::ArrayRef<LoopLengths> Nests, llvm::IRBuilderBase &B);

struct ShortRuns {
  /// If it is an instruction, short runs leave right after it.
  llvm::Value *Iterations;
  /// It dominates the source's version, and nothing else.
  llvm::BasicBlock *Source;
};

/// For a SCoP whose new code has just been generated.
ShortRuns planShortRuns(polly::Scop &S);

/// Spoils all analyses.
void emitShortRuns(const ShortRuns &Planned);

} // namespace pollyufc

#endif
