// Marks the loops and calls that no model fits, so that the runtime can learn their caps from the
// clock. This comes after the inliner and the vectoriser, and so changes nothing that they do.
#ifndef POLLYUFC_PLUGIN_MARKS_MARKS_H
#define POLLYUFC_PLUGIN_MARKS_MARKS_H

#include "llvm/IR/PassManager.h"

namespace pollyufc {

struct Settings;

/// Changes only \p Functions. With \p LinksLater, a link-time optimizer is still to come, and what
/// it might inline or vectorise is left as it is.
void emitMarks(llvm::ArrayRef<llvm::Function *> Functions, llvm::FunctionAnalysisManager &FAM,
               const Settings &Options, bool LinksLater);

} // namespace pollyufc

#endif
