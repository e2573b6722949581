// Calls that are inlined only while a function's nests are described and instrumented.
//
// Each call is set aside, and a faithful copy of its callee takes its place. So all that reads a
// nest sees plain loops. Then the copies go and the calls return: what LLVM chose not to inline is
// not inlined. Only code that was emitted before a nest stays.
#ifndef POLLYUFC_PLUGIN_LOOPS_INLINEDCALLS_H
#define POLLYUFC_PLUGIN_LOOPS_INLINEDCALLS_H

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/IR/PassManager.h"
#include "llvm/IR/ValueHandle.h"

namespace llvm {
class CallInst;
class Loop;
} // namespace llvm

namespace pollyufc {

class InlinedCalls {
public:
  /// What a copied block stands for.
  struct Origin {
    llvm::BasicBlock *Block;
    /// Tells the calls to one callee apart. It counts from 1.
    unsigned Call;
  };

  InlinedCalls(llvm::Function &F, llvm::FunctionAnalysisManager &FAM) : F(F), FAM(FAM) {}
  InlinedCalls(const InlinedCalls &) = delete;
  ~InlinedCalls() { restore(); }

  /// \p Calls lie in loops, and VisibleCallees knows their callees. The calls that these make in
  /// turn are inlined too. This and the next two invalidate the function's analyses.
  void add(llvm::ArrayRef<llvm::CallInst *> Calls);

  /// Does to the copies in the loops with these headers what LLVM would do after inlining, as far
  /// as bounds and addresses need it.
  void simplify(llvm::ArrayRef<llvm::BasicBlock *> Headers);

  void restore();

  /// Null for a block of the function's own.
  const Origin *findOrigin(const llvm::BasicBlock *Block) const;

  /// Whether \p V will go with the copies.
  bool isTemporary(const llvm::Value *V) const;

  /// The function's own calls that stood in \p L.
  llvm::SmallVector<llvm::CallInst *> findCallsIn(const llvm::Loop &L) const;

private:
  struct Inlined {
    llvm::CallInst *Call;
    /// Into the copy, from the block that held the call.
    llvm::Instruction *Jump;
    /// The rest of that block.
    llvm::BasicBlock *After;
    /// Stands for the call's value, if it has one.
    llvm::Instruction *Result;
    bool IsNested;
  };

  void inlineCall(llvm::CallInst &Call, bool IsNested);
  llvm::Value *passArgument(llvm::CallInst &Call, unsigned Index, llvm::BasicBlock &Entry);
  void restoreCall(const Inlined &Each);

  llvm::Function &F;
  llvm::FunctionAnalysisManager &FAM;
  llvm::SmallVector<Inlined> Done;
  llvm::DenseMap<const llvm::BasicBlock *, Origin> Origins;
  /// The block, which nothing reaches, where the calls wait.
  llvm::BasicBlock *Aside = nullptr;
  /// The callees' variables, which lie in the function's first block.
  llvm::SmallVector<llvm::Instruction *> Slots;
  /// What has left a copy for the block before its nest.
  llvm::SmallVector<llvm::WeakVH> Hoisted;
};

} // namespace pollyufc

#endif
