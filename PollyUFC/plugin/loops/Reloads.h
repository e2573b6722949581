// Bounds, strides and pointers that a nest loads again and again, because LLVM cannot rule out that
// its stores reach them. The model takes them to keep the values that they have on entry.
#ifndef POLLYUFC_PLUGIN_LOOPS_RELOADS_H
#define POLLYUFC_PLUGIN_LOOPS_RELOADS_H

#include "llvm/Analysis/ScalarEvolutionExpressions.h"

namespace llvm {
class GlobalVariable;
}

namespace pollyufc {

class Reloads {
public:
  Reloads(llvm::DominatorTree &DT, llvm::ScalarEvolution &SE) : DT(DT), SE(SE) {}
  Reloads(const Reloads &) = delete;
  /// Removes the code that nothing came to use.
  ~Reloads();

  /// Gives each such value of \p Root a stand-in, unless it has one. That may add loads before
  /// \p Outer, which is \p Root or a loop around it, and must hold no call that could free memory.
  void addStandIns(const llvm::Loop &Root, const llvm::Loop &Outer,
                   llvm::ValueToSCEVMapTy &StandIns);

private:
  llvm::Value *emitSafeAddress(llvm::LoadInst &Load, const llvm::Loop &Outer);
  llvm::Value *preload(llvm::ArrayRef<llvm::LoadInst *> Loads, const llvm::Loop &Outer);

  llvm::DominatorTree &DT;
  llvm::ScalarEvolution &SE;
  llvm::SmallVector<llvm::Instruction *> Added;
  llvm::GlobalVariable *Zero = nullptr;
};

} // namespace pollyufc

#endif
