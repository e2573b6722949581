// Time loops that exchange their arrays after each step.
#ifndef POLLYUFC_PLUGIN_POLLY_SWAPS_H
#define POLLYUFC_PLUGIN_POLLY_SWAPS_H

namespace llvm {
class BasicBlock;
class Loop;
class ScalarEvolution;
} // namespace llvm

namespace pollyufc {

/// Whether \p L exchanges pairs of pointers, and hands on nothing else but integers.
bool swapsPointers(const llvm::Loop &L);

/// Puts a loop over pairs of steps before \p L, in which every pointer stays. \p L runs the last
/// one or two steps, so all that it leaves behind is still its own. It must be in simplified form.
/// Returns the new header, after which all analyses are stale, or null.
llvm::BasicBlock *pairSteps(llvm::Loop &L, llvm::ScalarEvolution &SE);

} // namespace pollyufc

#endif
