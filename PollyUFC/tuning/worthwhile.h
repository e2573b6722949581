/* A schedule is chosen for large sizes. At small ones the source's version runs. */
#ifndef POLLYUFC_TUNING_WORTHWHILE_H
#define POLLYUFC_TUNING_WORTHWHILE_H

#include "tuning/tree.h"

/* The sizes at which the loops of the recipe's busiest kernel are long enough to repay what it
 * spends on set-up, copies and tiles. */
__isl_give isl_set *pollyufc_worthwhile_sizes(const struct pollyufc_study *study,
                                              const struct pollyufc_recipe *recipe,
                                              const struct pollyufc_kernel *kernel);

#endif
