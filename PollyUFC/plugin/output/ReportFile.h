// Where a translation unit's report goes.
#ifndef POLLYUFC_PLUGIN_OUTPUT_REPORTFILE_H
#define POLLYUFC_PLUGIN_OUTPUT_REPORTFILE_H

#include "llvm/Support/Error.h"

namespace pollyufc {

/// Puts the whole text in place at once. A folder gets a file for each source and object. A file
/// gets the reports of all the sources of one command.
llvm::Error saveReport(llvm::StringRef Given, llvm::StringRef Source, llvm::StringRef Text);

} // namespace pollyufc

#endif
