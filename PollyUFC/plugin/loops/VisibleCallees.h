// The functions whose work can be counted in a caller's nest, and the calls for which it was.
//
// Callers are instrumented before their callees. A counted call must then lead to no region, or
// its work would count twice. So a function that only such calls reach gets none, and one that
// others reach too gets a twin without regions.
#ifndef POLLYUFC_PLUGIN_LOOPS_VISIBLECALLEES_H
#define POLLYUFC_PLUGIN_LOOPS_VISIBLECALLEES_H

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/PassManager.h"

#include <optional>

namespace pollyufc {

/// Of a function, with those that it calls.
struct CalleeFacts {
  unsigned Instructions = 0;
  /// It has a loop or a transfer, and so may get regions of its own.
  bool HasLoops = false;
  /// One of them runs through memory, and may do so for long.
  bool Streams = false;
};

/// The callee of \p I, if that is a plain call and the module has the code that it will run.
llvm::Function *findDefinedCallee(const llvm::Instruction &I);

/// The blocks on the ways from the entry of \p F to a return. The others lead to failures.
llvm::SmallPtrSet<const llvm::BasicBlock *, 16> findReturningBlocks(const llvm::Function &F);

class VisibleCallees {
public:
  /// Of the instructions that one nest may take from its callees.
  static constexpr unsigned MaxInstructions = 6000;

  explicit VisibleCallees(llvm::FunctionAnalysisManager &FAM) : FAM(FAM) {}

  /// Nothing unless \p I is a call whose work can all be seen.
  std::optional<CalleeFacts> find(const llvm::Instruction &I);

  /// Notes that a region counts the work of \p Call.
  void count(const llvm::CallInst &Call) { Counted.insert(&Call); }

  /// Runs \p Instrument on each of \p Functions that is to have regions, callers first.
  void visit(llvm::ArrayRef<llvm::Function *> Functions,
             llvm::function_ref<void(llvm::Function &)> Instrument);

private:
  std::optional<CalleeFacts> examine(llvm::Function &F);
  bool separateCountedCalls(llvm::Function &F);
  void countCallsOf(const llvm::Function &F);
  void removeNeedlessTwins();

  llvm::FunctionAnalysisManager &FAM;
  llvm::DenseMap<const llvm::Function *, std::optional<CalleeFacts>> Known;
  /// The functions that are still to be visited. Only these can be kept from getting regions.
  llvm::SmallPtrSet<const llvm::Function *, 32> Waiting;
  llvm::SmallPtrSet<const llvm::Value *, 16> Counted;
  /// Each function with its twin, callers first.
  llvm::SmallVector<std::pair<llvm::Function *, llvm::Function *>> Twins;
  unsigned Depth = 0;
};

} // namespace pollyufc

#endif
