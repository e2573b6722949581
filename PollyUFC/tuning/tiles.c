#include "tuning/tiles.h"

#include <math.h>

enum {
  /* Innermost loops are long, to repay their start and to let the prefetchers work. */
  INNER_TILE_BYTES = 2048,
  SHORT_INNER_TILE_BYTES = 512,
  TIME_INNER_TILE_BYTES = 4096,
  INNER_TILE_MULTIPLE = 32,
  MIN_TILE = 8,
  TIME_TILE = 32,
};

/* A buffer is a little larger than the box that it was sized for, once its sides are rounded. */
static const double PACK_SHARE = 0.85;

/* Half of a cache, which leaves room for what streams through it. */
static double budget_bytes(const struct pollyufc_study *study, unsigned level) {
  const struct pollyufc_hierarchy *caches = &study->problem->machine->hierarchy;
  return caches->levels[level < caches->level_count ? level : caches->level_count - 1].bytes / 2.0;
}

static double reference_footprint(const struct pollyufc_study *study,
                                  const struct pollyufc_band *band,
                                  const struct pollyufc_reference *reference, const double *sizes) {
  double line_bytes = study->problem->machine->hierarchy.line_bytes;
  double elements = 1, nearest_bytes = line_bytes;
  for (unsigned row = band->level; row < band->depth; row++) {
    if (reference->steps[row] == 0 || sizes[row] <= 1)
      continue;
    elements *= sizes[row];
    nearest_bytes = fmin(nearest_bytes, fabs(reference->steps[row]));
  }
  return elements * nearest_bytes;
}

/* The bytes that a box of these sizes touches. Each array counts once, with its largest part. */
static double footprint_bytes(const struct pollyufc_study *study, const struct pollyufc_band *band,
                              const double *sizes) {
  double total = 0;
  for (unsigned storage = 0; storage < study->problem->storage_count; storage++) {
    double largest = 0;
    for (pollyufc_group rest = band->group; rest; rest = pollyufc_group_rest(rest)) {
      const struct pollyufc_subject *subject = &study->subjects[pollyufc_group_first(rest)];
      for (unsigned o = 0; subject->depth == band->depth && o < subject->body->operand_count; o++)
        if (subject->body->operands[o].storage == storage)
          largest = fmax(largest, reference_footprint(study, band, &subject->references[o], sizes));
    }
    total += largest;
  }
  return total;
}

static unsigned widest_bytes(const struct pollyufc_subject *subject) {
  unsigned widest = 1;
  for (unsigned o = 0; o < subject->body->operand_count; o++)
    if (!subject->references[o].is_scalar)
      widest = fmax(widest, subject->references[o].bytes);
  return widest;
}

/* The search for the sizes of one level of tiles. */
struct box {
  double sizes[MAX_DEPTH];
  double limits[MAX_DEPTH];
  unsigned grown_rows; /* A bit for each row whose size is to be found. */
};

/* Grows the rows in turn, by a half or a third, while the box stays within the budget. */
static void grow(const struct pollyufc_study *study, const struct pollyufc_band *band,
                 struct box *box, double budget) {
  for (unsigned growing = box->grown_rows; growing;)
    for (unsigned row = band->depth; row-- > band->level;) {
      double size = box->sizes[row];
      if (!(growing >> row & 1))
        continue;
      box->sizes[row] = fmin(fmod(size, 3) == 0 ? size / 3 * 4 : size * 1.5, box->limits[row]);
      if (box->sizes[row] > size && footprint_bytes(study, band, box->sizes) <= budget)
        continue;
      box->sizes[row] = size;
      growing &= ~(1u << row);
    }
}

/* A multiple of `multiple` near `size` that cuts a known extent into tiles of like sizes. */
static unsigned balance(double size, double extent, bool is_fixed, unsigned multiple) {
  if (is_fixed)
    return ceil(extent / ceil(extent / size) / multiple) * multiple;
  return fmax(floor(size / multiple), 1) * multiple;
}

struct tiler {
  const struct pollyufc_study *study;
  const struct pollyufc_kernel *kernel;
  const struct pollyufc_subject *leader;
  unsigned reuse;
};

/* What must stay in the cache is all that one iteration of the reusing loop touches. */
static struct box fit_box(const struct tiler *tiler, const double *limits, unsigned inner_bytes,
                          double budget) {
  const struct pollyufc_kernel *kernel = tiler->kernel;
  struct box box = {0};
  for (unsigned row = 0; row < MAX_DEPTH; row++) {
    box.sizes[row] = kernel->factors[row];
    box.limits[row] = limits[row];
  }
  for (unsigned p = tiler->reuse + 1; p < kernel->inner; p++) {
    unsigned row = kernel->loops.loops[p].row;
    box.sizes[row] = fmin(MIN_TILE, limits[row]);
    box.grown_rows |= 1u << row;
  }
  unsigned inner_row = kernel->loops.loops[kernel->inner].row;
  double length = (double)inner_bytes / widest_bytes(tiler->leader);
  box.sizes[inner_row] = limits[inner_row] <= 1.5 * length ? limits[inner_row] : length;
  if (!box.grown_rows)
    box.grown_rows = 1u << inner_row;
  grow(tiler->study, kernel->band, &box, budget);
  return box;
}

/* Adds a tile loop for each row that the box cuts, and leaves the tiles' sizes in `limits`. */
static void add_level(const struct tiler *tiler, const struct box *box, double *limits,
                      struct pollyufc_loops *loops) {
  const struct pollyufc_kernel *kernel = tiler->kernel;
  for (unsigned p = tiler->reuse + 1; p <= kernel->inner; p++) {
    unsigned row = kernel->loops.loops[p].row;
    bool is_fixed = tiler->leader->is_fixed[row];
    if (box->sizes[row] >= limits[row] && (is_fixed || !kernel->packed_operands))
      continue;
    unsigned multiple = p == kernel->inner ? INNER_TILE_MULTIPLE : kernel->factors[row];
    limits[row] = balance(box->sizes[row], limits[row], is_fixed, multiple);
    pollyufc_loops_add(loops, row, limits[row]);
  }
}

/* The second level keeps a box in L1 over a run of the reusing loop, whose own data stay in L2. */
static void add_second_level(const struct tiler *tiler, double *limits,
                             struct pollyufc_tiling *tiling) {
  struct pollyufc_loop reusing = tiler->kernel->loops.loops[tiler->reuse];
  unsigned run = balance(16 * MIN_TILE, limits[reusing.row], false, reusing.size);
  if (run < limits[reusing.row])
    pollyufc_loops_add(&tiling->loops, reusing.row, run);
  tiling->second = tiling->loops.count;
  struct box box = fit_box(tiler, limits, SHORT_INNER_TILE_BYTES, budget_bytes(tiler->study, 0));
  add_level(tiler, &box, limits, &tiling->loops);
}

struct pollyufc_tiling pollyufc_kernel_tile(const struct pollyufc_study *study,
                                            const struct pollyufc_kernel *kernel, unsigned levels) {
  struct tiler tiler = {study, kernel, pollyufc_group_leader(study, kernel->band->group),
                        pollyufc_kernel_reuse_position(study, kernel)};
  struct pollyufc_tiling untiled = {.loops = kernel->loops, .inner = kernel->inner};
  if (levels == 0 || tiler.reuse == kernel->inner)
    return untiled;
  double limits[MAX_DEPTH], budget = budget_bytes(study, 1);
  for (unsigned row = 0; row < MAX_DEPTH; row++)
    limits[row] = tiler.leader->extents[row];
  if (kernel->packed_operands)
    budget = fmin(budget, PACK_SHARE * study->problem->target.buffer_bytes);
  struct pollyufc_tiling tiling = {.loops = kernel->loops, .first = tiler.reuse, .is_tiled = true};
  tiling.loops.count = tiler.reuse;
  struct box box = fit_box(&tiler, limits, INNER_TILE_BYTES, budget);
  add_level(&tiler, &box, limits, &tiling.loops);
  tiling.second = tiling.loops.count;
  if (levels > 1 && !kernel->packed_operands)
    add_second_level(&tiler, limits, &tiling);
  tiling.points = tiling.loops.count;
  tiling.inner = tiling.points + kernel->inner - tiler.reuse;
  for (unsigned p = tiler.reuse; p < kernel->loops.count; p++)
    tiling.loops.loops[tiling.loops.count++] = kernel->loops.loops[p];
  return pollyufc_band_permits(kernel->band, &tiling.loops) ? tiling : untiled;
}

struct pollyufc_loops pollyufc_band_tile_time(const struct pollyufc_study *study,
                                              const struct pollyufc_band *band) {
  const struct pollyufc_subject *leader = pollyufc_group_leader(study, band->group);
  struct pollyufc_loops loops = {0};
  struct box box = {.sizes = {1}, .limits = {1}};
  unsigned last = band->depth - 1;
  for (unsigned row = 1; row <= last; row++) {
    box.limits[row] = leader->extents[row];
    box.sizes[row] = fmin(MIN_TILE, box.limits[row]);
    box.grown_rows |= (row < last || last == 1) << row;
  }
  if (footprint_bytes(study, band, box.limits) <= 2 * budget_bytes(study, 1))
    return loops;
  box.sizes[last] = fmin((double)TIME_INNER_TILE_BYTES / widest_bytes(leader), box.limits[last]);
  grow(study, band, &box, budget_bytes(study, 1));
  pollyufc_loops_add(&loops, 0, TIME_TILE);
  for (unsigned row = 1; row <= last; row++)
    if (box.sizes[row] < box.limits[row])
      pollyufc_loops_add(&loops, row, box.sizes[row]);
  return loops;
}
