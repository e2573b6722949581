/* Whether a line survives in a cache while a window's lines pass through it. */
#ifndef POLLYUFC_MODEL_TRAFFIC_EVICTION_H
#define POLLYUFC_MODEL_TRAFFIC_EVICTION_H

#include "model/traffic/window.h"

/* What a reuse pair meets at one level. All but `fill` are probabilities. */
struct outcome {
  double compulsory; /* The first access was in another thread's cache. */
  double capacity, conflict;
  double fill; /* The window's lines over the cache's. */
};

static inline double outcome_misses(const struct outcome *outcome) {
  return outcome->compulsory + outcome->capacity + outcome->conflict;
}

/* Fills an outcome for each level. `parallel` is the parallel loop that holds both accesses, or
 * NULL; `trips` is the trip count of the loop that carries the pair, if one does. `position`, in
 * (0, 1), places the other arrays among the sets. */
void pollyufc_pair_judge(struct sized_nest *nest, const struct pair *pair,
                         const struct window *window, const struct loop *parallel, int64_t trips,
                         double position, struct outcome *outcomes);

#endif
