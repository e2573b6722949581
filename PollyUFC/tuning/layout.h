/* Distributes a loop nest into kernels, keeping shared only the loops that its cycles of
 * dependences need. A layout knows nothing of the caches yet. */
#ifndef POLLYUFC_TUNING_LAYOUT_H
#define POLLYUFC_TUNING_LAYOUT_H

#include "tuning/kernel.h"

enum pollyufc_layout_kind {
  POLLYUFC_LAYOUT_STATEMENT,
  POLLYUFC_LAYOUT_LOOP, /* The source's loop at `level`, around `inside`. */
  POLLYUFC_LAYOUT_KERNEL,
};

/* One of a list of parts that run one after the other. */
struct pollyufc_layout {
  enum pollyufc_layout_kind kind;
  pollyufc_group group;
  unsigned level;
  double cycles; /* Of this part alone. */
  struct pollyufc_kernel kernel;
  struct pollyufc_layout *inside;
  struct pollyufc_layout *next;
};

/* Owns the layouts that it makes, and remembers the bands that it has looked for. */
struct pollyufc_arranger;

struct pollyufc_arranger *pollyufc_arranger_make(const struct pollyufc_study *study);
void pollyufc_arranger_free(struct pollyufc_arranger *arranger);

/* NULL if the group has no such band. */
const struct pollyufc_band *pollyufc_arranger_band(struct pollyufc_arranger *arranger,
                                                   pollyufc_group group, unsigned level,
                                                   enum pollyufc_band_kind kind);

/* The layout of a whole nest that needs the fewest cycles in the core; NULL on an error. */
const struct pollyufc_layout *pollyufc_arrange(struct pollyufc_arranger *arranger,
                                               pollyufc_group nest, enum pollyufc_freedom freedom);

/* The kernel that holds a statement, or NULL. */
const struct pollyufc_kernel *pollyufc_layout_kernel(const struct pollyufc_layout *layout,
                                                     unsigned statement);

/* Whether the loop at `level` carries a dependence within the group. */
bool pollyufc_group_is_carried(const struct pollyufc_study *study, pollyufc_group group,
                               unsigned level);

#endif
