// Turns a nest's memset and memcpy back into the loops that LLVM made them of.
#ifndef POLLYUFC_PLUGIN_POLLY_TRANSFERS_H
#define POLLYUFC_PLUGIN_POLLY_TRANSFERS_H

#include "plugin/polly/Premises.h"

namespace llvm {
class Loop;
} // namespace llvm

namespace pollyufc {

/// A plain memcpy, or a memset of zeros.
bool isSimpleTransfer(const llvm::Instruction &I);

/// For those whose length is known before \p At. Their elements are those that the nest stores
/// elsewhere. Returns whether there were any; then all analyses are stale.
bool expandTransfers(llvm::Loop &Root, llvm::Instruction *At, Premises &Assumed);

} // namespace pollyufc

#endif
