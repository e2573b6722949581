// Tells the runtime where an exception or a longjmp lands, so that a region left by one loses its
// cap at once.
#ifndef POLLYUFC_PLUGIN_EMIT_UNWINDING_H
#define POLLYUFC_PLUGIN_EMIT_UNWINDING_H

namespace llvm {
class Module;
} // namespace llvm

namespace pollyufc {

/// The region may be another module's. The reference is weak, so it needs no runtime in the link.
void emitUnwoundCalls(llvm::Module &M);

} // namespace pollyufc

#endif
