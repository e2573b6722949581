// How much stack the final code of a function takes.
#ifndef POLLYUFC_PLUGIN_CORE_FRAME_H
#define POLLYUFC_PLUGIN_CORE_FRAME_H

#include "llvm/ADT/StringMap.h"

namespace llvm {
class Function;
class Module;
} // namespace llvm

namespace pollyufc::core {

/// The most bytes of values that are live at once, and so the most that could be spilled. A value
/// counts as at least \p LeastBytes. The back end adds values of its own, so this is only a guide.
uint64_t countLiveBytes(const llvm::Function &F, unsigned LeastBytes);

/// Compiles a private module, and gives each function's frame in bytes. Empty if it cannot.
llvm::StringMap<uint64_t> measureFrames(llvm::Module &M);

} // namespace pollyufc::core

#endif
