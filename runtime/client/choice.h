/* Which cap a thread asks the governor for, and what the clock teaches that choice. */
#ifndef POLLYUFC_CLIENT_CHOICE_H
#define POLLYUFC_CLIENT_CHOICE_H

#include "client/thread.h"

/* At a thread's first entry to a region. For the slow path. */
void pollyufc_choice_prepare(const struct pollyufc_region_info *region);

/* Asks for the cap of the interval that `execution`, the thread's innermost, starts. */
void pollyufc_choice_start(struct pollyufc_thread *thread,
                           struct pollyufc_timed_execution *execution, int64_t now_ns);

/* Gives the time of its finished interval to the duty cycle and the guard. */
void pollyufc_choice_learn(struct pollyufc_thread *thread,
                           const struct pollyufc_timed_execution *execution);

/* Goes back to the request of the innermost execution that has one, or withdraws the thread's. */
void pollyufc_choice_resume(const struct pollyufc_thread *thread, int64_t now_ns);

#endif
