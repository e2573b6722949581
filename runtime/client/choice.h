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

/* Gives the time of its finished interval to the mix and to its curve. */
void pollyufc_choice_learn(struct pollyufc_thread *thread,
                           const struct pollyufc_timed_execution *execution);

/* The same for a block of its loop, after which it asks anew. */
void pollyufc_choice_turn(struct pollyufc_thread *thread,
                          struct pollyufc_timed_execution *execution, int64_t now_ns);

/* Decides what a mark asks for, while it is alone, in the block or the execution that starts. */
void pollyufc_choice_start_mark(struct pollyufc_thread *thread, struct pollyufc_open_mark *mark,
                                int64_t now_ns);

/* Goes back to the request of the innermost long execution, else to that of a mark that is alone,
 * else to the mix's, else to none. */
void pollyufc_choice_resume(struct pollyufc_thread *thread, int64_t now_ns);

/* Wakes the governor, or replaces one that is gone. */
void pollyufc_choice_tend(void);

#endif
