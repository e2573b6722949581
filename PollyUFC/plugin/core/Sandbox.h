// A private copy of a module, in a context of its own. Passes that run on it leave no trace in the
// user's compile: no diagnostic, no remark, and no entry in an optimisation record.
#ifndef POLLYUFC_PLUGIN_CORE_SANDBOX_H
#define POLLYUFC_PLUGIN_CORE_SANDBOX_H

#include <memory>

namespace llvm {
class LLVMContext;
class Module;
class TargetMachine;
} // namespace llvm

namespace pollyufc::core {

class TagIndex;

class Sandbox {
public:
  explicit Sandbox(const llvm::Module &Source);
  ~Sandbox();

  /// Null if the module could not be copied.
  llvm::Module *module() const { return M.get(); }

private:
  std::unique_ptr<llvm::LLVMContext> Context;
  std::unique_ptr<llvm::Module> M;
};

/// Null unless the module is for x86 and this LLVM can compile for it.
std::unique_ptr<llvm::TargetMachine> createTargetMachine(const llvm::Module &M);

/// The tagged functions, vectorised and unrolled as the linker will.
std::unique_ptr<Sandbox> vectorizeTagged(const llvm::Module &M, const TagIndex &Tags);

} // namespace pollyufc::core

#endif
