// What the processor that a function is compiled for can do.
#ifndef POLLYUFC_PLUGIN_SUPPORT_TARGET_H
#define POLLYUFC_PLUGIN_SUPPORT_TARGET_H

namespace llvm {
class Function;
} // namespace llvm

namespace pollyufc {

bool hasFusedMultiplyAdd(const llvm::Function &F);

} // namespace pollyufc

#endif
