/* What LLVM will make of an innermost loop: its instructions, its vectors and its streams. The
 * model turns those into time. */
#ifndef POLLYUFC_TUNING_INNER_LOOP_H
#define POLLYUFC_TUNING_INNER_LOOP_H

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

/* For one instance of each statement; infinite if the body is too large. */
struct pollyufc_loop_cost {
  double core_cycles;
  /* With a guess at its traffic, by which to rank loop orders. A price has the cache model's. */
  double cycles;
  unsigned lanes;
};

struct pollyufc_loop_cost pollyufc_inner_loop_cost(const struct pollyufc_scop *scop,
                                                   const struct pollyufc_inner_loop *loop);

/* To copy one element into a transposed place: two addresses, a load, a store and the loop's step.
 */
static inline double pollyufc_copy_cycles(const struct pollyufc_scop *scop) {
  enum { COPY_INSTRUCTIONS = 8 };
  return (double)COPY_INSTRUCTIONS / scop->core.cpu.issue_width;
}

#endif
