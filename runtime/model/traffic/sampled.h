/* Sizes that come from samples of a region's data. Each packs a few rounded figures, so that like
 * data give the same size. A locality or a share of 0 means that there is no sample yet.
 *
 * A sample is `burst_count` bursts of `burst_length` values. A burst follows the order of
 * execution, across the ends of inner loops. The bursts are spread over one run of the outermost
 * loop that changes the values, from its first iteration to its last. */
#ifndef POLLYUFC_MODEL_TRAFFIC_SAMPLED_H
#define POLLYUFC_MODEL_TRAFFIC_SAMPLED_H

#include <stdbool.h>
#include <stdint.h>

enum { POLLYUFC_MEAN_SCALE = 16, POLLYUFC_MAX_SAMPLES = 2048 };

/* From the byte addresses, or offsets, of an array's indirect accesses, of which each iteration
 * makes `per_iteration`. A burst should hold 64 or more, and four rows of a sparse matrix.
 * The bursts may cover only one of `part_count` equal parts of the loop, such as one thread's.
 * Overwrites the addresses, and allocates nothing. */
int64_t pollyufc_locality_measure(int64_t *addresses, unsigned burst_count, unsigned burst_length,
                                  unsigned per_iteration, unsigned part_count);

/* From the outcomes of a test. Many short bursts are best, such as 64 of 4. */
int64_t pollyufc_share_measure(const bool *passed, unsigned burst_count, unsigned burst_length);

#endif
