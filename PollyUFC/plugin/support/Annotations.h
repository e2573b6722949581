// What users ask of single functions, through __attribute__((annotate("pollyufc:..."))).
#ifndef POLLYUFC_PLUGIN_SUPPORT_ANNOTATIONS_H
#define POLLYUFC_PLUGIN_SUPPORT_ANNOTATIONS_H

#include "llvm/ADT/SmallPtrSet.h"

#include <cstdint>

namespace llvm {
class Function;
class Module;
} // namespace llvm

namespace pollyufc {

/// Turns annotations into attributes, and keeps their functions from being inlined, which would
/// lose them. A bad annotation is an error of the compile.
void applyAnnotations(llvm::Module &M);

/// The functions that may yet be inlined into an annotated one, and come under its annotation.
llvm::SmallPtrSet<const llvm::Function *, 8> findAnnotatedCallees(const llvm::Module &M);

bool isLeftAlone(const llvm::Function &F);

/// 0 where the model chooses.
uint32_t getFixedCapKHz(const llvm::Function &F);

} // namespace pollyufc

#endif
