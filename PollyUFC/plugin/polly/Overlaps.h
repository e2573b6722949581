// Tells Polly which arrays its run-time check has to find apart.
#ifndef POLLYUFC_PLUGIN_POLLY_OVERLAPS_H
#define POLLYUFC_PLUGIN_POLLY_OVERLAPS_H

namespace llvm {
class AAResults;
class Region;
} // namespace llvm

namespace polly {
class Scop;
class ScopInfo;
} // namespace polly

namespace pollyufc {

/// The SCoP of \p R, or null. It has no test of overlaps yet.
polly::Scop *buildScop(polly::ScopInfo &Scops, const llvm::Region &R);

/// For a SCoP as it was built. Returns false if some of its arrays cannot be tested.
bool testOverlaps(polly::Scop &S, llvm::AAResults &AA);

} // namespace pollyufc

#endif
