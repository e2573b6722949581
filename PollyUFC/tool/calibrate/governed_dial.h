/* The uncore frequency, set through the governor, which restores it however the command ends. */
#ifndef POLLYUFC_TOOL_CALIBRATE_GOVERNED_DIAL_H
#define POLLYUFC_TOOL_CALIBRATE_GOVERNED_DIAL_H

#include "governor/link/link.h"
#include "tool/calibrate/calibration.h"

/* NULL, with the reason, where the uncore cannot be set. `machine` gives the range of a device that
 * reports none. With `pin` the minimum is raised too, if the governor allows it. */
struct pollyufc_dial *pollyufc_dial_open(enum pollyufc_backend_kind kind,
                                         const struct pollyufc_machine *machine, bool pin,
                                         struct pollyufc_error *error);

/* Returns once the limits are back. Accepts NULL. */
void pollyufc_dial_close(struct pollyufc_dial *dial);

#endif
