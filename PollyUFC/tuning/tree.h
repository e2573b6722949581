/* Builds the schedule tree of a nest from its distribution. */
#ifndef POLLYUFC_TUNING_TREE_H
#define POLLYUFC_TUNING_TREE_H

#include "tuning/distribution.h"
#include "tuning/tuning.h"

struct pollyufc_candidate {
  enum pollyufc_strategy strategy;
  isl_schedule *baseline; /* Not owned. If set, the candidate is its part for the nest. */
  pollyufc_stmt_set nest;
  const struct pollyufc_part *distribution;
  unsigned tile_levels; /* Of each kernel. */
  /* Loops around the whole distribution, if any: over the tiles of `outer_band` or, without one,
   * over strips of the nest's outermost loop. Sweeps have the source's loops for a distribution. */
  struct pollyufc_loops outer_loops;
  const struct pollyufc_band *outer_band;
};

static inline bool pollyufc_strategy_is_for_sweeps(enum pollyufc_strategy strategy) {
  return strategy == POLLYUFC_STRATEGY_FUSED || strategy == POLLYUFC_STRATEGY_BLOCKED;
}

/* With options, the tree is the one to generate code from; without, the one to model. The packs
 * that it needs are put in `packs`, which starts empty, numbered from `first_pack`. */
__isl_give isl_schedule *pollyufc_tree_build(const struct pollyufc_scop *scop,
                                             const struct pollyufc_candidate *candidate,
                                             const struct pollyufc_tuning_options *options,
                                             unsigned first_pack, struct pollyufc_packs *packs);

#endif
