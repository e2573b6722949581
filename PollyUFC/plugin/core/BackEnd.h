// LLVM's code generator, on a private module and without output.
#ifndef POLLYUFC_PLUGIN_CORE_BACKEND_H
#define POLLYUFC_PLUGIN_CORE_BACKEND_H

#include "llvm/ADT/STLFunctionalExtras.h"

namespace llvm {
class MachineFunction;
class MachineLoopInfo;
class Module;
class TargetMachine;
} // namespace llvm

namespace pollyufc::core {

using MachineCodeVisitor =
    llvm::function_ref<void(llvm::MachineFunction &, const llvm::MachineLoopInfo &)>;

/// Shows each function of \p M, in order, once it has its registers and its frame. Shows none if
/// the back end cannot run. Functions with over \p MaxReducedAccesses loads and stores skip
/// strength reduction, which for them takes half of the time.
void runBackEnd(llvm::Module &M, llvm::TargetMachine &TM, unsigned MaxReducedAccesses,
                MachineCodeVisitor Visit);

} // namespace pollyufc::core

#endif
