/* Feeds a thread's mix: divides its time into windows, and each into regions, waits and the rest.
 */
#ifndef POLLYUFC_CLIENT_WINDOW_H
#define POLLYUFC_CLIENT_WINDOW_H

#include "client/thread.h"

/* Whether a curve has the range of the thread's mix. */
bool pollyufc_window_takes(const struct pollyufc_thread *thread,
                           const struct pollyufc_region_curve *curve);

/* The curve that an execution's interval offers to the thread's mix, or NULL. */
struct pollyufc_region_curve *
pollyufc_window_curve(const struct pollyufc_thread *thread,
                      const struct pollyufc_timed_execution *execution);

/* Takes note of an execution that starts. `curve` may be NULL. */
void pollyufc_window_admit(struct pollyufc_thread *thread,
                           const struct pollyufc_region_info *region,
                           const struct pollyufc_region_curve *curve, bool is_long, int64_t now_ns);

/* Adds an execution's finished interval. */
void pollyufc_window_add(struct pollyufc_thread *thread,
                         const struct pollyufc_timed_execution *execution);

/* Adds some of a mark's own time. */
void pollyufc_window_add_mark(struct pollyufc_thread *thread, const struct pollyufc_open_mark *mark,
                              double seconds);

/* Charges the mix for `seconds` that ran like `span`. */
void pollyufc_window_charge(struct pollyufc_thread *thread,
                            const struct pollyufc_region_curve *curve,
                            const struct pollyufc_exposure *span, double seconds,
                            enum pollyufc_turn turn);

/* Has the mix choose anew, if that is due. */
void pollyufc_window_close(struct pollyufc_thread *thread, int64_t now_ns);

#endif
