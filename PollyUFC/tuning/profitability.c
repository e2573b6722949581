#include "tuning/profitability.h"

#include "tuning/micro_kernel.h"
#include "tuning/sizes.h"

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
                                         const struct pollyufc_stmt *stmt, unsigned member,
                                         unsigned trips) {
  if (stmt->is_fixed[member] || stmt->trips[member] < 2 * trips)
    return sizes;
  isl_set *late =
      isl_set_lower_bound_si(isl_set_copy(stmt->domain), isl_dim_set, member, trips - 1);
  return isl_set_intersect(sizes, pollyufc_sizes_reaching(stmt->domain, late));
}

/* A weighted sum of a product's lengths is at least `least`. */
struct bound {
  int rows, columns, terms, least;
};

/* The figures are where the two versions were measured to take alike, with AVX2. */
struct rule {
  struct bound needed;
  struct bound condition; /* If set, the rule holds only where this does. */
};

/* A source that is vectorised along the columns passes over the result once, row by row. */
static const struct rule OVER_VECTORS[] = {
    {.needed = {.terms = 1, .least = 6}},
    {.needed = {.terms = 1, .least = 12}, .condition = {.rows = 1, .columns = 8, .least = 4000}},
    {.needed = {.rows = 1, .least = 4}, .condition = {.columns = 1, .least = 8}},
};

/* Sums in a scalar overlap with each other if they are short, and need no copies. The last rule is
 * only for a factor that has to be transposed. */
static const struct rule OVER_SCALARS[] = {
    {.needed = {.terms = 1, .least = 2}},
    {.needed = {.rows = 1, .columns = 1, .least = 5}},
    {.needed = {.columns = 1, .terms = 1, .least = 10}},
    {.needed = {.columns = 32, .terms = 1, .least = 120}},
    {.needed = {.rows = 32, .terms = 1, .least = 120}},
};

static __isl_give isl_set *meet_bound(const struct pollyufc_kernel *kernel, struct bound bound) {
  isl_set *domain = kernel->band->dominant->domain;
  struct pollyufc_product product = pollyufc_micro_kernel_product(kernel);
  isl_aff *sum = isl_aff_zero_on_domain_space(isl_set_get_space(domain));
  sum = isl_aff_set_coefficient_si(sum, isl_dim_in, product.row, bound.rows);
  sum = isl_aff_set_coefficient_si(sum, isl_dim_in, product.column, bound.columns);
  sum = isl_aff_set_coefficient_si(sum, isl_dim_in, product.sum, bound.terms);
  sum = isl_aff_set_constant_si(sum, bound.rows + bound.columns + bound.terms - bound.least);
  isl_set *late = isl_pw_aff_nonneg_set(isl_pw_aff_from_aff(sum));
  return pollyufc_sizes_reaching(domain, isl_set_intersect(late, isl_set_copy(domain)));
}

static bool transposes_columns(const struct pollyufc_kernel *kernel, unsigned column) {
  for (uint32_t rest = kernel->packed_accesses; rest; rest &= rest - 1) {
    const struct pollyufc_reference *factor =
        &kernel->band->dominant->references[__builtin_ctz(rest)];
    if (factor->steps[column] != 0 && factor->steps[column] != factor->bytes)
      return true;
  }
  return false;
}

/* At the assumed sizes the prices have decided, so a rule that those break is left out. */
static __isl_give isl_set *require_product(__isl_take isl_set *sizes,
                                           const struct pollyufc_kernel *kernel) {
  unsigned column = pollyufc_micro_kernel_product(kernel).column;
  bool transposes = transposes_columns(kernel, column);
  bool is_vectorised = column == kernel->band->depth - 1 && !transposes;
  const struct rule *rules = is_vectorised ? OVER_VECTORS : OVER_SCALARS;
  size_t count = is_vectorised ? sizeof OVER_VECTORS / sizeof *rules
                               : sizeof OVER_SCALARS / sizeof *rules - !transposes;
  for (size_t r = 0; r < count; r++) {
    isl_set *meeting = meet_bound(kernel, rules[r].needed);
    if (rules[r].condition.least > 0)
      meeting = isl_set_union(meeting, isl_set_complement(meet_bound(kernel, rules[r].condition)));
    if (isl_set_is_subset(kernel->band->scop->sizes, meeting) == isl_bool_true)
      sizes = isl_set_intersect(sizes, isl_set_copy(meeting));
    isl_set_free(meeting);
  }
  return isl_set_coalesce(sizes);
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
