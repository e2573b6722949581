#include "tuning/profitability.h"

#include "tuning/micro_kernel.h"

enum {
  MIN_INNER_TRIPS = 12,
  /* A shorter sum is better kept in a register, however badly its loop strides. */
  MIN_SOURCE_INNER_TRIPS = 6,
  MIN_PACK_READS = 3,
  /* Fewer of these are in cache anyway, and skewing only cuts their loops short. */
  MIN_SPACE_TILES = 6,
  /* Of any two loops of a product together: it may be thin, but not small all round. */
  MIN_PRODUCT_PAIR_TRIPS = 24,
  /* Of its sum, and of all its loops if the source's innermost one is vectorised anyway. */
  MIN_PRODUCT_TRIPS = 4,
  /* Of the sum in that case: the source passes over the result once, and blocks do so in strips. */
  MIN_VECTORISED_SUM_TRIPS = 6,
};

/* Narrows the sizes to those at which some of the statement's instances are `late`. */
static __isl_give isl_set *require(__isl_take isl_set *sizes, const struct pollyufc_stmt *stmt,
                                   __isl_take isl_set *late) {
  isl_set *long_enough =
      isl_set_gist(isl_set_params(late), isl_set_params(isl_set_copy(stmt->domain)));
  return isl_set_intersect(
      sizes, isl_set_from_basic_set(isl_set_simple_hull(isl_set_remove_divs(long_enough))));
}

/* Narrows the sizes to those at which a loop has this many trips, if it was taken to have many. */
static __isl_give isl_set *require_trips(__isl_take isl_set *sizes,
                                         const struct pollyufc_stmt *stmt, unsigned member,
                                         unsigned trips) {
  if (stmt->is_fixed[member] || stmt->trips[member] < 2 * trips)
    return sizes;
  return require(
      sizes, stmt,
      isl_set_lower_bound_si(isl_set_copy(stmt->domain), isl_dim_set, member, trips - 1));
}

static __isl_give isl_set *require_product(__isl_take isl_set *sizes,
                                           const struct pollyufc_kernel *kernel) {
  const struct pollyufc_stmt *stmt = kernel->band->dominant;
  struct pollyufc_product product = pollyufc_micro_kernel_product(kernel);
  unsigned members[] = {product.sum, product.row, product.column};
  for (unsigned m = 0; m < 3; m++) {
    isl_aff *pair = isl_aff_zero_on_domain_space(isl_set_get_space(stmt->domain));
    pair = isl_aff_set_coefficient_si(pair, isl_dim_in, members[m], 1);
    pair = isl_aff_set_coefficient_si(pair, isl_dim_in, members[(m + 1) % 3], 1);
    pair = isl_aff_set_constant_si(pair, 2 - MIN_PRODUCT_PAIR_TRIPS);
    isl_set *late = isl_pw_aff_nonneg_set(isl_pw_aff_from_aff(pair));
    sizes = require(sizes, stmt, isl_set_intersect(late, isl_set_copy(stmt->domain)));
    if (product.column == stmt->depth - 1)
      sizes = require_trips(sizes, stmt, members[m],
                            m == 0 ? MIN_VECTORISED_SUM_TRIPS : MIN_PRODUCT_TRIPS);
    else if (m == 0)
      sizes = require_trips(sizes, stmt, members[m], MIN_PRODUCT_TRIPS);
  }
  return sizes;
}

__isl_give isl_set *pollyufc_profitable_sizes(const struct pollyufc_scop *scop,
                                              const struct pollyufc_candidate *candidate,
                                              const struct pollyufc_kernel *kernel) {
  const struct pollyufc_stmt *dominant = (kernel ? kernel->band : candidate->outer_band)->dominant;
  isl_set *sizes = isl_set_universe(isl_set_get_space(scop->sizes));
  if (!kernel)
    return require_trips(sizes, dominant, dominant->depth - 1, MIN_INNER_TRIPS);
  if (pollyufc_kernel_is_micro(kernel))
    return require_product(sizes, kernel);
  sizes =
      require_trips(sizes, dominant, kernel->loops.loops[kernel->inner].member, MIN_INNER_TRIPS);
  sizes = require_trips(sizes, dominant, dominant->depth - 1, MIN_SOURCE_INNER_TRIPS);
  if (kernel->packed_accesses) {
    unsigned reuse = pollyufc_kernel_reuse_position(kernel);
    sizes = require_trips(sizes, dominant, kernel->loops.loops[reuse].member, MIN_PACK_READS);
  }
  if (candidate->outer_band) {
    struct pollyufc_loop first_space = candidate->outer_loops.loops[1];
    sizes =
        require_trips(sizes, dominant, first_space.member,
                      first_space.member + 1 < dominant->depth ? MIN_SPACE_TILES * first_space.size
                                                               : first_space.size / 2);
  }
  return sizes;
}
