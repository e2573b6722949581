/* The schedules that are tried for one loop nest. */
#ifndef POLLYUFC_TUNING_CANDIDATE_H
#define POLLYUFC_TUNING_CANDIDATE_H

#include "tuning/tree.h"

/* Fills in the rest of a candidate for one of the tuner's own strategies. Returns false if the
 * strategy does not apply to the nest, or would only repeat a simpler one. */
bool pollyufc_candidate_plan(const struct pollyufc_scop *scop,
                             struct pollyufc_distributor *distributor,
                             struct pollyufc_candidate *candidate);

/* As pollyufc_tree_build, for any candidate. */
__isl_give isl_schedule *pollyufc_candidate_build(const struct pollyufc_scop *scop,
                                                  const struct pollyufc_candidate *candidate,
                                                  const struct pollyufc_tuning_options *options,
                                                  unsigned first_pack,
                                                  struct pollyufc_packs *packs);

/* The cycles in the core for an instance of each statement, given the tree to model. */
void pollyufc_candidate_cycles(const struct pollyufc_scop *scop,
                               const struct pollyufc_candidate *candidate,
                               __isl_keep isl_schedule *modelled, double cycles[MAX_STATEMENTS]);

#endif
