// Which nests are worth a SCoP. Their strides tell in microseconds, where Polly may take seconds.
#ifndef POLLYUFC_PLUGIN_POLLY_PROFITABILITY_H
#define POLLYUFC_PLUGIN_POLLY_PROFITABILITY_H

#include "llvm/IR/PassManager.h"

namespace llvm {
class Loop;
} // namespace llvm

namespace pollyufc {

struct PromisingNest {
  llvm::Loop *Root;
  /// Its accesses and tests, which Polly's time grows with.
  unsigned Weight;
  /// Whether Polly can read it as it is, without an affine copy.
  bool IsPlain;
  /// Whether it gains only across steps that swap their arrays.
  bool Swaps;
};

/// No SCoP is heavier.
constexpr unsigned MaxScopWeight = 96;

/// The largest nests that may be SCoPs and that another order could make faster, in the order of
/// the source. With \p TakesAll, all that may be SCoPs and have \p MinDepth loops.
std::vector<PromisingNest> findPromisingNests(llvm::Function &F, llvm::FunctionAnalysisManager &FAM,
                                              bool TakesAll, unsigned MinDepth);

} // namespace pollyufc

#endif
