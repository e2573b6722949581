/* What the shape of the loops says, apart from any cache. */
#ifndef POLLYUFC_MODEL_TRAFFIC_LOOPS_H
#define POLLYUFC_MODEL_TRAFFIC_LOOPS_H

#include "model/traffic/sized_nest.h"

/* The starts of the innermost loop around a part that is not unrolled and does repeat. */
double pollyufc_part_loop_entries(struct sized_nest *nest, unsigned index);

/* The work of a parallel loop over that of its busiest thread. */
double pollyufc_loop_speedup(struct sized_nest *nest, const struct loop *parallel);

/* Fills the strided share of the part's references. */
void pollyufc_part_find_streams(struct sized_nest *nest, unsigned index);

#endif
