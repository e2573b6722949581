/* Scalar expansion. A scalar that each iteration of a loop sets anew, such as the sum of a row,
 * ties the iterations together only because they share it. With an element for each of them, the
 * loop can be distributed, interchanged and jammed.
 *
 * The sum of a matrix product gets an element for each iteration of both outer loops. The tuner
 * sees s[i][j], but keeps its order within square tiles of those loops, so that the array need only
 * be a window of one tile: s[i mod side][j mod side]. */
#ifndef POLLYUFC_TUNING_EXPAND_H
#define POLLYUFC_TUNING_EXPAND_H

#include "tuning/input.h"

struct pollyufc_expansion {
  /* Set by the caller: the first of the scalars that are stages of one variable. No statement
   * writes different values to two of them. */
  unsigned variable;
  bool is_window;  /* Then all the variable's scalars share one, and `length` is its side. */
  unsigned length; /* Of the new array; 0 to leave the scalar as it is. */
  unsigned level;  /* The iterator that is its subscript. */
  isl_set *fits;   /* The sizes at which it is long enough. The caller frees it. */
};

/* Completes one expansion for each scalar of the nest. The caller leaves out any scalar that is
 * used after the SCoP, which the input does not tell. */
void pollyufc_plan_expansions(const struct pollyufc_tuning_input *input,
                              struct pollyufc_expansion *expansions);

#endif
