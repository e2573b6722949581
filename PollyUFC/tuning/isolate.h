/* Tells complete tiles from partial ones, in a domain of any shape. A complete tile has loops of
 * constant length and no tests, which is what the vectoriser and the unroller need. */
#ifndef POLLYUFC_TUNING_ISOLATE_H
#define POLLYUFC_TUNING_ISOLATE_H

#include "tuning/kernel.h"

#include <isl/schedule_node.h>

/* The tiles that hold only points of `domain`, where `tile` gives each point's tile.
 * For 0 <= i < n and { [i] -> [floor(i / 4)] }, that is { [b] : 0 <= 4b <= n - 4 }. */
__isl_give isl_set *pollyufc_complete_tiles(__isl_take isl_set *domain, __isl_take isl_map *tile);

/* Has the band of tile loops at `node` generate separate code for the tiles that are complete for
 * `domain`, which are instances of one statement. */
__isl_give isl_schedule_node *pollyufc_isolate_tiles(__isl_take isl_schedule_node *node,
                                                     __isl_take isl_set *domain);

enum { POLLYUFC_MAX_RANGES = 9 };

/* Instances that run one after the other within each block of a jammed kernel. Each range is a
 * range of the innermost loop, so they keep the order that the whole loop would have. */
struct pollyufc_ranges {
  unsigned count;
  isl_union_set *instances[POLLYUFC_MAX_RANGES];
  pollyufc_stmt_set
      bodies[POLLYUFC_MAX_RANGES]; /* Whose complete blocks these are; 0 for leftovers. */
};

/* The caller frees the instances. */
struct pollyufc_ranges pollyufc_kernel_isolate(const struct pollyufc_kernel *kernel);

/* From a statement's instances to its members, with each unrolled member replaced by its block:
 * { S[i, j] -> [floor(i / 4), j] }. */
__isl_give isl_multi_aff *pollyufc_kernel_blocks(const struct pollyufc_kernel *kernel,
                                                 unsigned statement);

#endif
