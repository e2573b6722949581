/* Hardware counters of a child process, through libpfm4. */
#ifndef POLLYUFC_MEASURE_COUNTERS_H
#define POLLYUFC_MEASURE_COUNTERS_H

#include "measure/recipes.h"
#include "support/error.h"

/* Sets of counts, as bit masks. The more are asked for, the more they share the hardware. */
enum {
  POLLYUFC_COUNTS_ROOFLINE = (1 << POLLYUFC_COUNT_CYCLES) - 1,
  POLLYUFC_COUNTS_TOPDOWN = (1 << POLLYUFC_COUNT_KINDS) - (1 << POLLYUFC_COUNT_SLOTS),
  POLLYUFC_COUNTS_ALL = (1 << POLLYUFC_COUNT_KINDS) - 1,
  POLLYUFC_COUNTS_PIPELINE = POLLYUFC_COUNTS_ALL - POLLYUFC_COUNTS_ROOFLINE,
};

struct pollyufc_counts {
  double values[POLLYUFC_COUNT_KINDS]; /* NAN where unavailable. */
  /* The share of the time that was counted; the value is scaled up from it. It is under 1 where
   * events shared a counter, or the child ran on cores that lack the event. */
  double coverage[POLLYUFC_COUNT_KINDS];
};

/* Shares of the slots, from 0 to 1; NAN where unavailable. */
struct pollyufc_topdown {
  double retiring;
  double bad_speculation;
  double frontend_bound;
  double backend_bound;
};

struct pollyufc_counters;

/* Counts, in user mode, every child that this thread starts from now on, from its exec and with
 * its descendants. So: open, run the child, read, close. NULL only without memory. */
struct pollyufc_counters *pollyufc_counters_open(unsigned wanted);
void pollyufc_counters_close(struct pollyufc_counters *counters);

struct pollyufc_counts pollyufc_counters_read(const struct pollyufc_counters *counters);

/* Why a count is unavailable, or NULL if it is counted. `counters` keeps the text. */
const char *pollyufc_counters_lack(const struct pollyufc_counters *counters,
                                   enum pollyufc_count count);

struct pollyufc_topdown pollyufc_counts_topdown(const struct pollyufc_counts *counts);

/* A name fit for a JSON key, such as "cache_misses". */
const char *pollyufc_count_name(enum pollyufc_count count);

#endif
