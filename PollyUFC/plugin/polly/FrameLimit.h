// Keeps rescheduled code from growing a function's frame by more than 4 KiB.
//
// The frame is known only once LLVM has unrolled, vectorised and hoisted. So the new code lies
// behind a condition that the optimizer cannot see through, and that is decided after it.
#ifndef POLLYUFC_PLUGIN_POLLY_FRAMELIMIT_H
#define POLLYUFC_PLUGIN_POLLY_FRAMELIMIT_H

namespace llvm {
class IRBuilderBase;
class Module;
class Value;
} // namespace llvm

namespace pollyufc {

struct Session;

llvm::Value *emitFrameCondition(llvm::IRBuilderBase &Builder);

/// Deletes the rescheduled nests of each function whose frame they grow too much, and the source's
/// versions that no longer run.
void decideFrameConditions(llvm::Module &M, Session &State, bool VectorizesLater);

} // namespace pollyufc

#endif
