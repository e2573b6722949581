// Sends the new code's accesses from the arrays that stood for tables to the rows themselves.
#ifndef POLLYUFC_PLUGIN_POLLY_ROWTABLES_H
#define POLLYUFC_PLUGIN_POLLY_ROWTABLES_H

#include "plugin/polly/Premises.h"

namespace pollyufc {

/// \p Blocks are the new code, from its start. Returns false if some address is of another form.
bool redirectToRows(llvm::ArrayRef<llvm::BasicBlock *> Blocks, const Premises &Assumed);

} // namespace pollyufc

#endif
