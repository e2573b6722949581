// Computes values of one iteration of a nest before the nest runs, in code without branches.
//
// A probe reads only what the nest is certain to read. So it copies the tests on the way to each
// load, and reads a harmless word where one fails. A value that the nest may change before it gets
// there, or may round otherwise, is unsure: it can be measured, but decides no load.
#ifndef POLLYUFC_PLUGIN_LOOPS_PROBE_H
#define POLLYUFC_PLUGIN_LOOPS_PROBE_H

#include "plugin/loops/LoopFacts.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/IRBuilder.h"

namespace pollyufc {

/// Each function that returns a value returns null where it cannot be had.
class Probe {
public:
  /// Appends to \p Into. \p Picks is as client/sampler.h says. It gives up after looking at
  /// \p Budget values and blocks.
  Probe(const LoopFacts &Facts, LoopContext &Ctx, llvm::BasicBlock &Into, llvm::Value *Picks,
        llvm::Value *Harmless, unsigned Budget);

  /// Whether the nest is sure to come to each of its iterations.
  static bool isPossible(const LoopFacts &Facts, LoopContext &Ctx);

  llvm::IRBuilderBase &builder() { return Builder; }

  /// \p V as the block \p User sees it.
  llvm::Value *value(llvm::Value *V, const llvm::BasicBlock *User);
  llvm::Value *reaches(llvm::BasicBlock *Block);
  /// In 64 bits, if the loop is entered.
  llvm::Value *trips(const llvm::Loop &L);
  /// Whether picks choose among the iterations of \p L. Otherwise the probe is of its first.
  bool canPick(const llvm::Loop &L);

  /// Stand-ins for counters of the loops around the nest, which the caller must replace.
  llvm::ArrayRef<std::pair<llvm::Instruction *, const llvm::SCEV *>> outerCounters() const {
    return OuterCounters;
  }

  /// The pointers from before the nest that lead to the data.
  llvm::ArrayRef<llvm::Value *> inputs() const { return Inputs.getArrayRef(); }

private:
  /// The picked iteration or, in the loop Back, the one before it.
  struct Point {
    const llvm::Loop *Back = nullptr;
    llvm::DenseMap<const llvm::Value *, llvm::Value *> Values;
    llvm::DenseMap<const llvm::Loop *, llvm::Value *> Trips, Iterations;
  };

  template <typename Key, typename Action>
  llvm::Value *remember(llvm::DenseMap<const Key *, llvm::Value *> Point::*Table, const Key *Item,
                        const llvm::BasicBlock *Where, Action Compute);
  void noteInserted(llvm::Instruction *I);
  llvm::Value *markUnsure(llvm::Value *V);

  llvm::Value *iteration(const llvm::Loop &L);
  llvm::Value *solveTest(const llvm::Loop &L);
  llvm::Value *reload(llvm::LoadInst &Load, const llvm::Loop &L);
  llvm::Value *expand(const llvm::SCEV *S, const llvm::BasicBlock *User,
                      const llvm::Loop *Reloading = nullptr);
  llvm::Value *combine(const llvm::SCEV *S, llvm::ArrayRef<llvm::Value *> Operands);

  llvm::Value *computeReach(llvm::BasicBlock *Block);
  llvm::Value *takes(llvm::BasicBlock *From, llvm::BasicBlock *To);

  llvm::Value *copy(llvm::Instruction &I);
  llvm::Value *copyLoad(llvm::LoadInst &Load);
  llvm::Value *copyMerge(llvm::PHINode &Phi);
  llvm::Value *copyCarried(llvm::PHINode &Phi, const llvm::Loop &L);
  llvm::Value *protectDivisor(llvm::Value *Dividend, llvm::Value *Divisor, bool IsSigned);
  llvm::Value *emitLoad(llvm::Type *Loaded, llvm::Value *Address);
  bool mayChange(const llvm::LoadInst &Load);

  const LoopFacts &Facts;
  LoopContext &Ctx;
  llvm::IRBuilder<llvm::ConstantFolder, llvm::IRBuilderCallbackInserter> Builder;
  llvm::Value *Picks, *Harmless;
  unsigned Budget;
  std::map<const llvm::Loop *, Point> Points;
  Point *At;
  llvm::SmallPtrSet<const llvm::Value *, 16> Unsure;
  std::optional<llvm::SmallVector<const llvm::Instruction *>> Writers;
  llvm::SmallVector<std::pair<llvm::Instruction *, const llvm::SCEV *>> OuterCounters;
  llvm::SmallSetVector<llvm::Value *, 4> Inputs;
};

} // namespace pollyufc

#endif
