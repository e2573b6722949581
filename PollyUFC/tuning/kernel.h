/* The order of a band's loops: which is innermost, and which are unrolled and jammed into it. */
#ifndef POLLYUFC_TUNING_KERNEL_H
#define POLLYUFC_TUNING_KERNEL_H

#include "tuning/band.h"

/* What the search may do. Each includes those before it. */
enum pollyufc_freedom { POLLYUFC_MAY_INTERCHANGE, POLLYUFC_MAY_JAM, POLLYUFC_MAY_PACK };

struct pollyufc_kernel {
  const struct pollyufc_band *band;
  /* The outer loops, then the innermost one at position `inner`, then the unrolled ones. An
   * unrolled member has an outer loop over its blocks, unless one block holds it all. */
  struct pollyufc_loops loops;
  unsigned inner;
  unsigned factors[MAX_DEPTH]; /* Of each member; 1 unless it is unrolled. */
  uint32_t packed_accesses;
  unsigned lanes;
  unsigned vectors; /* In a row of a micro-kernel's block; 0 for any other kernel. */
  double cycles;    /* In all, as the search ranks it; infinite if there is no valid order. */
  double core_cycles[MAX_STATEMENTS]; /* For one instance of each statement. */
};

struct pollyufc_kernel pollyufc_kernel_search(const struct pollyufc_band *band,
                                              enum pollyufc_freedom freedom);

/* The kernel with the cycles that it takes when tiles cut its innermost loop short. */
struct pollyufc_kernel pollyufc_kernel_shorten(const struct pollyufc_kernel *kernel,
                                               double max_trips);

/* Of the body in the innermost loop. */
unsigned pollyufc_kernel_copies(const struct pollyufc_kernel *kernel);

static inline bool pollyufc_kernel_is_jammed(const struct pollyufc_kernel *kernel) {
  return kernel->inner + 1 < kernel->loops.count;
}

static inline bool pollyufc_kernel_is_micro(const struct pollyufc_kernel *kernel) {
  return kernel->vectors > 0;
}

/* Whether the innermost loop is split at its split point, and so carries nothing. */
static inline bool pollyufc_kernel_is_split(const struct pollyufc_kernel *kernel) {
  return kernel->band->is_splittable && !pollyufc_kernel_is_jammed(kernel) &&
         kernel->loops.loops[kernel->inner].member == kernel->band->depth - 1;
}

/* The loops for what is left over by the unrolled blocks: the innermost loop stays innermost. */
struct pollyufc_loops pollyufc_kernel_rolled_loops(const struct pollyufc_kernel *kernel);

/* The position of the outermost loop whose iterations share cache lines; `inner` if none does. */
unsigned pollyufc_kernel_reuse_position(const struct pollyufc_kernel *kernel);

/* The first of `rest` that has all the band's loops, and those in its innermost loop; or 0. */
pollyufc_stmt_set pollyufc_band_next_loop_body(const struct pollyufc_band *band,
                                               pollyufc_stmt_set rest);

/* The bytes by which an address of one of the deepest statements moves along a member. */
double pollyufc_band_step_bytes(const struct pollyufc_band *band,
                                const struct pollyufc_reference *reference, unsigned member);

/* The cycles for one instance of a statement that has no loop of its own. */
double pollyufc_lone_statement_cycles(const struct pollyufc_scop *scop, unsigned statement);

#endif
