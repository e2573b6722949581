// Loops that run one after the other, with nothing between them but the tests of their lengths.
#ifndef POLLYUFC_PLUGIN_POLLY_NEIGHBOURS_H
#define POLLYUFC_PLUGIN_POLLY_NEIGHBOURS_H

#include "llvm/IR/PassManager.h"

namespace llvm {
class BasicBlock;
class DominatorTree;
class Loop;
class LoopInfo;
} // namespace llvm

namespace pollyufc {

class SampleRun;

/// flang keeps a second version of a nest for arrays with gaps.
bool isVersionForGaps(const llvm::Loop &L, const llvm::DominatorTree &DT);

/// The loop that follows \p L in \p Run, if no call lies on the way.
llvm::Loop *findNextLoop(const llvm::Loop &L, const llvm::LoopInfo &LI, SampleRun &Run);

/// Whether \p Loops, each the next of the one before, all run at any large sizes, need no result of
/// each other but arrays, and can be enclosed.
bool areNeighbours(llvm::ArrayRef<llvm::Loop *> Loops, SampleRun &Run,
                   llvm::FunctionAnalysisManager &FAM);

/// Makes one nest of the loops with these headers, by putting a loop of one iteration around them.
/// Returns its header, or null. All analyses are stale.
llvm::BasicBlock *enclose(llvm::ArrayRef<llvm::BasicBlock *> Headers,
                          llvm::FunctionAnalysisManager &FAM);

} // namespace pollyufc

#endif
