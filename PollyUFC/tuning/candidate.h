/* The schedules that are tried for one loop nest. */
#ifndef POLLYUFC_TUNING_CANDIDATE_H
#define POLLYUFC_TUNING_CANDIDATE_H

#include "tuning/tree.h"

struct pollyufc_candidate {
  enum pollyufc_strategy strategy;
  struct pollyufc_recipe
      recipe;          /* Without a layout, the candidate is the nest's part of `given`. */
  isl_schedule *given; /* Not owned. */
};

/* Fills in the recipe for one of the tuner's own strategies. Returns false if the strategy does not
 * apply to the nest, or would only repeat a simpler one. */
bool pollyufc_candidate_plan(const struct pollyufc_study *study, struct pollyufc_arranger *arranger,
                             struct pollyufc_candidate *candidate);

/* As pollyufc_recipe_build, for any candidate. */
__isl_give isl_schedule *pollyufc_candidate_build(const struct pollyufc_study *study,
                                                  const struct pollyufc_candidate *candidate,
                                                  const struct pollyufc_tuning_options *options,
                                                  unsigned first_pack,
                                                  struct pollyufc_packs *packs);

/* The cycles in the core for an instance of each statement, given the tree to model. */
void pollyufc_candidate_cycles(const struct pollyufc_study *study,
                               const struct pollyufc_candidate *candidate,
                               __isl_keep isl_schedule *modelled, double cycles[MAX_STATEMENTS]);

#endif
