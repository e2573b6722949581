// Bounds, strides and pointers that a nest loads again and again, because LLVM cannot rule out that
// its stores reach them. The model takes them to keep the values that they have on entry.
#ifndef POLLYUFC_PLUGIN_LOOPS_RELOADS_H
#define POLLYUFC_PLUGIN_LOOPS_RELOADS_H

#include "llvm/Analysis/ScalarEvolutionExpressions.h"

namespace llvm {
class GlobalVariable;
class TargetLibraryInfo;
} // namespace llvm

namespace pollyufc {

class Reloads {
public:
  Reloads(llvm::DominatorTree &DT, llvm::ScalarEvolution &SE, const llvm::TargetLibraryInfo &TLI)
      : DT(DT), SE(SE), TLI(TLI) {}
  Reloads(const Reloads &) = delete;
  /// Removes the code that nothing came to use.
  ~Reloads();

  /// Gives each such value of \p Outer a stand-in, unless it has one, which may add loads before
  /// it. \p Outer is \p Root, or the loop around it that loads shared variables for each chunk.
  void addStandIns(const llvm::Loop &Root, const llvm::Loop &Outer,
                   llvm::ValueToSCEVMapTy &StandIns);

private:
  llvm::Value *emitSafeAddress(llvm::LoadInst &Load, const llvm::Loop &Outer);
  llvm::Value *preload(llvm::ArrayRef<llvm::LoadInst *> Loads, const llvm::Loop &Outer);

  llvm::DominatorTree &DT;
  llvm::ScalarEvolution &SE;
  const llvm::TargetLibraryInfo &TLI;
  llvm::SmallVector<llvm::Instruction *> Added;
  llvm::GlobalVariable *Zero = nullptr;
};

} // namespace pollyufc

#endif
