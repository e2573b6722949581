// The calls from a region to the runtime.
#ifndef POLLYUFC_PLUGIN_EMIT_CALLS_H
#define POLLYUFC_PLUGIN_EMIT_CALLS_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/SmallPtrSet.h"

namespace llvm {
class AllocaInst;
class BasicBlock;
class CallInst;
class Function;
class IRBuilderBase;
class Instruction;
class Module;
class SCEV;
class Value;
} // namespace llvm

namespace pollyufc {

class Nest;
struct RegionRecord;

/// Of a call that is made only where the runtime is linked.
constexpr char GuardedAttribute[] = "pollyufc-guarded";

/// Computes a size or an address before an instruction, or returns null if that cannot be done.
using Expander = llvm::function_ref<llvm::Value *(const llvm::SCEV *, llvm::Instruction *)>;

/// Each of these puts one call before \p At. \p Threads is null for serial code.
void emitEnter(RegionRecord &Region, const Nest &Described, unsigned Phase, llvm::Value *Threads,
               Expander Expand, llvm::Instruction *At);
void emitSwitch(RegionRecord &Region, unsigned Phase, llvm::Instruction *At);
void emitExit(RegionRecord &Region, llvm::Instruction *At);

/// The call of client/sampler.h.
llvm::CallInst *emitSample(llvm::IRBuilderBase &Builder, llvm::ArrayRef<llvm::Value *> Arguments);

/// The call of client/rows.h. \p Members are those of \p Count arrays, in order.
llvm::CallInst *emitRowTest(llvm::IRBuilderBase &Builder, llvm::ArrayRef<llvm::Value *> Members,
                            unsigned Count, llvm::Value *Iterations);

/// At least \p Count words in the frame of \p F, which all of its calls share.
llvm::AllocaInst *getValueBuffer(llvm::Function &F, size_t Count);

enum class Bracket { Enter, Exit, WaitBegin, WaitEnd };
void emitBracketCall(llvm::IRBuilderBase &Builder, Bracket Which,
                     llvm::ArrayRef<llvm::Value *> Arguments);

/// The steps around a struct pollyufc_mark. An enter and a progress call give the next stride.
llvm::Value *emitGateTest(llvm::IRBuilderBase &Builder, llvm::Value *Mark);
llvm::Value *emitMarkEnter(llvm::IRBuilderBase &Builder, llvm::Value *Mark, llvm::Value *Threads);
void emitMarkExit(llvm::IRBuilderBase &Builder, llvm::Value *Mark);
llvm::Value *emitProgress(llvm::IRBuilderBase &Builder, llvm::Value *Site);

/// Calls an OpenMP function such as omp_get_max_threads before \p At.
llvm::Value *emitTeamQuery(const char *Name, llvm::Instruction *At);

/// Inside a worksharing construct: the thread's number in its team, and the team's size.
llvm::Value *emitThreadNumber(llvm::Instruction *At);
llvm::Value *emitTeamSize(llvm::Instruction *At);

/// Not if \p F promises its callers more registers than the runtime keeps.
bool mayCallRuntime(const llvm::Function &F);

/// A nest's enter, switch or exit.
bool isRuntimeCall(const llvm::Instruction &I);
bool isRuntimeOrBracketCall(const llvm::Instruction &I);
bool isEnterCall(const llvm::Instruction &I);
bool isExitCall(const llvm::Instruction &I);
bool isProgressCall(const llvm::Instruction &I);
bool isLibraryEnterCall(const llvm::Instruction &I);

/// The blocks that run between an enter and its exit.
llvm::SmallPtrSet<const llvm::BasicBlock *, 32> findBlocksInRegions(const llvm::Function &F);

/// The calls make inferred attributes such as nosync false. Takes them from each function that
/// calls the runtime, from its callers and from their call sites.
void widenAttributes(llvm::Module &M);

} // namespace pollyufc

#endif
