/* The lines touched from a pair's first access to its second. */
#ifndef POLLYUFC_MODEL_TRAFFIC_WINDOW_H
#define POLLYUFC_MODEL_TRAFFIC_WINDOW_H

#include "model/traffic/footprint.h"
#include "model/traffic/pair.h"

struct window {
  uint64_t arrays;
  struct footprint *footprints; /* One for each array; those not in `arrays` are stale. */
  struct footprint peers;       /* Its lines that are reused as the pair's is. */
};

/* The window holds the pair's own line too. `reused` is a box of lines around it. */
void pollyufc_window_fill(struct sized_nest *nest, const struct pair *pair,
                          const struct footprint *reused, struct window *window);

#endif
