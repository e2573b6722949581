/* A schedule is chosen for large sizes. At small ones the source's version runs. */
#ifndef POLLYUFC_TUNING_PROFITABILITY_H
#define POLLYUFC_TUNING_PROFITABILITY_H

#include "tuning/tree.h"

/* The sizes at which the loops of the candidate's busiest kernel are long enough to repay what
 * it spends on set-up, copies and tiles. Sweeps have no kernel. */
__isl_give isl_set *pollyufc_profitable_sizes(const struct pollyufc_scop *scop,
                                              const struct pollyufc_candidate *candidate,
                                              const struct pollyufc_kernel *kernel);

#endif
