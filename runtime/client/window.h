/* Feeds a thread's mix: divides its time into windows, and each into regions, waits and the rest.
 */
#ifndef POLLYUFC_CLIENT_WINDOW_H
#define POLLYUFC_CLIENT_WINDOW_H

#include "client/thread.h"

/* The curve that an execution's interval offers to the thread's mix, or NULL. */
struct pollyufc_region_curve *
pollyufc_window_curve(const struct pollyufc_thread *thread,
                      const struct pollyufc_timed_execution *execution);

/* Takes note of an execution that starts. */
void pollyufc_window_admit(struct pollyufc_thread *thread,
                           const struct pollyufc_timed_execution *execution, int64_t now_ns);

/* Adds an execution's finished interval. */
void pollyufc_window_add(struct pollyufc_thread *thread,
                         const struct pollyufc_timed_execution *execution);

/* Has the mix choose anew, if that is due. */
void pollyufc_window_close(struct pollyufc_thread *thread, int64_t now_ns);

#endif
