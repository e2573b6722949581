/* A thread's stack of marks: which are timed, whose time each moment is, and when they are turned
 * off and on again. These functions run within pollyufc_call. */
#ifndef POLLYUFC_CLIENT_MARKS_H
#define POLLYUFC_CLIENT_MARKS_H

#include "client/thread.h"

/* The first two return a stride. The first gives 0 if the entry is not timed. */
int64_t pollyufc_marks_begin(struct pollyufc_region_info *region, unsigned threads,
                             uintptr_t stack);
int64_t pollyufc_marks_report(const struct pollyufc_region_info *region);
void pollyufc_marks_end(const struct pollyufc_region_info *region);

/* Ends those of the frames below `stack`. */
void pollyufc_marks_unwind(uintptr_t stack);

/* The thread's outermost execution starts, or has ended. Entries that were not timed have taken
 * `skipped_seconds` before it. */
void pollyufc_marks_pause(struct pollyufc_thread *thread, int64_t now_ns);
void pollyufc_marks_resume(struct pollyufc_thread *thread, double skipped_seconds, int64_t now_ns);

/* The time so far is the parent's. */
void pollyufc_marks_after_fork(void);

#endif
