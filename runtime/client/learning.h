/* Gives a curve the times of its work, and that work its turns. It is the guard for a curve from
 * the model, and all that a mark's curve has. */
#ifndef POLLYUFC_CLIENT_LEARNING_H
#define POLLYUFC_CLIENT_LEARNING_H

#include "client/thread.h"

/* The turn that starts for work with a cap of its own. */
enum pollyufc_turn pollyufc_learning_turn(const struct pollyufc_thread *thread,
                                          struct pollyufc_history *history,
                                          const struct pollyufc_region_curve *curve,
                                          int64_t now_ns);
enum pollyufc_turn pollyufc_learning_interval_turn(const struct pollyufc_thread *thread,
                                                   const struct pollyufc_timed_execution *execution,
                                                   int64_t now_ns);

/* An interval has ended, or a block of its loop. */
void pollyufc_learning_add_interval(struct pollyufc_thread *thread,
                                    const struct pollyufc_timed_execution *execution);
void pollyufc_learning_add_block(struct pollyufc_thread *thread,
                                 const struct pollyufc_timed_execution *execution, int64_t start_ns,
                                 int64_t end_ns, double iterations);

/* The span of a mark with a curve has ended: so many iterations or, for 0, a whole execution. */
void pollyufc_learning_add_mark(struct pollyufc_thread *thread,
                                const struct pollyufc_open_mark *mark, int64_t start_ns,
                                int64_t end_ns, double iterations);

#endif
