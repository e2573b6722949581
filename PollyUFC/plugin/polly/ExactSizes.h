// The sizes at which a SCoP is the program.
#ifndef POLLYUFC_PLUGIN_POLLY_EXACTSIZES_H
#define POLLYUFC_PLUGIN_POLLY_EXACTSIZES_H

#include "isl/isl-noexceptions.h"

#include <optional>

namespace polly {
class Scop;
}

namespace pollyufc {

/// Polly reads every integer as signed and unbounded. Inside Box and outside Misread, that gives
/// each branch and each subscript the value that it has in the IR.
struct ExactSizes {
  /// What the sizes' types hold, as in [n, m] -> { : -128 <= n <= 127 and -2^63 <= m < 2^63 }.
  isl::set Types;
  /// The part of that in which the arithmetic of new loops cannot overflow.
  isl::set Box;
  /// As in [n, m] -> { : n < 0 } for an unsigned n. Other sizes that the new code must not see
  /// may join it.
  isl::set Misread;
};

/// For a SCoP as Polly built it. Returns nothing if the sizes cannot be found within the quota.
std::optional<ExactSizes> findExactSizes(polly::Scop &S);

} // namespace pollyufc

#endif
