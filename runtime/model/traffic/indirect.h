/* Indirect accesses. A sweep is one run of the outermost loop that changes an index.
 *
 * The first visit of each line in a sweep becomes an ordinary stream, so the strata find its reuse
 * by other sweeps and statements. The later visits are judged by their sampled reuse times. */
#ifndef POLLYUFC_MODEL_TRAFFIC_INDIRECT_H
#define POLLYUFC_MODEL_TRAFFIC_INDIRECT_H

#include "model/traffic/sized_nest.h"

/* The indirect references, reading or writing, that one loop makes to one array. */
struct gather;

/* Lists the gathers, and gives their references the addresses of streams. Fails without memory. */
bool pollyufc_gathers_place(struct sized_nest *nest, struct gather **gathers);

/* Adds the misses of the later visits, once those of all streams are counted. */
void pollyufc_gathers_count(const struct sized_nest *nest, struct gather *gathers,
                            struct pollyufc_work *statements);

#endif
