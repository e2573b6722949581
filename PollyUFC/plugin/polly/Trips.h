// The lengths of a nest's loops, as sizes that Polly reads without cases.
#ifndef POLLYUFC_PLUGIN_POLLY_TRIPS_H
#define POLLYUFC_PLUGIN_POLLY_TRIPS_H

#include "plugin/polly/Premises.h"

#include "llvm/IR/PassManager.h"

namespace llvm {
class Loop;
} // namespace llvm

namespace pollyufc {

/// Computes the lengths before \p At, and sets the iterations, the pitch and, if \p IsShared, the
/// chunk's length in \p Assumed. Returns false if the length of \p Root is not known there.
bool countTrips(llvm::Loop &Root, llvm::Instruction *At, bool IsShared,
                llvm::FunctionAnalysisManager &FAM, Premises &Assumed);

/// Counts the iterations of \p L from 0, in 64 bits.
llvm::PHINode *addCounter(llvm::Loop &L);

} // namespace pollyufc

#endif
