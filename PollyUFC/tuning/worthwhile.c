#include "tuning/worthwhile.h"

enum {
  MIN_INNER_TRIPS = 12,
  /* A shorter sum is better kept in a register, however badly its loop strides. */
  MIN_SOURCE_INNER_TRIPS = 6,
  MIN_PACK_READS = 3,
  /* Fewer of these are in cache anyway, and skewing only cuts their loops short. */
  MIN_SPACE_TILES = 6,
};

/* Narrows the sizes to those at which a loop has this many trips, if it was taken to have many. */
static __isl_give isl_set *require_trips(__isl_take isl_set *sizes,
                                         const struct pollyufc_subject *subject, unsigned row,
                                         unsigned trips) {
  if (subject->is_fixed[row] || subject->trips[row] < 2 * trips)
    return sizes;
  isl_set *domain = subject->body->domain;
  isl_set *late = isl_set_lower_bound_si(isl_set_copy(domain), isl_dim_set, row, trips - 1);
  isl_set *long_enough = isl_set_gist(isl_set_params(late), isl_set_params(isl_set_copy(domain)));
  return isl_set_intersect(
      sizes, isl_set_from_basic_set(isl_set_simple_hull(isl_set_remove_divs(long_enough))));
}

__isl_give isl_set *pollyufc_worthwhile_sizes(const struct pollyufc_study *study,
                                              const struct pollyufc_recipe *recipe,
                                              const struct pollyufc_kernel *kernel) {
  const struct pollyufc_subject *leader = pollyufc_group_leader(study, kernel->band->group);
  isl_set *sizes = isl_set_universe(isl_set_get_space(study->sizes));
  sizes = require_trips(sizes, leader, kernel->loops.loops[kernel->inner].row, MIN_INNER_TRIPS);
  sizes = require_trips(sizes, leader, leader->depth - 1, MIN_SOURCE_INNER_TRIPS);
  if (kernel->packed_operands) {
    unsigned reuse = pollyufc_kernel_reuse_position(study, kernel);
    sizes = require_trips(sizes, leader, kernel->loops.loops[reuse].row, MIN_PACK_READS);
  }
  if (recipe->outer_band) {
    struct pollyufc_loop first_space = recipe->outer_loops.loops[1];
    sizes = require_trips(sizes, leader, first_space.row,
                          first_space.row + 1 < leader->depth ? MIN_SPACE_TILES * first_space.size
                                                              : first_space.size / 2);
  }
  return sizes;
}
