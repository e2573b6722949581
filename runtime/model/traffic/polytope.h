/* Parts of a piece, once the sizes are known.
 *
 * A part is held as a range for each slot. Narrowing one range narrows the others through the sums,
 * until none changes. The ranges always hold every point of the part. They are tight where each
 * constraint binds two variables, as those of triangles and tiles do. */
#ifndef POLLYUFC_MODEL_TRAFFIC_POLYTOPE_H
#define POLLYUFC_MODEL_TRAFFIC_POLYTOPE_H

#include "model/traffic/decoded.h"
#include "model/traffic/integers.h"

#include <string.h>

enum { MAX_SLOTS = POLLYUFC_MAX_VARIABLES + POLLYUFC_MAX_SUMS };

/* No sum of a polytope leaves this range, so adding a few of them cannot overflow. */
#define FAR (INT64_C(1) << 60)

static inline unsigned slot_count(const struct piece *piece) {
  return piece->variable_count + piece->sum_count;
}

static inline void polytope_copy(const struct piece *piece, struct pollyufc_range *to,
                                 const struct pollyufc_range *from) {
  memcpy(to, from, slot_count(piece) * sizeof *to);
}

static inline struct pollyufc_range terms_range(struct terms terms,
                                                const struct pollyufc_range *slots) {
  struct pollyufc_range sum = {0, 0};
  for (unsigned i = 0; i < terms.count; i++) {
    struct pollyufc_range term =
        range_scale(slots[terms.items[i].index], terms.items[i].coefficient);
    sum.low += term.low;
    sum.high += term.high;
  }
  return sum;
}

/* The offset of an affine function, saturated. */
int64_t pollyufc_affine_offset(const struct affine *affine, const int64_t *sizes);

/* These three return false when they find the part empty, and then leave the ranges undefined. */

/* The whole piece. */
bool pollyufc_polytope_start(const struct piece *piece, const int64_t *sizes,
                             struct pollyufc_range *slots);

bool pollyufc_polytope_narrow(const struct piece *piece, struct pollyufc_range *slots,
                              unsigned slot, struct pollyufc_range range);

/* Keeps the points at which a sum that has no slot lies in `range`. */
bool pollyufc_polytope_confine(const struct piece *piece, struct pollyufc_range *slots,
                               struct terms terms, struct pollyufc_range range);

/* The variables that can still change the value of some terms over slots. */
uint32_t pollyufc_polytope_free(const struct piece *piece, const struct pollyufc_range *slots,
                                struct terms terms);

/* The variables that are not fixed, and that the first `sum_count` sums tie to those in the mask,
 * directly or not. */
uint32_t pollyufc_polytope_tied(const struct piece *piece, const struct pollyufc_range *slots,
                                unsigned sum_count, uint32_t variables);

/* The number of points. It is exact where it is a piecewise polynomial of each variable, unless the
 * steps run out; it takes those that it uses from `steps`. */
double pollyufc_polytope_count(const struct piece *piece, const struct pollyufc_range *slots,
                               long *steps);

#endif
