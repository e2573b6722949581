/* The repair after a governor's death, by a process that will not serve. */
#ifndef POLLYUFC_GOVERNOR_RESTORE_H
#define POLLYUFC_GOVERNOR_RESTORE_H

#include "protocol/endpoint.h"

/* Says what it did on stdout, and logs its failures. Returns whether there were none. */
bool pollyufc_restore_run(const struct pollyufc_endpoint *endpoint);

#endif
