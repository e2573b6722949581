// Tells the runtime each time that a loop has done a stride of iterations.
#ifndef POLLYUFC_PLUGIN_MARKS_PROGRESS_H
#define POLLYUFC_PLUGIN_MARKS_PROGRESS_H

#include "llvm/IR/CmpPredicate.h"

#include <optional>

namespace llvm {
class BranchInst;
class Loop;
class ScalarEvolution;
} // namespace llvm

namespace pollyufc {

/// A loop that runs a counter to a bound is strip-mined, so that its iterations cost what they
/// did. Any other counts down, as does one around vector loops.
class Progress {
public:
  /// Nothing for a loop that is to stay as it is. \p L must have a preheader. The plan outlasts the
  /// analyses, and the splitting of blocks. With \p VectorizesLater, inner loops stay countable.
  static std::optional<Progress> plan(llvm::Loop &L, llvm::ScalarEvolution &SE,
                                      bool VectorizesLater);

  /// \p Stride is the first, or 0 for no calls. It is known at the end of the preheader.
  void emit(llvm::Value *Site, llvm::Value *Stride) const;

private:
  /// The loop goes on while `Counter Continues Bound`.
  struct ExitTest {
    llvm::BranchInst *Branch;
    llvm::CmpInst::Predicate Continues;
    llvm::Value *Counter, *Bound;
    /// The counter at the first test.
    llvm::Value *First;
    int64_t Step;
  };

  static std::optional<ExitTest> findExitTest(llvm::Loop &L, llvm::ScalarEvolution &SE);
  static llvm::Value *emitLimit(const ExitTest &Test, llvm::Value *Counter, llvm::Value *Stride,
                                llvm::Instruction *At);
  void emitStrips(const ExitTest &Test, llvm::Value *Site, llvm::Value *Stride) const;
  void emitCountdown(llvm::Value *Site, llvm::Value *Stride) const;

  /// The preheader's jump.
  llvm::Instruction *Entry = nullptr;
  std::optional<ExitTest> Counted;
};

} // namespace pollyufc

#endif
