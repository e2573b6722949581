// What the processor that a function is compiled for can do.
#ifndef POLLYUFC_PLUGIN_SUPPORT_TARGET_H
#define POLLYUFC_PLUGIN_SUPPORT_TARGET_H

namespace llvm {
class Function;
class StringRef;
} // namespace llvm

namespace pollyufc {

/// \p Features is a list such as "+avx,-avx512f". False unless \p F is for x86.
bool hasX86Features(const llvm::Function &F, llvm::StringRef Features);

bool hasFusedMultiplyAdd(const llvm::Function &F);

} // namespace pollyufc

#endif
