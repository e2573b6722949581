// Which nests are worth a SCoP. Their strides tell in microseconds, where Polly may take seconds.
#ifndef POLLYUFC_PLUGIN_POLLY_PROFITABILITY_H
#define POLLYUFC_PLUGIN_POLLY_PROFITABILITY_H

#include "plugin/support/Model.h"

#include "llvm/IR/PassManager.h"

namespace llvm {
class Loop;
} // namespace llvm

namespace pollyufc {

struct PromisingNest {
  llvm::Loop *Root;
  /// Its accesses and tests, which Polly's time grows with. Sweeps share no SCoP, and have 0.
  unsigned Weight;
  /// Whether Polly can read it as it is, without an affine copy.
  bool IsPlain;
  /// Whether it gains only across steps that swap their arrays.
  bool Swaps;
  /// If it gains only from running in strips: the root, and the nests that are to be fused with it.
  llvm::SmallVector<llvm::Loop *, 2> Sweeps = {};

  bool contains(const llvm::Loop *L) const;
};

/// No SCoP is heavier.
constexpr unsigned MaxScopWeight = 96;

struct WantedNests {
  /// All that may be SCoPs and have MinDepth loops, whatever they promise.
  bool TakesAll;
  unsigned MinDepth;
  /// If set, also the sweeps that would gain on it.
  const pollyufc_machine *Machine;
  /// Whatever their fusion promises.
  bool FusesAll;
};

/// The largest nests that may be SCoPs and that another order could make faster, in the order of
/// the source, and then the sweeps.
std::vector<PromisingNest> findPromisingNests(llvm::Function &F, llvm::FunctionAnalysisManager &FAM,
                                              const WantedNests &Wanted);

} // namespace pollyufc

#endif
