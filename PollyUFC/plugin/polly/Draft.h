// A copy of a function for Polly to work on.
#ifndef POLLYUFC_PLUGIN_POLLY_DRAFT_H
#define POLLYUFC_PLUGIN_POLLY_DRAFT_H

#include "llvm/IR/PassManager.h"

namespace llvm {
class Loop;
}

namespace pollyufc {

/// Polly needs loops in a canonical form, and whether it will change any is known only afterwards.
/// So it works on a draft, and a function that gains nothing keeps exactly the code that it had.
class Draft {
public:
  /// Arguments that every caller gives the same constant are that constant in the draft.
  Draft(llvm::Function &Original, llvm::FunctionAnalysisManager &FAM);
  Draft(const Draft &) = delete;
  Draft &operator=(const Draft &) = delete;
  ~Draft();

  llvm::Function &function() const { return *Copy; }

  /// The loop of the original that \p L is a copy of, or null.
  llvm::Loop *findOriginal(const llvm::Loop &L) const;

  /// Lets Polly move calls to libm that are kept in place only by errno, where their order cannot
  /// change the value that errno is left with.
  void freeMathCalls();

  /// Whether Polly gave such a call to other threads, whose errno is not the program's.
  bool lostErrno() const;

  /// The functions into which Polly has moved the draft's parallel loops.
  std::vector<llvm::Function *> findOutlined() const;

  /// Replaces the original's body by the draft's.
  void adopt();

private:
  void copyBody();
  void numberLoops();

  llvm::Function &Original;
  llvm::FunctionAnalysisManager &FAM;
  llvm::Function *Copy;
  std::vector<llvm::Loop *> OriginalLoops;
};

} // namespace pollyufc

#endif
