/* Which cap a thread asks the governor for, and what the clock teaches that choice. */
#ifndef POLLYUFC_CLIENT_CHOICE_H
#define POLLYUFC_CLIENT_CHOICE_H

#include "client/thread.h"

/* Joins the governor before any cap is wanted, where that matters: for a rank, and under a cap for
 * the whole job. For the slow path. */
void pollyufc_choice_join(const struct pollyufc_machine *machine);

/* At a thread's first entry to a region. For the slow path. */
void pollyufc_choice_prepare(const struct pollyufc_region_info *region);

/* Asks for the cap of the interval that `execution`, the thread's innermost, starts. */
void pollyufc_choice_start(struct pollyufc_thread *thread,
                           struct pollyufc_timed_execution *execution, int64_t now_ns);

/* Gives the time of its finished interval to the mix and the guard. */
void pollyufc_choice_learn(struct pollyufc_thread *thread,
                           const struct pollyufc_timed_execution *execution);

/* Goes back to the request of the innermost long execution, else to the mix's, else to none. */
void pollyufc_choice_resume(struct pollyufc_thread *thread, int64_t now_ns);

/* Wakes the governor, or replaces one that is gone. */
void pollyufc_choice_tend(void);

#endif
