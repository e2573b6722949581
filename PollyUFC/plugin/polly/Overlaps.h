// Tells Polly which arrays its run-time check has to find apart.
#ifndef POLLYUFC_PLUGIN_POLLY_OVERLAPS_H
#define POLLYUFC_PLUGIN_POLLY_OVERLAPS_H

#include "llvm/ADT/ArrayRef.h"

namespace llvm {
class AAResults;
class Region;
} // namespace llvm

namespace polly {
class Scop;
class ScopInfo;
} // namespace polly

namespace pollyufc {

struct RowTable;

/// The SCoP of \p R, or null. It has no test of overlaps yet.
polly::Scop *buildScop(polly::ScopInfo &Scops, const llvm::Region &R);

/// For a SCoP as it was built. The rows of \p Tables are left to the tests of the premises. Returns
/// false if some of the other arrays cannot be tested.
bool testOverlaps(polly::Scop &S, llvm::ArrayRef<RowTable> Tables, llvm::AAResults &AA);

} // namespace pollyufc

#endif
