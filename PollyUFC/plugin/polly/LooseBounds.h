// isl gives a loop over several sets the bounds that they share, and tests the others in its body.
// With `i < limit && (i < n || i < m)` it runs up to the limit, which may stand for "none".
#ifndef POLLYUFC_PLUGIN_POLLY_LOOSEBOUNDS_H
#define POLLYUFC_PLUGIN_POLLY_LOOSEBOUNDS_H

#include "isl/isl-noexceptions.h"

namespace polly {
class Scop;
}

namespace pollyufc {

/// Those of \p Sizes at which a bound of a statement lies far beyond all of its instances. Null if
/// isl runs out of its quota.
isl::set findLooseSizes(polly::Scop &S, const isl::set &Sizes);

} // namespace pollyufc

#endif
