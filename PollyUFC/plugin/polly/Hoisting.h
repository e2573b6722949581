// Computes a nest's invariants before it.
#ifndef POLLYUFC_PLUGIN_POLLY_HOISTING_H
#define POLLYUFC_PLUGIN_POLLY_HOISTING_H

#include "plugin/polly/Premises.h"

#include "llvm/IR/PassManager.h"

namespace llvm {
class Loop;
} // namespace llvm

namespace pollyufc {

struct Hoisted {
  /// Whether the early values may be used at all.
  llvm::Value *AreValid;
  bool HasChanged;
};

/// Gives the addresses and branches of \p Root invariants that are computed before \p At, and
/// decides the branches that only skip loops or choose a stride. A load that the nest might
/// overwrite stays, unused, so that Polly tests it against the stores. May leave dead blocks.
std::optional<Hoisted> hoistInvariants(llvm::Loop &Root, llvm::Instruction *At,
                                       llvm::FunctionAnalysisManager &FAM, Premises &Assumed);

} // namespace pollyufc

#endif
