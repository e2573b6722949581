/* The text of a trace, in the trace-event format. Events collect in memory until they are written.
 * For the slow path. */
#ifndef POLLYUFC_CLIENT_TRACE_EVENT_H
#define POLLYUFC_CLIENT_TRACE_EVENT_H

#include "client/aggregate.h"

/* What the first event says. */
struct pollyufc_trace_header {
  const struct pollyufc_machine *machine; /* NULL before the first region. */
  const char *obstacle;                   /* Why nothing is capped; NULL if it is. */
  bool is_complete;
};

struct pollyufc_raise {
  const struct pollyufc_region_info *region;
  unsigned phase;
  int64_t time_ns;
  uint32_t from_khz;
  uint32_t to_khz;
  double slowdown_percent;
};

/* Takes a thread's aggregates. */
void pollyufc_events_add_aggregates(struct pollyufc_aggregates *aggregates);
void pollyufc_events_add_raise(const struct pollyufc_raise *raise);
void pollyufc_events_add_end(void);

/* What each mark has taken so far, and what the clock has found of each curve. */
void pollyufc_events_add_totals(void);
void pollyufc_events_write(struct pollyufc_trace_header header);

/* Of the events so far. Any thread may ask at any time. */
uint64_t pollyufc_events_count(void);

/* Starts over, for a new file. */
void pollyufc_events_reset(void);

#endif
