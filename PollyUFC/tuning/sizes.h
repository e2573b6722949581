/* The values for which a SCoP with run-time sizes is tuned. */
#ifndef POLLYUFC_TUNING_SIZES_H
#define POLLYUFC_TUNING_SIZES_H

#include "tuning/input.h"

#include <isl/constraint.h>

/* One value for each parameter: large for the length of a loop, small for a sliding window, and
 * zero for an origin. They steer the choice, and never decide whether a schedule is valid. */
__isl_give isl_set *pollyufc_sizes_assume(const struct pollyufc_tuning_input *input);

/* A length at which the deepest nest outgrows the caches, but not the memory; 0 if no loop has a
 * run-time bound. */
int pollyufc_assumed_length(const struct pollyufc_tuning_input *input);

/* The same for sweeps with this many such loops. A lone one runs over all of a grid. An odd length
 * keeps the planes of a stencil out of the same sets, however wide its halo is. */
static inline int pollyufc_sweep_length(unsigned loop_count) {
  return loop_count == 1 ? pollyufc_guess_size(2) * pollyufc_guess_size(2)
                         : pollyufc_guess_size(loop_count) + 1;
}

/* `set` at these sizes, without parameters. */
__isl_give isl_set *pollyufc_sizes_apply(__isl_keep isl_set *sizes, __isl_take isl_set *set);

/* A simple test for the sizes at which `domain` has instances that are `late`, if it has any. */
__isl_give isl_set *pollyufc_sizes_reaching(__isl_keep isl_set *domain, __isl_take isl_set *late);

/* The lowest or highest value of a dimension: infinite if there is none, and NaN for an empty set.
 */
double pollyufc_set_lowest(__isl_keep isl_set *set, unsigned dimension);
double pollyufc_set_highest(__isl_keep isl_set *set, unsigned dimension);

/* Infinities and NaN carry over, and NULL is NaN. */
double pollyufc_val_to_double(__isl_take isl_val *value);

/* The coefficient of a variable in a constraint. */
double pollyufc_constraint_coefficient(__isl_keep isl_constraint *constraint,
                                       enum isl_dim_type type, unsigned position);

/* The constraints of all the pieces of a set, without those on existential variables. */
__isl_give isl_constraint_list *pollyufc_set_constraints(__isl_take isl_set *set);

#endif
