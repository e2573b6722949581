// The calls that keep a loop out of the model, and what its user can do about each.
#ifndef POLLYUFC_PLUGIN_LOOPS_OBSTACLES_H
#define POLLYUFC_PLUGIN_LOOPS_OBSTACLES_H

#include "plugin/support/Refusal.h"

#include "llvm/ADT/ArrayRef.h"

namespace llvm {
class CallBase;
class DominatorTree;
class Instruction;
class Loop;
class TargetLibraryInfo;
} // namespace llvm

namespace pollyufc {

/// Whether \p I is a warning or a critical section behind a test, in an innermost loop that has
/// other work. It is taken to be rare. A \p Root that holds other loops too stays a frame, so that
/// those can be sampled.
bool isRareCall(const llvm::Instruction &I, const llvm::Loop &Root, const llvm::DominatorTree &DT);

/// Blames the one of \p Calls, which are opaque, that says most.
Refusal explainCalls(llvm::ArrayRef<const llvm::CallBase *> Calls,
                     const llvm::TargetLibraryInfo &TLI);

} // namespace pollyufc

#endif
