#include "tuning/kernel.h"

#include "tuning/cycles.h"

#include <math.h>

enum {
  MAX_WHOLE_ROW = 12, /* The longest loop that is unrolled completely. */
  MAX_PARTIAL_COPIES = 16,
  MAX_COPIES = 64,
  MIN_PACK_REUSES = 24,
  MIN_SOURCE_BLOCK = 8,
};

/* Each copy costs compile time and instruction cache, and each change from the source is a risk. */
static const double JAM_PENALTY = 0.2;
static const double COPY_PENALTY = 0.005;
static const double INTERCHANGE_PENALTY = 0.05;
static const double PACK_CYCLES = 2;

double pollyufc_band_step_bytes(const struct pollyufc_band *band,
                                const struct pollyufc_reference *reference, unsigned row) {
  int step[MAX_DEPTH];
  pollyufc_band_step(band, row, step);
  return pollyufc_reference_step(reference, step);
}

pollyufc_group pollyufc_band_next_core(const struct pollyufc_study *study,
                                       const struct pollyufc_band *band, pollyufc_group rest) {
  for (; rest; rest = pollyufc_group_rest(rest))
    if (study->subjects[pollyufc_group_first(rest)].depth == band->depth)
      return pollyufc_group_in_loop(study, rest, pollyufc_group_first(rest), band->depth - 1);
  return 0;
}

double pollyufc_lone_statement_cycles(const struct pollyufc_study *study, unsigned statement) {
  struct pollyufc_inner_loop once = {
      .group = pollyufc_group_of(statement), .trips = 1, .has_fixed_trips = true, .carries = true};
  return pollyufc_inner_loop_estimate(study, &once).cycles / 2;
}

unsigned pollyufc_kernel_copies(const struct pollyufc_kernel *kernel) {
  unsigned copies = 1;
  for (unsigned row = 0; row < MAX_DEPTH; row++)
    copies *= kernel->factors[row];
  return copies;
}

struct pollyufc_loops pollyufc_kernel_rolled_loops(const struct pollyufc_kernel *kernel) {
  struct pollyufc_loops rolled = kernel->loops;
  for (unsigned p = kernel->inner; p + 1 < rolled.count; p++)
    rolled.loops[p] = rolled.loops[p + 1];
  rolled.loops[rolled.count - 1] = kernel->loops.loops[kernel->inner];
  return rolled;
}

/* Whether a step along the row brings a reference to a line that it, or a neighbour, has used. */
static bool reuses_along(const struct pollyufc_study *study, const struct pollyufc_band *band,
                         const struct pollyufc_subject *subject, unsigned operand, unsigned row) {
  const struct pollyufc_reference *reference = &subject->references[operand];
  double step = fabs(pollyufc_band_step_bytes(band, reference, row));
  if (reference->is_scalar || step < study->problem->machine->hierarchy.line_bytes)
    return !reference->is_scalar;
  for (unsigned o = 0; o < operand; o++)
    if (pollyufc_reference_is_parallel(reference, &subject->references[o]) &&
        round(fabs(reference->offset - subject->references[o].offset) / step) == 1)
      return true;
  return false;
}

static bool has_reuse(const struct pollyufc_study *study, const struct pollyufc_band *band,
                      unsigned row) {
  const struct pollyufc_subject *leader = pollyufc_group_leader(study, band->group);
  for (unsigned o = 0; o < leader->body->operand_count; o++)
    if (reuses_along(study, band, leader, o, row))
      return true;
  return false;
}

unsigned pollyufc_kernel_reuse_position(const struct pollyufc_study *study,
                                        const struct pollyufc_kernel *kernel) {
  const struct pollyufc_subject *leader = pollyufc_group_leader(study, kernel->band->group);
  unsigned position = 0;
  for (; position < kernel->inner; position++) {
    struct pollyufc_loop loop = kernel->loops.loops[position];
    if (leader->extents[loop.row] > loop.size && has_reuse(study, kernel->band, loop.row))
      break;
  }
  return position;
}

struct search {
  const struct pollyufc_study *study;
  const struct pollyufc_band *band;
  const struct pollyufc_subject *leader;
  enum pollyufc_freedom freedom;
  /* The rows by how far they move what is written, so that those of a sum come last. */
  unsigned rows_by_writes[MAX_DEPTH];
  unsigned rows_by_source[MAX_DEPTH];
  double max_trips; /* Of the innermost loop. */
  struct pollyufc_kernel best;
};

static double write_step_bytes(const struct search *search, unsigned row) {
  double farthest = 0;
  for (unsigned o = 0; o < search->leader->body->operand_count; o++)
    if (search->leader->body->operands[o].is_write)
      farthest =
          fmax(farthest,
               fabs(pollyufc_band_step_bytes(search->band, &search->leader->references[o], row)));
  return farthest;
}

/* Whether one row moves every address by the same multiple of what another does, as the two loops
 * of a blocking in the source do. */
static bool blocks_row(const struct pollyufc_subject *subject, unsigned outer, unsigned inner) {
  double multiple = 0;
  for (unsigned o = 0; o < subject->body->operand_count; o++) {
    const double *steps = subject->references[o].steps;
    if (multiple == 0 && steps[inner] != 0)
      multiple = steps[outer] / steps[inner];
  }
  bool blocks = multiple >= MIN_SOURCE_BLOCK && multiple == subject->extents[inner];
  for (unsigned o = 0; o < subject->body->operand_count; o++)
    blocks &= subject->references[o].steps[outer] == multiple * subject->references[o].steps[inner];
  return blocks;
}

/* The loops over a source's own blocks stay outside, in their order. Returns the first other row.
 */
static unsigned skip_source_blocks(const struct search *search) {
  unsigned first = search->band->level;
  for (unsigned inner = first + 1; inner < search->band->depth; inner++)
    for (unsigned outer = first; outer + 1 < inner; outer++)
      if (blocks_row(search->leader, outer, inner))
        first = outer + 1;
  return first;
}

static void sort_rows(struct search *search) {
  unsigned fixed = skip_source_blocks(search) - search->band->level;
  for (unsigned row = search->band->level, count = 0; row < search->band->depth; row++, count++) {
    unsigned p = count;
    for (; p > fixed &&
           write_step_bytes(search, search->rows_by_writes[p - 1]) < write_step_bytes(search, row);
         p--)
      search->rows_by_writes[p] = search->rows_by_writes[p - 1];
    search->rows_by_writes[p] = row;
    search->rows_by_source[count] = row;
  }
}

static bool is_whole(const struct search *search, unsigned row, unsigned factor) {
  return factor > 1 && !search->band->is_skewed && search->leader->is_fixed[row] &&
         search->leader->extents[row] == factor &&
         search->band->shifts[search->leader - search->study->subjects][row] == 0 &&
         pollyufc_group_is_perfect(search->study, search->band->group);
}

/* Nests the loops in the order of `rows`, and tells whether the dependences allow that. */
static bool order_loops(const struct search *search, const unsigned *rows, unsigned inner_row,
                        struct pollyufc_kernel *kernel) {
  unsigned count = search->band->depth - search->band->level;
  kernel->loops.count = 0;
  for (unsigned p = 0; p < count; p++)
    if (rows[p] != inner_row && !is_whole(search, rows[p], kernel->factors[rows[p]]))
      pollyufc_loops_add(&kernel->loops, rows[p], kernel->factors[rows[p]]);
  kernel->inner = kernel->loops.count;
  pollyufc_loops_add(&kernel->loops, inner_row, 1);
  for (unsigned p = 0; p < count; p++)
    if (kernel->factors[rows[p]] > 1)
      pollyufc_loops_add(&kernel->loops, rows[p], 1);
  struct pollyufc_loops rolled = pollyufc_kernel_rolled_loops(kernel);
  return pollyufc_band_permits(search->band, &kernel->loops) &&
         pollyufc_band_permits(search->band, &rolled);
}

/* An operand is worth a copy if it strides in the innermost loop, and the same elements are read in
 * each iteration of the loop that reuses the tile, and of no loop within. */
static bool is_packable(const struct search *search, const struct pollyufc_kernel *kernel,
                        unsigned reuse, const struct pollyufc_reference *reference) {
  if (reference->is_irregular || reference->is_scalar ||
      pollyufc_group_writes(search->study, search->band->group, reference->operand->storage))
    return false;
  for (unsigned p = reuse; p < kernel->loops.count; p++) {
    unsigned row = kernel->loops.loops[p].row;
    double step = pollyufc_band_step_bytes(search->band, reference, row);
    if ((step == 0) != (row == kernel->loops.loops[reuse].row) ||
        is_whole(search, row, kernel->factors[row]) ||
        (p == kernel->inner && fabs(step) == reference->bytes))
      return false;
  }
  return true;
}

static uint32_t find_packable(const struct search *search, const struct pollyufc_kernel *kernel) {
  unsigned reuse = pollyufc_kernel_reuse_position(search->study, kernel);
  if (pollyufc_group_rest(search->band->group) || search->band->is_skewed ||
      search->leader->body->branches || reuse == kernel->inner ||
      search->leader->trips[kernel->loops.loops[reuse].row] < MIN_PACK_REUSES)
    return 0;
  uint32_t packable = 0;
  for (unsigned o = 0; o < search->leader->body->operand_count && o < 32; o++)
    packable |= (uint32_t)is_packable(search, kernel, reuse, &search->leader->references[o]) << o;
  return __builtin_popcount(packable) <= 2 ? packable : 0;
}

/* The innermost loop of a core, which is at `position` among the loops. */
static struct pollyufc_inner_loop describe(const struct search *search,
                                           const struct pollyufc_kernel *kernel,
                                           const struct pollyufc_loops *loops, unsigned position,
                                           pollyufc_group core) {
  const struct pollyufc_subject *subject = pollyufc_group_leader(search->study, core);
  unsigned row = loops->loops[position].row;
  struct pollyufc_inner_loop loop = {.group = core,
                                     .trips = fmin(subject->trips[row], search->max_trips),
                                     .has_fixed_trips = subject->is_fixed[row],
                                     .carries =
                                         !pollyufc_kernel_pivots(kernel) &&
                                         pollyufc_band_carries(search->band, loops, position, core),
                                     .packed_operands = kernel->packed_operands};
  pollyufc_band_step(search->band, row, loop.step);
  for (unsigned p = position + 1; p < loops->count; p++) {
    struct pollyufc_jam *jam = &loop.jams[loop.jam_count++];
    jam->factor = kernel->factors[loops->loops[p].row];
    pollyufc_band_step(search->band, loops->loops[p].row, jam->step);
  }
  return loop;
}

/* The share of a statement's instances that lie in complete blocks. */
static double complete_share(const struct pollyufc_kernel *kernel,
                             const struct pollyufc_subject *subject) {
  double share = 1;
  for (unsigned row = kernel->band->level; row < kernel->band->depth; row++) {
    double factor = kernel->factors[row];
    double left = subject->is_fixed[row] ? fmod(subject->trips[row], factor) : (factor - 1) * 0.75;
    share *= fmax(1 - left / subject->trips[row], 0);
  }
  return share;
}

static double core_cycles(const struct search *search, struct pollyufc_kernel *kernel,
                          pollyufc_group core) {
  const struct pollyufc_subject *subject = pollyufc_group_leader(search->study, core);
  struct pollyufc_inner_loop loop = describe(search, kernel, &kernel->loops, kernel->inner, core);
  struct pollyufc_estimate estimate = pollyufc_inner_loop_estimate(search->study, &loop);
  double share = complete_share(kernel, subject), cycles = estimate.cycles;
  if (subject == search->leader)
    kernel->lanes = estimate.lanes;
  if (share < 1 && isfinite(cycles)) {
    struct pollyufc_loops rolled = pollyufc_kernel_rolled_loops(kernel);
    loop = describe(search, kernel, &rolled, rolled.count - 1, core);
    cycles =
        share * cycles + (1 - share) * pollyufc_inner_loop_estimate(search->study, &loop).cycles;
  }
  if (kernel->packed_operands) {
    unsigned reuse = pollyufc_kernel_reuse_position(search->study, kernel);
    cycles += __builtin_popcount(kernel->packed_operands) * PACK_CYCLES /
              subject->trips[kernel->loops.loops[reuse].row];
  }
  return cycles;
}

static void estimate(const struct search *search, struct pollyufc_kernel *kernel) {
  const struct pollyufc_band *band = search->band;
  unsigned copies = pollyufc_kernel_copies(kernel);
  bool interchanged = kernel->loops.loops[kernel->inner].row != band->depth - 1;
  double penalty = 1 + JAM_PENALTY * (copies > 1) + COPY_PENALTY * (copies - 1) +
                   INTERCHANGE_PENALTY * interchanged;
  pollyufc_group rest = band->group;
  for (pollyufc_group core; (core = pollyufc_band_next_core(search->study, band, rest));) {
    double each = core_cycles(search, kernel, core) * penalty / __builtin_popcountll(core);
    for (rest &= ~core; core; core = pollyufc_group_rest(core))
      kernel->statement_cycles[pollyufc_group_first(core)] = each;
  }
  kernel->cycles = 0;
  for (unsigned s = 0; s < search->study->subject_count; s++) {
    if (pollyufc_group_has(rest, s))
      kernel->statement_cycles[s] = pollyufc_lone_statement_cycles(search->study, s);
    if (pollyufc_group_has(band->group, s))
      kernel->cycles += kernel->statement_cycles[s] * fmax(search->study->subjects[s].instances, 1);
  }
}

static void try_kernel(struct search *search, struct pollyufc_kernel *kernel, unsigned inner_row) {
  if (!order_loops(search, search->rows_by_writes, inner_row, kernel) &&
      !order_loops(search, search->rows_by_source, inner_row, kernel))
    return;
  kernel->packed_operands =
      search->freedom >= POLLYUFC_MAY_PACK ? find_packable(search, kernel) : 0;
  estimate(search, kernel);
  if (kernel->cycles < search->best.cycles)
    search->best = *kernel;
}

/* How much unrolling is spent so far. */
struct spent {
  unsigned copies;
  unsigned partial_copies;
  unsigned partial_rows;
};

/* Tries each factor for the rows from `row` on. At most two rows are unrolled in part. */
static void try_factors(struct search *search, struct pollyufc_kernel *kernel, unsigned inner_row,
                        unsigned row, struct spent spent) {
  if (row == search->band->depth) {
    try_kernel(search, kernel, inner_row);
    return;
  }
  bool may_jam = search->freedom >= POLLYUFC_MAY_JAM && row != inner_row;
  for (unsigned factor = 1; factor <= (may_jam ? MAX_WHOLE_ROW : 1); factor++) {
    struct spent more = spent;
    more.copies *= factor;
    if (factor > 1 && !is_whole(search, row, factor)) {
      more.partial_copies *= factor;
      more.partial_rows++;
      if (factor > 8 || factor == 5 || factor == 7 || 2 * factor > search->leader->trips[row])
        continue;
    }
    kernel->factors[row] = factor;
    if (more.copies <= MAX_COPIES && more.partial_copies <= MAX_PARTIAL_COPIES &&
        more.partial_rows <= 2)
      try_factors(search, kernel, inner_row, row + 1, more);
  }
  kernel->factors[row] = 1;
}

/* Statements can share unrolled blocks only if they run for the same values of their loops. */
static bool cores_are_uniform(const struct pollyufc_study *study,
                              const struct pollyufc_band *band) {
  bool uniform = true;
  pollyufc_group rest = band->group;
  for (pollyufc_group core; (core = pollyufc_band_next_core(study, band, rest)); rest &= ~core)
    for (pollyufc_group other = pollyufc_group_rest(core); other;
         other = pollyufc_group_rest(other)) {
      isl_set *points[2];
      for (unsigned i = 0; i < 2; i++) {
        unsigned s = pollyufc_group_first(i ? other : core);
        points[i] = isl_set_apply(isl_set_copy(study->subjects[s].body->domain),
                                  isl_map_from_multi_aff(pollyufc_band_rows(study, band, s)));
      }
      uniform &= isl_set_is_equal(points[0], points[1]) == isl_bool_true;
      isl_set_free(points[0]);
      isl_set_free(points[1]);
    }
  return uniform;
}

struct pollyufc_kernel pollyufc_kernel_search(const struct pollyufc_study *study,
                                              const struct pollyufc_band *band,
                                              enum pollyufc_freedom freedom) {
  struct search search = {study,
                          band,
                          pollyufc_group_leader(study, band->group),
                          freedom,
                          .max_trips = INFINITY,
                          .best = {.cycles = INFINITY}};
  if (freedom >= POLLYUFC_MAY_JAM && !cores_are_uniform(study, band))
    search.freedom = POLLYUFC_MAY_INTERCHANGE;
  sort_rows(&search);
  struct pollyufc_kernel kernel = {.band = band};
  for (unsigned row = 0; row < MAX_DEPTH; row++)
    kernel.factors[row] = 1;
  for (unsigned inner_row = band->depth; inner_row-- > band->level;)
    try_factors(&search, &kernel, inner_row, band->level, (struct spent){1, 1, 0});
  return search.best;
}

struct pollyufc_kernel pollyufc_kernel_shorten(const struct pollyufc_study *study,
                                               const struct pollyufc_kernel *kernel,
                                               double max_trips) {
  struct search search = {study, kernel->band, pollyufc_group_leader(study, kernel->band->group),
                          .max_trips = max_trips};
  struct pollyufc_kernel shortened = *kernel;
  estimate(&search, &shortened);
  return shortened;
}
