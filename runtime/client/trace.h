/* POLLYUFC_TRACE. It only listens: nothing here changes what is timed, evaluated or capped. Without
 * a trace, each function does nothing. */
#ifndef POLLYUFC_CLIENT_TRACE_H
#define POLLYUFC_CLIENT_TRACE_H

#include "client/thread.h"

/* These run within a call. */
void pollyufc_trace_note_interval(struct pollyufc_thread *thread,
                                  const struct pollyufc_timed_execution *execution);
void pollyufc_trace_note_mark(struct pollyufc_thread *thread, const struct pollyufc_open_mark *mark,
                              int64_t start_ns, int64_t end_ns, bool goes_on);
void pollyufc_trace_note_raise(const struct pollyufc_region_info *region,
                               const struct pollyufc_region_curve *curve, uint32_t from_khz,
                               int64_t now_ns);
void pollyufc_trace_note_thread_end(struct pollyufc_thread *thread);

/* The rest are for the slow path. An obstacle is why nothing can be capped; NULL for none. */
bool pollyufc_trace_start(const struct pollyufc_error *obstacle, struct pollyufc_error *error);
void pollyufc_trace_note_machine(const struct pollyufc_machine *machine, bool may_cap);
void pollyufc_trace_note_obstacle(const struct pollyufc_error *obstacle);
void pollyufc_trace_after_fork(void);
void pollyufc_trace_flush(void *unused);
void pollyufc_trace_finish(bool is_exit);

/* Removes a trace that was started under other settings, before any region. */
void pollyufc_trace_discard(void);

#endif
