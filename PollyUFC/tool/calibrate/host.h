/* Calibrates the machine that the command runs on, or the simulated device that stands for it. */
#ifndef POLLYUFC_TOOL_CALIBRATE_HOST_H
#define POLLYUFC_TOOL_CALIBRATE_HOST_H

#include "model/profile/machine.h"

/* `machine` starts as the profile that lends what cannot be measured. Progress goes to stderr. The
 * limits are back on return, also after an interrupt. */
bool pollyufc_host_calibrate(struct pollyufc_machine *machine, bool is_quick,
                             struct pollyufc_error *error);

#endif
