/* The governor's messages: one line each, on stderr. */
#ifndef POLLYUFC_GOVERNOR_LOG_H
#define POLLYUFC_GOVERNOR_LOG_H

#include "protocol/state_dir.h"

__attribute__((format(printf, 1, 2))) void pollyufc_log(const char *format, ...);

/* Sends later messages to NAME.log in the state directory, which the first of them makes anew. This
 * is for a governor that was started on demand, and has no stderr. The place must stay open. */
void pollyufc_log_divert(const struct pollyufc_state_dir *dir);

#endif
