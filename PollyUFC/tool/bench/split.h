/* Why a variant won or lost.
 *
 * Time is instructions times cycles per instruction, over the clock. If a variant needs 1/a of the
 * baseline's instructions and 1/b of its cycles for each, then at one clock its speed-up less one
 * is (a - 1) + (b - 1) + (a - 1)(b - 1). */
#ifndef POLLYUFC_TOOL_BENCH_SPLIT_H
#define POLLYUFC_TOOL_BENCH_SPLIT_H

#include "measure/counters.h"
#include "tool/support/statistics.h"

enum pollyufc_cause {
  POLLYUFC_CAUSE_NONE, /* The times do not differ. */
  POLLYUFC_CAUSE_INSTRUCTIONS,
  POLLYUFC_CAUSE_CPI,
  POLLYUFC_CAUSE_CLOCK,
};

/* The four parts add up to the speed-up less one. All are NAN without instruction counts. */
struct pollyufc_split {
  double instructions;
  double cpi;
  double interaction;
  /* What counted cycles leave unexplained: another frequency, or more threads. Where cycles are not
   * counted, the clock is taken to be the same and this is 0. */
  double clock;
  enum pollyufc_cause cause;
  /* The instruction count moved the time, yet the top-down shares stayed the same. */
  bool hidden_from_topdown;
};

struct pollyufc_split pollyufc_split_make(struct pollyufc_statistic speedup,
                                          const struct pollyufc_counts *baseline,
                                          const struct pollyufc_counts *variant);

const char *pollyufc_cause_name(enum pollyufc_cause cause);

#endif
