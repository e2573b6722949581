// Moves the scalars that the tuner picks into arrays; see tuning/expand.h.
#ifndef POLLYUFC_PLUGIN_POLLY_EXPANSION_H
#define POLLYUFC_PLUGIN_POLLY_EXPANSION_H

#include "plugin/polly/ScopNest.h"

namespace pollyufc {

/// Afterwards \p Described no longer describes \p S.
void expandScalars(polly::Scop &S, const TuningInput &Described);

/// A bit for each statement that uses a window.
uint64_t findWindowUsers(const TuningInput &Described);

/// Wraps the subscripts of windows around. Until then they are as the tuner has to see them.
void foldWindows(polly::Scop &S);

} // namespace pollyufc

#endif
