/* How a footprint's lines fall on the sets of a modulo-indexed cache. */
#ifndef POLLYUFC_MODEL_TRAFFIC_SETS_H
#define POLLYUFC_MODEL_TRAFFIC_SETS_H

#include "model/traffic/footprint.h"

enum { MAX_WATCHED_SETS = 64 };

/* Some equally spaced sets, and the lines counted in each. */
struct watched_sets {
  int64_t way_bytes; /* Addresses this far apart share a set. */
  int64_t origin;    /* A line of the first set. */
  unsigned count;    /* Divides the number of sets. */
  bool spreads_rows; /* Takes rows to fall evenly on the sets that their strides can reach. */
  double steps[2 * MAX_WATCHED_SETS + 2]; /* The loads' differences, twice around the cache. */
};

void pollyufc_sets_start(struct watched_sets *sets, int64_t way_bytes, int64_t origin,
                         unsigned count);

/* Counts each line of the box `weight` times. */
void pollyufc_sets_add(struct watched_sets *sets, const struct footprint *footprint,
                       const struct box *box, double weight);

/* Fills the load of each watched set. */
void pollyufc_sets_loads(const struct watched_sets *sets, double *loads);

/* No set gets more of the footprint's lines than this. */
double pollyufc_sets_bound(const struct footprint *footprint, int64_t way_bytes);

#endif
