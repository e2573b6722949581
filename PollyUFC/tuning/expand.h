/* Scalar expansion. A scalar that each iteration of a loop sets anew, such as the sum of a row,
 * ties the iterations together only because they share it. With an element for each of them, the
 * loop can be distributed, interchanged and jammed. */
#ifndef POLLYUFC_TUNING_EXPAND_H
#define POLLYUFC_TUNING_EXPAND_H

#include "tuning/input.h"

struct pollyufc_expansion {
  unsigned length; /* Of the new array; 0 to leave the scalar as it is. */
  unsigned level;  /* The iterator that is its subscript. */
  isl_set *fits;   /* The sizes at which it is long enough. The caller frees it. */
};

/* Fills one expansion for each scalar of the nest. The caller leaves out any scalar that is used
 * after the SCoP, which the input does not tell. */
void pollyufc_plan_expansions(const struct pollyufc_tuning_input *input,
                              struct pollyufc_expansion *expansions);

#endif
