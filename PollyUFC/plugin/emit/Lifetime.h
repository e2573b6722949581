// Tells the runtime of the calls after which it can do nothing more: those that add a seccomp
// filter, and those that end the program without its destructors.
#ifndef POLLYUFC_PLUGIN_EMIT_LIFETIME_H
#define POLLYUFC_PLUGIN_EMIT_LIFETIME_H

namespace llvm {
class Module;
} // namespace llvm

namespace pollyufc {

/// The regions may be another module's. The references are weak, so they need no runtime.
void emitLifetimeCalls(llvm::Module &M);

} // namespace pollyufc

#endif
