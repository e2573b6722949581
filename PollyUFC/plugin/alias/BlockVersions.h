// Versions functions on whether their arguments overlap.
//
// A routine on small blocks, such as a 5 x 5 solve, has no loop for LLVM to put an alias check
// before. It must load its operands anew after each store, and stays scalar. Such a function gets
// a copy with noalias arguments, which it calls when a test finds that the blocks lie apart.
#ifndef POLLYUFC_PLUGIN_ALIAS_BLOCKVERSIONS_H
#define POLLYUFC_PLUGIN_ALIAS_BLOCKVERSIONS_H

#include "llvm/IR/PassManager.h"

namespace pollyufc {

/// Versions those of \p Functions whose copy, after \p Simplify, has enough fewer accesses.
void versionOnOverlap(llvm::ArrayRef<llvm::Function *> Functions,
                      llvm::FunctionPassManager &Simplify, llvm::FunctionAnalysisManager &FAM);

} // namespace pollyufc

#endif
