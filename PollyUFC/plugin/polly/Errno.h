// Lets Polly move calls to libm that only errno keeps in place.
#ifndef POLLYUFC_PLUGIN_POLLY_ERRNO_H
#define POLLYUFC_PLUGIN_POLLY_ERRNO_H

#include "llvm/ADT/MapVector.h"
#include "llvm/IR/Attributes.h"
#include "llvm/IR/PassManager.h"

namespace llvm {
class CallInst;
}

namespace polly {
class Scop;
}

namespace pollyufc {

/// Calls that can all report only the same error leave errno the same in any order, as long as each
/// of them runs, on the program's thread, and nothing looks at errno in between.
class ErrnoCalls {
public:
  /// Tells Polly that those calls in the loops of \p F touch no memory.
  void hide(llvm::Function &F, llvm::FunctionAnalysisManager &FAM);

  /// Whether \p S, as it is to be generated, leaves errno as the source does.
  bool keepsErrno(polly::Scop &S, bool IsParallel) const;

  /// Gives the calls in \p S, or all of them, their effects back. Copies then have them too.
  void reveal(const polly::Scop *S);

private:
  llvm::MapVector<llvm::CallInst *, llvm::AttributeList> Hidden;
};

} // namespace pollyufc

#endif
