/* Sweeps are nests that already walk their arrays in order. They keep their loops, and gain only by
 * running in strips: several in turn over the same rows, or one over a part of each plane. */
#ifndef POLLYUFC_TUNING_SWEEPS_H
#define POLLYUFC_TUNING_SWEEPS_H

#include "tuning/tree.h"

/* Fills in the outer band and loops of a fused or blocked candidate, if it applies to the nest. */
bool pollyufc_sweeps_plan(const struct pollyufc_scop *scop, struct pollyufc_candidate *candidate);

/* With options, the tree is the one to generate code from; without, the one to model. */
__isl_give isl_schedule *pollyufc_sweeps_build(const struct pollyufc_scop *scop,
                                               const struct pollyufc_candidate *candidate,
                                               const struct pollyufc_tuning_options *options);

#endif
