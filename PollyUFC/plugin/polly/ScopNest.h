// From a SCoP under some schedule to the nest that the analysis reads.
#ifndef POLLYUFC_PLUGIN_POLLY_SCOPNEST_H
#define POLLYUFC_PLUGIN_POLLY_SCOPNEST_H

#include "plugin/region/Nest.h"

namespace polly {
class Dependences;
class Scop;
} // namespace polly

namespace pollyufc {

/// A loop may go to threads only if it carries none of these.
isl::union_map getOrderingDependences(const polly::Dependences &Deps);

/// Whether every access of \p S is one affine element, and a summary can hold it.
bool canDescribe(polly::Scop &S);

/// The statements of each phase of \p Schedule: a child of its top sequence that has loops, with
/// the loose statements that come before it.
std::vector<isl::union_set> findPhases(const isl::schedule &Schedule);

/// \p S as it would run under \p Schedule, which need not be its own. With -polly-parallel, the
/// loops that Polly would give to threads under \p Deps are marked.
Nest describeScop(polly::Scop &S, const isl::schedule &Schedule, const polly::Dependences &Deps);

/// The same for a schedule that has its parallel marks already.
Nest describeMarkedScop(polly::Scop &S, const isl::schedule &Schedule);

} // namespace pollyufc

#endif
