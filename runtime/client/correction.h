/* Runs the guard on a region's executions, and corrects its curve by what the guard finds. */
#ifndef POLLYUFC_CLIENT_CORRECTION_H
#define POLLYUFC_CLIENT_CORRECTION_H

#include "client/thread.h"

/* When the probe in which an execution starts ends, or 0 if it starts in none. */
int64_t pollyufc_correction_probe_end_ns(const struct pollyufc_timed_execution *execution,
                                         int64_t now_ns);

/* Gives the guard the time of a finished interval. */
void pollyufc_correction_learn(struct pollyufc_thread *thread,
                               const struct pollyufc_timed_execution *execution);

#endif
