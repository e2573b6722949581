/* A governor on demand has no service manager to repair after it. So it keeps a child that waits
 * for its end, and then does what `pollyufc restore` does. */
#ifndef POLLYUFC_GOVERNOR_WATCHDOG_H
#define POLLYUFC_GOVERNOR_WATCHDOG_H

#include "support/error.h"

#include <sys/types.h>

/* Starts zeroed. */
struct pollyufc_watchdog {
  pid_t pid;
  int pipe_fd; /* Its closing is what the child waits for. */
};

/* Starts one, unless one is alive. */
bool pollyufc_watchdog_keep(struct pollyufc_watchdog *watchdog, struct pollyufc_error *error);

/* Ends it, with no repair. */
void pollyufc_watchdog_dismiss(struct pollyufc_watchdog *watchdog);

/* In the child: returns when the governor has gone. */
void pollyufc_watchdog_await(void);

#endif
