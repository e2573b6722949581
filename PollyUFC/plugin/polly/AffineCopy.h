// A copy of a nest in the form that Polly knows: sizes that stay, strides of one, plain arrays.
#ifndef POLLYUFC_PLUGIN_POLLY_AFFINECOPY_H
#define POLLYUFC_PLUGIN_POLLY_AFFINECOPY_H

#include "plugin/polly/Premises.h"
#include "plugin/polly/ShortRuns.h"

#include "llvm/IR/PassManager.h"

#include <memory>

namespace llvm {
class DominatorTree;
class Loop;
} // namespace llvm

namespace pollyufc {

/// The copy itself never runs. Polly makes new code from it, which runs where the premises hold,
/// and the source's nest runs everywhere else.
class AffineCopy {
public:
  struct Request {
    /// Whether a team divides the outermost loop.
    bool IsShared;
    bool AllowsTables;
    /// Whether short runs get the new code too.
    bool TakesAllSizes;
    /// Whether it is wanted even if Polly could read the source.
    bool IsNeeded;
  };

  /// Whether the loops of \p Root have the shape that a copy needs.
  static bool prepare(llvm::Loop &Root, llvm::FunctionAnalysisManager &FAM);

  /// Null if no copy can be made, or if Polly does as well with \p Root. All analyses are stale.
  static std::unique_ptr<AffineCopy> make(llvm::Loop &Root, Request Wanted,
                                          llvm::FunctionAnalysisManager &FAM);

  llvm::BasicBlock *header() const { return Header; }
  llvm::BasicBlock *sourceHeader() const { return SourceHeader; }
  /// No SCoP may hold these two blocks around the copy.
  std::array<llvm::BasicBlock *, 2> borders() const { return {Entry, Leave}; }
  const Premises &premises() const { return Assumed; }
  llvm::Value *chunkLength() const { return Assumed.ChunkLength; }
  ShortRuns shortRuns() const {
    return {Assumed.IsRectangular ? Assumed.Iterations : nullptr, Fork->getSuccessor(1)};
  }

  /// \p Version leads to the new code or to the copy, and both meet in \p Merge.
  void noteNewCode(llvm::BranchInst &Branch, llvm::BasicBlock &Meeting);

  /// Cuts the copy off. Returns false if the new code is of no use without it.
  bool finish(const llvm::DominatorTree &DT);

private:
  void clone(llvm::Loop &Root, llvm::FunctionAnalysisManager &FAM);
  bool normalize(Request Wanted, llvm::FunctionAnalysisManager &FAM);
  llvm::Loop &refresh(llvm::FunctionAnalysisManager &FAM);

  Premises Assumed;
  /// To Entry or to the source's nest.
  llvm::BranchInst *Fork = nullptr;
  llvm::BasicBlock *Entry = nullptr, *Header = nullptr, *Leave = nullptr, *SourceHeader = nullptr;
  llvm::BranchInst *Version = nullptr;
  llvm::BasicBlock *Merge = nullptr;
};

/// Whether `#pragma omp simd` stands before \p L.
bool isSimdLoop(const llvm::Loop &L);

} // namespace pollyufc

#endif
