// From an address to an array and an offset: exact where it is affine, and else an estimate.
#ifndef POLLYUFC_PLUGIN_LOOPS_ADDRESSES_H
#define POLLYUFC_PLUGIN_LOOPS_ADDRESSES_H

#include "plugin/loops/LoopFacts.h"

namespace pollyufc {

/// What makes some values change inside a nest.
struct Variation {
  /// Loops around the values' user, from the outermost in.
  llvm::SmallVector<const llvm::Loop *, 2> Loops;
  /// They rest on a load whose address moves in the nest.
  bool HasLoad = false;
};

Variation findVariation(llvm::ArrayRef<const llvm::SCEV *> Values, const llvm::BasicBlock *User,
                        const LoopFacts &Facts, LoopContext &Ctx);

/// Whether \p L can never be long enough for a nest of its own.
bool isShort(const llvm::Loop &L, llvm::ScalarEvolution &SE);

/// Fills in the array and the offset of \p Access, and adds their sizes to \p Facts. Fails where
/// the address only moves between runs of a nest further in, which is then better modelled alone.
bool resolveAddress(AccessFacts &Access, LoopFacts &Facts, LoopContext &Ctx);

} // namespace pollyufc

#endif
