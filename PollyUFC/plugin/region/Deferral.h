// Under LTO a nest that calls another file is deferred to the link step, which may see the callee.
// The note on its loop carries the options of its compile, which the linker never gets.
#ifndef POLLYUFC_PLUGIN_REGION_DEFERRAL_H
#define POLLYUFC_PLUGIN_REGION_DEFERRAL_H

#include "plugin/support/Settings.h"

namespace llvm {
class GlobalVariable;
class Instruction;
class Loop;
class MDNode;
} // namespace llvm

namespace pollyufc {

void deferToLink(const llvm::Loop &L, const Settings &Options);

/// The note of the loop that \p Latch closes, or null. Equal options have the same note.
const llvm::MDNode *findDeferral(const llvm::Instruction &Latch);

bool isDeferredWith(const llvm::Loop &L, const llvm::MDNode &Note);

/// Notes that \p Mark stands in for a region of \p L, if that is deferred.
void noteStandIn(const llvm::Loop &L, llvm::GlobalVariable &Mark);

/// Takes out the entry to that mark, which would cut the region into strips.
void removeStandIn(const llvm::Loop &L);

/// Sets what a site and its calls depend on. Fails for the note of another release.
bool readDeferral(const llvm::MDNode &Note, Settings &Options);

} // namespace pollyufc

#endif
