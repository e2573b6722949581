// A private copy of a module, in a context of its own. Passes that run on it leave no trace in the
// user's compile: no diagnostic, no remark, and no entry in an optimisation record.
#ifndef POLLYUFC_PLUGIN_CORE_SANDBOX_H
#define POLLYUFC_PLUGIN_CORE_SANDBOX_H

#include "llvm/ADT/STLFunctionalExtras.h"

#include <memory>

namespace llvm {
class Function;
class LLVMContext;
class Module;
class TargetMachine;
} // namespace llvm

namespace pollyufc::core {

class Sandbox {
public:
  explicit Sandbox(const llvm::Module &Source);
  ~Sandbox();

  /// Null if the module could not be copied.
  llvm::Module *module() const { return M.get(); }

  /// Vectorises and unrolls as the linker will.
  void vectorize();

private:
  std::unique_ptr<llvm::LLVMContext> Context;
  std::unique_ptr<llvm::Module> M;
};

/// Null unless the module is for x86 and this LLVM can compile for it.
std::unique_ptr<llvm::TargetMachine> createTargetMachine(const llvm::Module &M);

/// All else is only declared.
std::unique_ptr<Sandbox> copyFunctions(const llvm::Module &M,
                                       llvm::function_ref<bool(const llvm::Function &)> IsWanted);

} // namespace pollyufc::core

#endif
