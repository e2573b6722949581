// Polly's phases before the scheduler, kept from stalling a compile.
#ifndef POLLYUFC_PLUGIN_POLLY_SIMPLIFICATION_H
#define POLLYUFC_PLUGIN_POLLY_SIMPLIFICATION_H

namespace polly {
class Scop;
}

namespace pollyufc {

/// Sets the options of Polly that bound those phases, except the ones that the user has set.
void boundPollysWork();

/// Moves the scalars of \p S into arrays where it can. Returns null, or in words for the user why
/// the SCoP should keep its order.
const char *simplifyScop(polly::Scop &S);

} // namespace pollyufc

#endif
