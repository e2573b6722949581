// Rewrites a nest's addresses as the elements of plain arrays, whose rows Polly is sure to find.
#ifndef POLLYUFC_PLUGIN_POLLY_SUBSCRIPTS_H
#define POLLYUFC_PLUGIN_POLLY_SUBSCRIPTS_H

#include "plugin/polly/Premises.h"

#include "llvm/IR/PassManager.h"

namespace llvm {
class Loop;
} // namespace llvm

namespace pollyufc {

enum class Rewritten { Failed, Needlessly, Usefully };

/// Gives each address in \p Root the form base[(i * m + j) * n + k], in 64 bits. The bases and
/// lengths are computed before \p At.
Rewritten rewriteSubscripts(llvm::Loop &Root, llvm::Instruction *At,
                            llvm::FunctionAnalysisManager &FAM, Premises &Assumed);

} // namespace pollyufc

#endif
