// Whether the strides of a nest's accesses promise that another order of its loops is faster.
#ifndef POLLYUFC_PLUGIN_POLLY_STRIDES_H
#define POLLYUFC_PLUGIN_POLLY_STRIDES_H

#include "llvm/ADT/STLFunctionalExtras.h"

namespace llvm {
class Instruction;
class Loop;
class LoopInfo;
class Value;
} // namespace llvm

namespace pollyufc {

class Invariants;
class SampleRun;

/// LLVM unrolls a loop of this many iterations, which leaves little to reorder.
constexpr int64_t ShortTrips = 8;

/// Whether \p V is computed in \p L from an instruction that \p IsSource accepts.
bool dependsOn(llvm::Value *V, const llvm::Loop &L,
               llvm::function_ref<bool(llvm::Instruction &)> IsSource);

bool isRowPointer(const llvm::Instruction &I);

/// An access to an array's element, and not to a size or a pointer.
bool isElement(llvm::Instruction &I, Invariants &Fixed);

bool promisesGain(const llvm::Loop &Root, const llvm::LoopInfo &LI, SampleRun &Run,
                  Invariants &Fixed);

} // namespace pollyufc

#endif
