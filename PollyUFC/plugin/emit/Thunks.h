// Keeps a function's values in their registers across its regions' calls to the runtime.
//
// A plain call may change most registers. A small function would then save others on every entry,
// however short its loops. In one with many calls, the allocator would take quadratic time to split
// what lives across them, and in the end reload it within the loops.
#ifndef POLLYUFC_PLUGIN_EMIT_THUNKS_H
#define POLLYUFC_PLUGIN_EMIT_THUNKS_H

namespace llvm {
class Module;
} // namespace llvm

namespace pollyufc {

/// Sends those calls through thunks that save the registers. No later pass of the plugin recognises
/// them. Marks and library calls stay direct, as the runtime nests them by their stack positions.
void emitThunks(llvm::Module &M);

} // namespace pollyufc

#endif
