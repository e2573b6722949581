/* What a valid profile says to no effect. That gets a message and no refusal, since a stored
 * profile must always open. */
#ifndef POLLYUFC_MODEL_PROFILE_DOUBT_H
#define POLLYUFC_MODEL_PROFILE_DOUBT_H

#include "model/profile/machine.h"

/* Sets `doubt` of a machine that was parsed from `text`. */
void pollyufc_machine_find_doubt(struct pollyufc_machine *machine, const char *text);

#endif
