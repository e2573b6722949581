/* Tile sizes for the caches of the machine profile. */
#ifndef POLLYUFC_TUNING_TILES_H
#define POLLYUFC_TUNING_TILES_H

#include "tuning/kernel.h"

/* A kernel's loops with tile loops among them: those of the first level are at positions from
 * `first` up to `second`, those of the second level from there up to `points`. */
struct pollyufc_tiling {
  struct pollyufc_loops loops;
  unsigned first;
  unsigned second;
  unsigned points;
  bool is_tiled; /* What the reusing loop reuses fits the cache, with or without tile loops. */
  unsigned inner;
};

/* Tiles a kernel 0, 1 or 2 times: for L2, and within that for L1. It gets no tile loops where its
 * data fit, or where the dependences forbid them. A packed kernel has one level, in all its
 * members.
 */
struct pollyufc_tiling pollyufc_kernel_tile(const struct pollyufc_kernel *kernel, unsigned levels);

/* Tile loops for a band whose first member is time; none if the data of a step fit in L2 anyway. */
struct pollyufc_loops pollyufc_band_tile_time(const struct pollyufc_band *band);

#endif
