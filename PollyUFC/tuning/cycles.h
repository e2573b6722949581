/* A first estimate of an innermost loop's time in the core, from before there is any code. It
 * ranks loop orders and unroll factors; the caps use the machine code analyser instead. */
#ifndef POLLYUFC_TUNING_CYCLES_H
#define POLLYUFC_TUNING_CYCLES_H

#include "tuning/scop.h"

/* Unrolled copies of a loop's body, each one step from the last. */
struct pollyufc_jam {
  unsigned factor;
  int step[MAX_DEPTH];
};

struct pollyufc_inner_loop {
  pollyufc_stmt_set set; /* Statements of one depth, in whose coordinates the steps are given. */
  int step[MAX_DEPTH];
  double trips;
  bool has_fixed_trips;
  bool carries; /* An iteration depends on an earlier one. */
  unsigned jam_count;
  struct pollyufc_jam jams[MAX_DEPTH]; /* Outermost first. */
  /* Bit o is set if access o of the set's only statement is read from a packed copy. */
  uint32_t packed_accesses;
};

struct pollyufc_estimate {
  double cycles; /* For one instance of each statement; infinite if the body is too large. */
  unsigned lanes;
};

struct pollyufc_estimate pollyufc_inner_loop_estimate(const struct pollyufc_scop *scop,
                                                      const struct pollyufc_inner_loop *loop);

#endif
