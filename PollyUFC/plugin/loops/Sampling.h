// Puts a nest's probe before its enter call, in the loop that the runtime steers.
#ifndef POLLYUFC_PLUGIN_LOOPS_SAMPLING_H
#define POLLYUFC_PLUGIN_LOOPS_SAMPLING_H

#include "plugin/emit/Calls.h"
#include "plugin/loops/Measures.h"

namespace pollyufc {

class Sampler {
public:
  /// Builds the probe in a block that nothing leads to yet. The function must still be as the
  /// analyses of \p Ctx know it.
  Sampler(llvm::ArrayRef<Measure> Measures, const LoopFacts &Facts, LoopContext &Ctx);

  /// Puts the loop before \p At. The dominator tree is left out of date.
  void insert(llvm::Instruction *At, llvm::LoopInfo &LI);

  /// Once that tree is right again.
  void complete(const llvm::SCEV *Operations, Expander Expand);

  /// The latest result of a measure or, after the last, a bound on the mean lengths.
  llvm::Value *emitSize(unsigned Index, llvm::Instruction *At) const;

private:
  llvm::GlobalVariable *State;
  llvm::Value *Words;
  llvm::BasicBlock *Body;
  llvm::SmallVector<std::pair<llvm::Instruction *, const llvm::SCEV *>> OuterCounters;
  llvm::SmallVector<llvm::Value *> Inputs;
  const llvm::SCEV *RootCount = nullptr;
  /// The probe sees only the first thread's iterations.
  bool IsPart;
  llvm::CallInst *Call = nullptr;
  llvm::Instruction *Before = nullptr;
};

} // namespace pollyufc

#endif
