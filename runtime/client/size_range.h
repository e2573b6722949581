/* A range for each size, within which a region is known to be short. Testing them takes a
 * subtraction and a comparison for each size, so they serve sizes that are new on every entry. */
#ifndef POLLYUFC_CLIENT_SIZE_RANGE_H
#define POLLYUFC_CLIENT_SIZE_RANGE_H

#include "client/region.h"

/* An execution with fewer operations than this does not repay an evaluation by itself. */
enum { POLLYUFC_SHORT_OPERATIONS = 1 << 20 };

struct pollyufc_size_range {
  int64_t low;
  uint64_t width;
};

struct pollyufc_short_sizes {
  struct pollyufc_size_range *ranges;
  bool is_set;
  int debt; /* Bounds that were computed to widen them, less the entries that missed. */
};

/* The ranges must be set. */
static inline bool pollyufc_short_sizes_holds(const struct pollyufc_short_sizes *known,
                                              const int64_t *sizes, unsigned count) {
  for (unsigned i = 0; i < count; i++)
    if ((uint64_t)sizes[i] - (uint64_t)known->ranges[i].low > known->ranges[i].width)
      return false;
  return true;
}

/* Makes the ranges hold these sizes alone. */
void pollyufc_short_sizes_set(struct pollyufc_short_sizes *known, const int64_t *sizes,
                              unsigned count);

/* Tries to take in the sizes of a short execution. Returns whether the ranges now hold them. */
bool pollyufc_short_sizes_admit(struct pollyufc_short_sizes *known,
                                const struct pollyufc_region_info *region, const int64_t *sizes);

#endif
