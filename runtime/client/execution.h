/* A thread's stack of timed executions: which entries are timed, their keys and their intervals.
 * These functions run within pollyufc_call. */
#ifndef POLLYUFC_CLIENT_EXECUTION_H
#define POLLYUFC_CLIENT_EXECUTION_H

#include "client/thread.h"

struct pollyufc_entry {
  const int64_t *values;
  uint32_t phase;
  uint32_t threads;
  uintptr_t stack; /* The position of the code that enters. */
};

/* Returns the serial number of the new execution, or 0 if the entry is not timed. */
uint64_t pollyufc_execution_begin(struct pollyufc_region_info *region,
                                  const struct pollyufc_entry *entry);

/* Moves the innermost execution to a phase of another stage. */
void pollyufc_execution_switch(uint32_t phase);

/* The loop of the innermost execution has done its stride. Returns the next. */
int64_t pollyufc_execution_report(struct pollyufc_timed_execution *execution);

/* Ends executions until `depth` are left. `is_whole` says that the outermost of them reached its
 * exit. The others did not, so their times teach nothing. */
void pollyufc_executions_end(unsigned depth, bool is_whole);

/* An exception or a longjmp has landed in the frame at `stack`. */
void pollyufc_executions_unwind(uintptr_t stack);

#endif
