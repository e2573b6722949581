/* One reuse pair: the search for its two accesses. */
#ifndef POLLYUFC_MODEL_TRAFFIC_PAIR_H
#define POLLYUFC_MODEL_TRAFFIC_PAIR_H

#include "model/traffic/sample.h"

/* One access. */
struct moment {
  const struct reference *reference;
  int64_t counters[POLLYUFC_MAX_LOOPS];
};

/* The sampled instances of some parts. With `is_in_loop`, only those whose next counter lies in
 * `range`. */
struct stretch {
  struct slice parts;
  unsigned depth; /* Of the sample. */
  bool is_in_loop;
  struct pollyufc_range range;
};

struct pair {
  unsigned array;
  bool writes_only;
  int64_t line; /* The address of its first byte. */
  struct stretch earlier, later;
  struct moment first, second; /* The last access in `earlier`, and the first in `later`. */
};

/* Copies the part's instances in the stretch. Returns false if it has none. */
bool pollyufc_stretch_select(struct sized_nest *nest, const struct stretch *stretch,
                             const struct part *part, struct pollyufc_range *slots);

/* Fills the two moments. Fails if either stretch does not touch the line. `scratch` has room for
 * MAX_SLOTS ranges for each loop of the deepest part, and one more. */
bool pollyufc_pair_find(struct sized_nest *nest, struct pair *pair, struct pollyufc_range *scratch);

#endif
