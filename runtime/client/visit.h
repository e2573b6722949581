/* Timed executions: which cap each asks for, and what is learnt from its time. These functions keep
 * errno and the floating-point environment. */
#ifndef POLLYUFC_CLIENT_VISIT_H
#define POLLYUFC_CLIENT_VISIT_H

#include "client/record.h"

/* Returns the serial number of the new frame, or 0 if the entry is not timed. `stack` is where the
 * caller's stack stands. */
uint64_t pollyufc_visit_enter(struct pollyufc_record *record, const int64_t *values, uint32_t phase,
                              uint32_t threads, uintptr_t stack);

/* Moves this thread's innermost frame to a phase of another stage. */
void pollyufc_visit_switch(uint32_t phase);

/* Ends this thread's frames until `depth` are left. */
void pollyufc_visit_exit(unsigned depth);

/* Ends all frames of a thread that is about to end. */
void pollyufc_visits_abandon(void);

#endif
