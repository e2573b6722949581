#include "tuning/kernel.h"

#include "tuning/inner_loop.h"

#include <math.h>

enum {
  MAX_WHOLE_MEMBER = 12, /* The longest loop that is unrolled completely. */
  MAX_PARTIAL_COPIES = 16,
  MAX_COPIES = 64,
  MIN_PACK_REUSES = 24,
  MIN_SOURCE_BLOCK = 8,
};

/* Each copy costs compile time and instruction cache, and each change from the source is a risk.
 * These steer the search, and are no part of a price. */
static const double JAM_PENALTY = 0.2;
static const double COPY_PENALTY = 0.005;
static const double INTERCHANGE_PENALTY = 0.05;

double pollyufc_band_step_bytes(const struct pollyufc_band *band,
                                const struct pollyufc_reference *reference, unsigned member) {
  int step[MAX_DEPTH];
  pollyufc_band_step(band, member, step);
  return pollyufc_reference_step(reference, step);
}

pollyufc_stmt_set pollyufc_band_next_loop_body(const struct pollyufc_band *band,
                                               pollyufc_stmt_set rest) {
  for (; rest; rest = pollyufc_stmts_rest(rest))
    if (band->scop->stmts[pollyufc_stmts_first(rest)].depth == band->depth)
      return pollyufc_stmts_in_loop(band->scop, rest, pollyufc_stmts_first(rest), band->depth - 1);
  return 0;
}

double pollyufc_lone_statement_cycles(const struct pollyufc_scop *scop, unsigned statement) {
  struct pollyufc_inner_loop once = {
      .set = pollyufc_stmts_of(statement), .trips = 1, .has_fixed_trips = true, .carries = true};
  return pollyufc_inner_loop_cost(scop, &once).core_cycles / 2;
}

unsigned pollyufc_kernel_copies(const struct pollyufc_kernel *kernel) {
  unsigned copies = 1;
  for (unsigned member = 0; member < MAX_DEPTH; member++)
    copies *= kernel->factors[member];
  return copies;
}

struct pollyufc_loops pollyufc_kernel_rolled_loops(const struct pollyufc_kernel *kernel) {
  struct pollyufc_loops rolled = kernel->loops;
  for (unsigned p = kernel->inner; p + 1 < rolled.count; p++)
    rolled.loops[p] = rolled.loops[p + 1];
  rolled.loops[rolled.count - 1] = kernel->loops.loops[kernel->inner];
  return rolled;
}

/* Whether a step along the member brings a reference to a line that it, or a neighbour, has used.
 */
static bool reuses_along(const struct pollyufc_band *band, const struct pollyufc_stmt *stmt,
                         unsigned access, unsigned member) {
  const struct pollyufc_reference *reference = &stmt->references[access];
  double step = fabs(pollyufc_band_step_bytes(band, reference, member));
  if (reference->is_scalar || step < band->scop->input->machine->hierarchy.line_bytes)
    return !reference->is_scalar;
  for (unsigned o = 0; o < access; o++)
    if (pollyufc_reference_is_parallel(reference, &stmt->references[o]) &&
        round(fabs(reference->offset - stmt->references[o].offset) / step) == 1)
      return true;
  return false;
}

static bool has_reuse(const struct pollyufc_band *band, unsigned member) {
  const struct pollyufc_stmt *dominant = band->dominant;
  for (unsigned o = 0; o < dominant->source->access_count; o++)
    if (reuses_along(band, dominant, o, member))
      return true;
  return false;
}

unsigned pollyufc_kernel_reuse_position(const struct pollyufc_kernel *kernel) {
  const struct pollyufc_stmt *dominant = kernel->band->dominant;
  unsigned position = 0;
  for (; position < kernel->inner; position++) {
    struct pollyufc_loop loop = kernel->loops.loops[position];
    if (dominant->extents[loop.member] > loop.size && has_reuse(kernel->band, loop.member))
      break;
  }
  return position;
}

struct kernel_search {
  const struct pollyufc_band *band;
  enum pollyufc_freedom freedom;
  /* The members by how far they move what is written, so that those of a sum come last. */
  unsigned members_by_writes[MAX_DEPTH];
  unsigned members_by_source[MAX_DEPTH];
  double max_trips; /* Of the innermost loop. */
  struct pollyufc_kernel best;
};

static double write_step_bytes(const struct kernel_search *search, unsigned member) {
  double farthest = 0;
  for (unsigned o = 0; o < search->band->dominant->source->access_count; o++)
    if (search->band->dominant->source->accesses[o].is_write)
      farthest = fmax(farthest, fabs(pollyufc_band_step_bytes(
                                    search->band, &search->band->dominant->references[o], member)));
  return farthest;
}

/* Whether one member moves every address by the same multiple of what another does, as the two
 * loops of a blocking in the source do. */
static bool blocks_member(const struct pollyufc_stmt *stmt, unsigned outer, unsigned inner) {
  double multiple = 0;
  for (unsigned o = 0; o < stmt->source->access_count; o++) {
    const double *steps = stmt->references[o].steps;
    if (multiple == 0 && steps[inner] != 0)
      multiple = steps[outer] / steps[inner];
  }
  bool blocks = multiple >= MIN_SOURCE_BLOCK && multiple == stmt->extents[inner];
  for (unsigned o = 0; o < stmt->source->access_count; o++)
    blocks &= stmt->references[o].steps[outer] == multiple * stmt->references[o].steps[inner];
  return blocks;
}

/* The loops over a source's own blocks stay outside, in their order. Returns the first other
 * member.
 */
static unsigned skip_source_blocks(const struct kernel_search *search) {
  unsigned first = search->band->level;
  for (unsigned inner = first + 1; inner < search->band->depth; inner++)
    for (unsigned outer = first; outer + 1 < inner; outer++)
      if (blocks_member(search->band->dominant, outer, inner))
        first = outer + 1;
  return first;
}

static void sort_members(struct kernel_search *search) {
  unsigned fixed = skip_source_blocks(search) - search->band->level;
  for (unsigned member = search->band->level, count = 0; member < search->band->depth;
       member++, count++) {
    unsigned p = count;
    for (; p > fixed && write_step_bytes(search, search->members_by_writes[p - 1]) <
                            write_step_bytes(search, member);
         p--)
      search->members_by_writes[p] = search->members_by_writes[p - 1];
    search->members_by_writes[p] = member;
    search->members_by_source[count] = member;
  }
}

static bool is_whole(const struct kernel_search *search, unsigned member, unsigned factor) {
  return factor > 1 && !search->band->is_skewed && search->band->dominant->is_fixed[member] &&
         search->band->dominant->extents[member] == factor &&
         search->band->shifts[search->band->dominant - search->band->scop->stmts][member] == 0 &&
         pollyufc_stmts_is_perfect(search->band->scop, search->band->set);
}

/* Nests the loops in the order of `members`, and tells whether the dependences allow that. */
static bool order_loops(const struct kernel_search *search, const unsigned *members,
                        unsigned inner_member, struct pollyufc_kernel *kernel) {
  unsigned count = search->band->depth - search->band->level;
  kernel->loops.count = 0;
  for (unsigned p = 0; p < count; p++)
    if (members[p] != inner_member && !is_whole(search, members[p], kernel->factors[members[p]]))
      pollyufc_loops_add(&kernel->loops, members[p], kernel->factors[members[p]]);
  kernel->inner = kernel->loops.count;
  pollyufc_loops_add(&kernel->loops, inner_member, 1);
  for (unsigned p = 0; p < count; p++)
    if (kernel->factors[members[p]] > 1)
      pollyufc_loops_add(&kernel->loops, members[p], 1);
  struct pollyufc_loops rolled = pollyufc_kernel_rolled_loops(kernel);
  return pollyufc_band_permits(search->band, &kernel->loops) &&
         pollyufc_band_permits(search->band, &rolled);
}

/* An access is worth a copy if it strides in the innermost loop, and the same elements are read in
 * each iteration of the loop that reuses the tile, and of no loop within. */
static bool is_packable(const struct kernel_search *search, const struct pollyufc_kernel *kernel,
                        unsigned reuse, const struct pollyufc_reference *reference) {
  if (reference->is_irregular || reference->is_scalar ||
      pollyufc_stmts_writes(search->band->scop, search->band->set, reference->access->array))
    return false;
  for (unsigned p = reuse; p < kernel->loops.count; p++) {
    unsigned member = kernel->loops.loops[p].member;
    double step = pollyufc_band_step_bytes(search->band, reference, member);
    if ((step == 0) != (member == kernel->loops.loops[reuse].member) ||
        is_whole(search, member, kernel->factors[member]) ||
        (p == kernel->inner && fabs(step) == reference->bytes))
      return false;
  }
  return true;
}

static uint32_t find_packable(const struct kernel_search *search,
                              const struct pollyufc_kernel *kernel) {
  unsigned reuse = pollyufc_kernel_reuse_position(kernel);
  if (pollyufc_stmts_rest(search->band->set) || search->band->is_skewed ||
      search->band->dominant->source->branches || reuse == kernel->inner ||
      search->band->dominant->trips[kernel->loops.loops[reuse].member] < MIN_PACK_REUSES)
    return 0;
  uint32_t packable = 0;
  for (unsigned o = 0; o < search->band->dominant->source->access_count && o < 32; o++)
    packable |= (uint32_t)is_packable(search, kernel, reuse, &search->band->dominant->references[o])
                << o;
  return __builtin_popcount(packable) <= 2 ? packable : 0;
}

/* The innermost loop of a loop body, which is at `position` among the loops. */
static struct pollyufc_inner_loop describe(const struct kernel_search *search,
                                           const struct pollyufc_kernel *kernel,
                                           const struct pollyufc_loops *loops, unsigned position,
                                           pollyufc_stmt_set body) {
  const struct pollyufc_stmt *stmt = pollyufc_stmts_dominant(search->band->scop, body);
  unsigned member = loops->loops[position].member;
  struct pollyufc_inner_loop loop = {.set = body,
                                     .trips = fmin(stmt->trips[member], search->max_trips),
                                     .has_fixed_trips = stmt->is_fixed[member],
                                     .carries =
                                         !pollyufc_kernel_is_split(kernel) &&
                                         pollyufc_band_carries(search->band, loops, position, body),
                                     .packed_accesses = kernel->packed_accesses};
  pollyufc_band_step(search->band, member, loop.step);
  for (unsigned p = position + 1; p < loops->count; p++) {
    struct pollyufc_jam *jam = &loop.jams[loop.jam_count++];
    jam->factor = kernel->factors[loops->loops[p].member];
    pollyufc_band_step(search->band, loops->loops[p].member, jam->step);
  }
  return loop;
}

/* The share of a statement's instances that lie in complete blocks. */
static double complete_share(const struct pollyufc_kernel *kernel,
                             const struct pollyufc_stmt *stmt) {
  double share = 1;
  for (unsigned member = kernel->band->level; member < kernel->band->depth; member++) {
    double factor = kernel->factors[member];
    double left = stmt->is_fixed[member] ? fmod(stmt->trips[member], factor) : (factor - 1) * 0.75;
    share *= fmax(1 - left / stmt->trips[member], 0);
  }
  return share;
}

static struct pollyufc_loop_cost body_cost(const struct kernel_search *search,
                                           const struct pollyufc_kernel *kernel,
                                           pollyufc_stmt_set body) {
  const struct pollyufc_stmt *stmt = pollyufc_stmts_dominant(search->band->scop, body);
  struct pollyufc_inner_loop loop = describe(search, kernel, &kernel->loops, kernel->inner, body);
  struct pollyufc_loop_cost cost = pollyufc_inner_loop_cost(search->band->scop, &loop);
  double share = complete_share(kernel, stmt);
  if (share < 1 && isfinite(cost.cycles)) {
    struct pollyufc_loops rolled = pollyufc_kernel_rolled_loops(kernel);
    loop = describe(search, kernel, &rolled, rolled.count - 1, body);
    struct pollyufc_loop_cost rest = pollyufc_inner_loop_cost(search->band->scop, &loop);
    cost.core_cycles = share * cost.core_cycles + (1 - share) * rest.core_cycles;
    cost.cycles = share * cost.cycles + (1 - share) * rest.cycles;
  }
  if (kernel->packed_accesses) {
    unsigned reuse = pollyufc_kernel_reuse_position(kernel);
    cost.cycles += __builtin_popcount(kernel->packed_accesses) *
                   pollyufc_copy_cycles(search->band->scop) /
                   stmt->trips[kernel->loops.loops[reuse].member];
  }
  return cost;
}

static void estimate(const struct kernel_search *search, struct pollyufc_kernel *kernel) {
  const struct pollyufc_band *band = search->band;
  unsigned copies = pollyufc_kernel_copies(kernel);
  bool interchanged = kernel->loops.loops[kernel->inner].member != band->depth - 1;
  double penalty = 1 + JAM_PENALTY * (copies > 1) + COPY_PENALTY * (copies - 1) +
                   INTERCHANGE_PENALTY * interchanged;
  pollyufc_stmt_set rest = band->set;
  kernel->cycles = 0;
  for (pollyufc_stmt_set body; (body = pollyufc_band_next_loop_body(band, rest));) {
    struct pollyufc_loop_cost cost = body_cost(search, kernel, body);
    if (pollyufc_stmts_has(body, search->band->dominant - search->band->scop->stmts))
      kernel->lanes = cost.lanes;
    double sharers = __builtin_popcountll(body);
    for (rest &= ~body; body; body = pollyufc_stmts_rest(body)) {
      unsigned s = pollyufc_stmts_first(body);
      kernel->core_cycles[s] = cost.core_cycles / sharers;
      kernel->cycles +=
          cost.cycles * penalty / sharers * fmax(search->band->scop->stmts[s].instances, 1);
    }
  }
  for (; rest; rest = pollyufc_stmts_rest(rest)) {
    unsigned s = pollyufc_stmts_first(rest);
    kernel->core_cycles[s] = pollyufc_lone_statement_cycles(search->band->scop, s);
    kernel->cycles += kernel->core_cycles[s] * fmax(search->band->scop->stmts[s].instances, 1);
  }
}

static void try_kernel(struct kernel_search *search, struct pollyufc_kernel *kernel,
                       unsigned inner_member) {
  if (!order_loops(search, search->members_by_writes, inner_member, kernel) &&
      !order_loops(search, search->members_by_source, inner_member, kernel))
    return;
  kernel->packed_accesses =
      search->freedom >= POLLYUFC_MAY_PACK ? find_packable(search, kernel) : 0;
  estimate(search, kernel);
  if (kernel->cycles < search->best.cycles)
    search->best = *kernel;
}

/* How much unrolling is spent so far. */
struct spent {
  unsigned copies;
  unsigned partial_copies;
  unsigned partial_members;
};

/* Tries each factor for the members from `member` on. At most two members are unrolled in part. */
static void try_factors(struct kernel_search *search, struct pollyufc_kernel *kernel,
                        unsigned inner_member, unsigned member, struct spent spent) {
  if (member == search->band->depth) {
    try_kernel(search, kernel, inner_member);
    return;
  }
  bool may_jam = search->freedom >= POLLYUFC_MAY_JAM && member != inner_member;
  for (unsigned factor = 1; factor <= (may_jam ? MAX_WHOLE_MEMBER : 1); factor++) {
    struct spent more = spent;
    more.copies *= factor;
    if (factor > 1 && !is_whole(search, member, factor)) {
      more.partial_copies *= factor;
      more.partial_members++;
      if (factor > 8 || factor == 5 || factor == 7 ||
          2 * factor > search->band->dominant->trips[member])
        continue;
    }
    kernel->factors[member] = factor;
    if (more.copies <= MAX_COPIES && more.partial_copies <= MAX_PARTIAL_COPIES &&
        more.partial_members <= 2)
      try_factors(search, kernel, inner_member, member + 1, more);
  }
  kernel->factors[member] = 1;
}

/* Statements can share unrolled blocks only if they run for the same values of their loops. */
static bool bodies_are_uniform(const struct pollyufc_band *band) {
  bool uniform = true;
  pollyufc_stmt_set rest = band->set;
  for (pollyufc_stmt_set body; (body = pollyufc_band_next_loop_body(band, rest)); rest &= ~body)
    for (pollyufc_stmt_set other = pollyufc_stmts_rest(body); other;
         other = pollyufc_stmts_rest(other)) {
      isl_set *points[2];
      for (unsigned i = 0; i < 2; i++) {
        unsigned s = pollyufc_stmts_first(i ? other : body);
        points[i] =
            isl_set_apply(isl_set_copy(band->scop->stmts[s].domain), pollyufc_band_map(band, s));
      }
      uniform &= isl_set_is_equal(points[0], points[1]) == isl_bool_true;
      isl_set_free(points[0]);
      isl_set_free(points[1]);
    }
  return uniform;
}

struct pollyufc_kernel pollyufc_kernel_search(const struct pollyufc_band *band,
                                              enum pollyufc_freedom freedom) {
  struct kernel_search search = {band, freedom, .max_trips = INFINITY,
                                 .best = {.cycles = INFINITY}};
  if (freedom >= POLLYUFC_MAY_JAM && !bodies_are_uniform(band))
    search.freedom = POLLYUFC_MAY_INTERCHANGE;
  sort_members(&search);
  struct pollyufc_kernel kernel = {.band = band};
  for (unsigned member = 0; member < MAX_DEPTH; member++)
    kernel.factors[member] = 1;
  for (unsigned inner_member = band->depth; inner_member-- > band->level;)
    try_factors(&search, &kernel, inner_member, band->level, (struct spent){1, 1, 0});
  return search.best;
}

struct pollyufc_kernel pollyufc_kernel_shorten(const struct pollyufc_kernel *kernel,
                                               double max_trips) {
  struct kernel_search search = {kernel->band, .max_trips = max_trips};
  struct pollyufc_kernel shortened = *kernel;
  if (!pollyufc_kernel_is_micro(kernel))
    estimate(&search, &shortened);
  return shortened;
}
