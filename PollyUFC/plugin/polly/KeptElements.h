// LLVM keeps a[j + 1] in a register, to be the next iteration's a[j]. To Polly that is a scalar
// which ties all rows together.
#ifndef POLLYUFC_PLUGIN_POLLY_KEPTELEMENTS_H
#define POLLYUFC_PLUGIN_POLLY_KEPTELEMENTS_H

#include "llvm/IR/PassManager.h"

namespace llvm {
class Loop;
} // namespace llvm

namespace pollyufc {

/// Loads such elements anew in each iteration. The loops must be in simplified form.
void reloadKeptElements(llvm::Loop &Root, llvm::FunctionAnalysisManager &FAM);

} // namespace pollyufc

#endif
