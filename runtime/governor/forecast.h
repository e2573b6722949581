/* The domains as a status shows them: as they are, or as a request would find them. */
#ifndef POLLYUFC_GOVERNOR_FORECAST_H
#define POLLYUFC_GOVERNOR_FORECAST_H

#include "governor/actuator.h"

/* Fills in the back end, the settings and the domains, but for what depends on requests. */
void pollyufc_status_describe(struct pollyufc_status *status,
                              const struct pollyufc_actuator *actuator);

/* The same, with the verdicts that a request of `pid` alone would meet. Crowded here means that it
 * depends on the neighbours. Takes the pauses, and whether the asker is admitted, from `status`. */
void pollyufc_status_forecast(struct pollyufc_status *status, struct pollyufc_actuator *actuator,
                              pid_t pid, int64_t now_ns);

#endif
