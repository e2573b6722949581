// Bounds, strides and pointers that a nest loads again and again, because LLVM cannot rule out that
// its stores reach them. The model takes them to keep the values that they have on entry.
#ifndef POLLYUFC_PLUGIN_LOOPS_RELOADS_H
#define POLLYUFC_PLUGIN_LOOPS_RELOADS_H

#include "llvm/Analysis/ScalarEvolutionExpressions.h"

namespace pollyufc {

class Reloads {
public:
  Reloads(llvm::DominatorTree &DT, llvm::ScalarEvolution &SE) : DT(DT), SE(SE) {}
  Reloads(const Reloads &) = delete;
  /// Removes the loads that nothing came to use.
  ~Reloads();

  /// A stand-in, known before \p Entry, for each such value of \p Root. It may add loads there.
  /// The nest must hold no call that could free memory.
  llvm::ValueToSCEVMapTy findStandIns(const llvm::Loop &Root, llvm::Instruction *Entry);

private:
  llvm::Value *preload(llvm::ArrayRef<llvm::LoadInst *> Loads, const llvm::Loop &Root,
                       llvm::Instruction *Entry);

  llvm::DominatorTree &DT;
  llvm::ScalarEvolution &SE;
  llvm::SmallVector<llvm::LoadInst *> Added;
};

} // namespace pollyufc

#endif
