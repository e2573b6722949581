// The sizes of library calls, for remarks and the report.
#ifndef POLLYUFC_PLUGIN_REGION_CALLSIZES_H
#define POLLYUFC_PLUGIN_REGION_CALLSIZES_H

#include "plugin/region/Session.h"
#include "plugin/support/LibraryCalls.h"

namespace llvm {
class ScalarEvolution;
}

namespace pollyufc {

/// Gives each record the sizes of its call. All are in one function, which is left as it was.
void findCallSizes(llvm::ArrayRef<std::pair<const LibraryCall *, CallRecord *>> Calls,
                   llvm::ScalarEvolution &SE, const Settings &Options);

} // namespace pollyufc

#endif
