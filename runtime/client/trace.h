/* The events of POLLYUFC_TRACE, in the trace-event format. Those that write run in a detour. */
#ifndef POLLYUFC_CLIENT_TRACE_H
#define POLLYUFC_CLIENT_TRACE_H

#include "client/tally.h"

enum {
  POLLYUFC_TRACE_FORMAT = 1,
  /* Added to a thread's id for its merged events. No real id is this high. */
  POLLYUFC_MERGED_TRACK = 1 << 22,
};

/* Gives what the first event says: the profile, and why nothing is capped (NULL if it is). Only a
 * call before the first event counts. */
void pollyufc_trace_describe(const struct pollyufc_machine *machine, const char *obstacle);

/* The time over which executions are merged. It doubles as events add up, so a trace grows only
 * with the logarithm of the program's time. */
int64_t pollyufc_trace_grain_ns(void);

void pollyufc_trace_write_tallies(struct pollyufc_tallies *tallies);

struct pollyufc_raise {
  const struct pollyufc_record *record;
  unsigned phase;
  int64_t time_ns;
  uint32_t from_khz;
  struct pollyufc_guard_verdict verdict;
};

void pollyufc_trace_write_raise(const struct pollyufc_raise *raise);

void pollyufc_trace_after_fork(void);
void pollyufc_trace_finish(void);

#endif
