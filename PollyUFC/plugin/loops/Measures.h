// The sizes that only a nest's data can give, and the probe that measures them.
#ifndef POLLYUFC_PLUGIN_LOOPS_MEASURES_H
#define POLLYUFC_PLUGIN_LOOPS_MEASURES_H

#include "client/sampler.h"
#include "plugin/loops/Probe.h"

namespace pollyufc {

struct Measure {
  pollyufc_measure_kind Kind;
  /// The outermost and the innermost loop that change what is measured. For a length, the last is
  /// the loop itself, or the one around the transfer.
  const llvm::Loop *First, *Last;
  /// For a length or a share: the block whose runs it is a mean over.
  llvm::BasicBlock *Among = nullptr;
  /// For a share.
  llvm::BasicBlock *Guarded = nullptr;
  /// For a locality.
  llvm::SmallVector<const AccessFacts *, 1> Accesses = {};
  /// For the length of a transfer.
  llvm::MemIntrinsic *Transfer = nullptr;
  /// What stands for it among the sizes.
  const llvm::SCEV *Size = nullptr;

  /// The innermost loop in which a probe picks an iteration.
  const llvm::Loop *innermostPicked() const;
};

/// The measure of the mean length of \p L, without its size.
Measure measureLength(const llvm::Loop &L, const LoopFacts &Facts, LoopContext &Ctx);
Measure measureLength(llvm::MemIntrinsic &Transfer, const LoopFacts &Facts, LoopContext &Ctx);

/// The words that client/sampler.h asks for, or none if \p Code cannot compute them.
llvm::SmallVector<llvm::Value *, 2> emitWords(const Measure &Wanted, Probe &Code);

/// Leaves the function as it was.
bool canSample(const Measure &Wanted, const LoopFacts &Facts, LoopContext &Ctx);

} // namespace pollyufc

#endif
