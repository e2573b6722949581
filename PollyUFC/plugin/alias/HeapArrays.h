// Tells LLVM that arrays behind a file's own pointers lie apart.
//
// After `static double *u; u = malloc(...)`, LLVM takes a store to u[i] to change any other array,
// and any variable whose address was ever taken. It then neither keeps values in registers nor
// vectorises. But a pointer that holds only fresh allocations of its own can reach neither. If its
// value is never passed on, no other pointer can reach its array either.
#ifndef POLLYUFC_PLUGIN_ALIAS_HEAPARRAYS_H
#define POLLYUFC_PLUGIN_ALIAS_HEAPARRAYS_H

#include "llvm/IR/PassManager.h"

namespace pollyufc {

/// Puts alias scopes on the accesses of \p Functions, and removes the loads that those make
/// needless.
void separateHeapArrays(llvm::Module &M, llvm::ArrayRef<llvm::Function *> Functions,
                        llvm::FunctionAnalysisManager &FAM);

} // namespace pollyufc

#endif
