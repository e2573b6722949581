// Keeps the registers of a function with many regions across its calls to the runtime.
//
// Each call may change most registers. With many calls, the allocator takes quadratic time to split
// what lives across them, and in the end reloads it within the loops.
#ifndef POLLYUFC_PLUGIN_EMIT_THUNKS_H
#define POLLYUFC_PLUGIN_EMIT_THUNKS_H

namespace llvm {
class Module;
} // namespace llvm

namespace pollyufc {

/// Sends the nests' calls of such functions through thunks that save every register. No later pass
/// of the plugin recognises them.
void emitThunks(llvm::Module &M);

} // namespace pollyufc

#endif
