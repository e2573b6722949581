#include "tuning/tiles.h"

#include "tuning/micro_kernel.h"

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
static double budget_bytes(const struct pollyufc_scop *scop, unsigned level) {
  const struct pollyufc_hierarchy *caches = &scop->input->machine->hierarchy;
  return caches->levels[level < caches->level_count ? level : caches->level_count - 1].bytes / 2.0;
}

static double reference_footprint(const struct pollyufc_band *band,
                                  const struct pollyufc_reference *reference, const double *sizes) {
  double line_bytes = band->scop->input->machine->hierarchy.line_bytes;
  double elements = 1, nearest_bytes = line_bytes;
  for (unsigned member = band->level; member < band->depth; member++) {
    if (reference->steps[member] == 0 || sizes[member] <= 1)
      continue;
    elements *= sizes[member];
    nearest_bytes = fmin(nearest_bytes, fabs(reference->steps[member]));
  }
  return elements * nearest_bytes;
}

/* The bytes that a box of these sizes touches. Each array counts once, with its largest part. */
static double footprint_bytes(const struct pollyufc_band *band, const double *sizes) {
  double total = 0;
  for (unsigned array = 0; array < band->scop->input->nest->array_count; array++) {
    double largest = 0;
    for (pollyufc_stmt_set rest = band->set; rest; rest = pollyufc_stmts_rest(rest)) {
      const struct pollyufc_stmt *stmt = &band->scop->stmts[pollyufc_stmts_first(rest)];
      for (unsigned o = 0; stmt->depth == band->depth && o < stmt->source->access_count; o++)
        if (stmt->source->accesses[o].array == array)
          largest = fmax(largest, reference_footprint(band, &stmt->references[o], sizes));
    }
    total += largest;
  }
  return total;
}

static unsigned widest_bytes(const struct pollyufc_stmt *stmt) {
  unsigned widest = 1;
  for (unsigned o = 0; o < stmt->source->access_count; o++)
    if (!stmt->references[o].is_scalar)
      widest = fmax(widest, stmt->references[o].bytes);
  return widest;
}

/* The search for the sizes of one level of tiles. */
struct tile_box {
  double sizes[MAX_DEPTH];
  double limits[MAX_DEPTH];
  unsigned grown_members; /* A bit for each member whose size is to be found. */
};

/* Grows the members in turn, by a half or a third, while the box stays within the budget. */
static void grow(const struct pollyufc_band *band, struct tile_box *box, double budget) {
  for (unsigned growing = box->grown_members; growing;)
    for (unsigned member = band->depth; member-- > band->level;) {
      double size = box->sizes[member];
      if (!(growing >> member & 1))
        continue;
      box->sizes[member] =
          fmin(fmod(size, 3) == 0 ? size / 3 * 4 : size * 1.5, box->limits[member]);
      if (box->sizes[member] > size && footprint_bytes(band, box->sizes) <= budget)
        continue;
      box->sizes[member] = size;
      growing &= ~(1u << member);
    }
}

/* A multiple of `multiple` near `size` that cuts a known extent into tiles of like sizes. */
static unsigned balance(double size, double extent, bool is_fixed, unsigned multiple) {
  if (is_fixed)
    return ceil(extent / ceil(extent / size) / multiple) * multiple;
  return fmax(floor(size / multiple), 1) * multiple;
}

struct tiler {
  const struct pollyufc_scop *scop;
  const struct pollyufc_kernel *kernel;
  const struct pollyufc_stmt *dominant;
  unsigned reuse;
};

/* What must stay in the cache is all that one iteration of the reusing loop touches. */
static struct tile_box fit_box(const struct tiler *tiler, const double *limits,
                               unsigned inner_bytes, double budget) {
  const struct pollyufc_kernel *kernel = tiler->kernel;
  struct tile_box box = {0};
  for (unsigned member = 0; member < MAX_DEPTH; member++) {
    box.sizes[member] = kernel->factors[member];
    box.limits[member] = limits[member];
  }
  for (unsigned p = tiler->reuse + 1; p < kernel->inner; p++) {
    unsigned member = kernel->loops.loops[p].member;
    box.sizes[member] = fmin(MIN_TILE, limits[member]);
    box.grown_members |= 1u << member;
  }
  unsigned inner_member = kernel->loops.loops[kernel->inner].member;
  double length = (double)inner_bytes / widest_bytes(tiler->dominant);
  box.sizes[inner_member] = limits[inner_member] <= 1.5 * length ? limits[inner_member] : length;
  if (!box.grown_members)
    box.grown_members = 1u << inner_member;
  grow(kernel->band, &box, budget);
  return box;
}

/* Adds a tile loop for each member that the box cuts, and leaves the tiles' sizes in `limits`. */
static void add_level(const struct tiler *tiler, const struct tile_box *box, double *limits,
                      struct pollyufc_loops *loops) {
  const struct pollyufc_kernel *kernel = tiler->kernel;
  for (unsigned p = tiler->reuse + 1; p <= kernel->inner; p++) {
    unsigned member = kernel->loops.loops[p].member;
    bool is_fixed = tiler->dominant->is_fixed[member];
    if (box->sizes[member] >= limits[member] && (is_fixed || !kernel->packed_accesses))
      continue;
    unsigned multiple = p == kernel->inner ? INNER_TILE_MULTIPLE : kernel->factors[member];
    limits[member] = balance(box->sizes[member], limits[member], is_fixed, multiple);
    pollyufc_loops_add(loops, member, limits[member]);
  }
}

/* The second level keeps a box in L1 over a run of the reusing loop, whose own data stay in L2. */
static void add_second_level(const struct tiler *tiler, double *limits,
                             struct pollyufc_tiling *tiling) {
  struct pollyufc_loop reusing = tiler->kernel->loops.loops[tiler->reuse];
  unsigned run = balance(16 * MIN_TILE, limits[reusing.member], false, reusing.size);
  if (run < limits[reusing.member])
    pollyufc_loops_add(&tiling->loops, reusing.member, run);
  tiling->second = tiling->loops.count;
  struct tile_box box =
      fit_box(tiler, limits, SHORT_INNER_TILE_BYTES, budget_bytes(tiler->scop, 0));
  add_level(tiler, &box, limits, &tiling->loops);
}

/* The largest tile, of about this size at most, that cuts a window into equal parts. */
static unsigned divide_window(unsigned window, double size, unsigned multiple) {
  unsigned tile = window / multiple * multiple;
  while (tile > multiple && (window % tile != 0 || tile > 1.5 * size))
    tile -= multiple;
  return tile > 0 ? tile : multiple;
}

/* Goto's blocking. A tile of B stays in L2 while strips of A pass it; a tile of A fills a buffer,
 * so that B is seldom copied anew. Where the buffers are small, so are the tiles. */
static struct pollyufc_tiling tile_product(const struct pollyufc_kernel *kernel) {
  const struct pollyufc_scop *scop = kernel->band->scop;
  const struct pollyufc_stmt *stmt = kernel->band->dominant;
  struct pollyufc_product product = pollyufc_micro_kernel_product(kernel);
  unsigned first = kernel->inner - 2, column_factors = 0;
  for (uint32_t rest = kernel->packed_accesses; rest; rest &= rest - 1)
    column_factors += stmt->references[__builtin_ctz(rest)].steps[product.column] != 0;
  double buffer = PACK_SHARE * scop->input->target.buffer_bytes / widest_bytes(stmt);
  double cached = fmin(budget_bytes(scop, 1) / column_factors / widest_bytes(stmt), buffer);
  double terms =
      fmin(fmin(POLLYUFC_MICRO_KERNEL_TERMS, sqrt(2 * cached)), stmt->extents[product.sum]);
  if (stmt->window)
    terms = fmin(terms, buffer / stmt->window - MIN_TILE);
  const struct {
    unsigned member, multiple;
    double size;
  } tiles[] = {{product.row, kernel->loops.loops[first].size, buffer / fmax(terms, 4 * MIN_TILE)},
               {product.sum, 1, terms},
               {product.column, kernel->loops.loops[first + 1].size, cached / terms}};
  struct pollyufc_tiling tiling = {.loops = kernel->loops, .first = first, .is_tiled = true};
  tiling.loops.count = first;
  for (unsigned t = 0; t < 3; t++) {
    unsigned member = tiles[t].member;
    unsigned size =
        balance(tiles[t].size, stmt->extents[member], stmt->is_fixed[member], tiles[t].multiple);
    if (stmt->window && member < 2)
      size = member == product.row ? stmt->window
                                   : divide_window(stmt->window, tiles[t].size, tiles[t].multiple);
    pollyufc_loops_add(&tiling.loops, member, size);
  }
  tiling.second = tiling.points = tiling.loops.count;
  tiling.inner = tiling.points + 2;
  for (unsigned p = first; p < kernel->loops.count; p++)
    tiling.loops.loops[tiling.loops.count++] = kernel->loops.loops[p];
  return tiling;
}

struct pollyufc_tiling pollyufc_kernel_tile(const struct pollyufc_kernel *kernel, unsigned levels) {
  if (pollyufc_kernel_is_micro(kernel))
    return tile_product(kernel);
  const struct pollyufc_scop *scop = kernel->band->scop;
  struct tiler tiler = {scop, kernel, kernel->band->dominant,
                        pollyufc_kernel_reuse_position(kernel)};
  struct pollyufc_tiling untiled = {.loops = kernel->loops, .inner = kernel->inner};
  if (levels == 0 || tiler.reuse == kernel->inner)
    return untiled;
  double limits[MAX_DEPTH], budget = budget_bytes(scop, 1);
  for (unsigned member = 0; member < MAX_DEPTH; member++)
    limits[member] = tiler.dominant->extents[member];
  if (kernel->packed_accesses)
    budget = fmin(budget, PACK_SHARE * scop->input->target.buffer_bytes);
  struct pollyufc_tiling tiling = {.loops = kernel->loops, .first = tiler.reuse, .is_tiled = true};
  tiling.loops.count = tiler.reuse;
  struct tile_box box = fit_box(&tiler, limits, INNER_TILE_BYTES, budget);
  add_level(&tiler, &box, limits, &tiling.loops);
  tiling.second = tiling.loops.count;
  if (levels > 1 && !kernel->packed_accesses)
    add_second_level(&tiler, limits, &tiling);
  tiling.points = tiling.loops.count;
  tiling.inner = tiling.points + kernel->inner - tiler.reuse;
  for (unsigned p = tiler.reuse; p < kernel->loops.count; p++)
    tiling.loops.loops[tiling.loops.count++] = kernel->loops.loops[p];
  return pollyufc_band_permits(kernel->band, &tiling.loops) ? tiling : untiled;
}

struct pollyufc_loops pollyufc_band_tile_time(const struct pollyufc_band *band) {
  const struct pollyufc_stmt *dominant = band->dominant;
  struct pollyufc_loops loops = {0};
  struct tile_box box = {.sizes = {1}, .limits = {1}};
  unsigned last = band->depth - 1;
  for (unsigned member = 1; member <= last; member++) {
    box.limits[member] = dominant->extents[member];
    box.sizes[member] = fmin(MIN_TILE, box.limits[member]);
    box.grown_members |= (member < last || last == 1) << member;
  }
  if (footprint_bytes(band, box.limits) <= 2 * budget_bytes(band->scop, 1))
    return loops;
  box.sizes[last] = fmin((double)TIME_INNER_TILE_BYTES / widest_bytes(dominant), box.limits[last]);
  grow(band, &box, budget_bytes(band->scop, 1));
  pollyufc_loops_add(&loops, 0, TIME_TILE);
  for (unsigned member = 1; member <= last; member++)
    if (box.sizes[member] < box.limits[member])
      pollyufc_loops_add(&loops, member, box.sizes[member]);
  return loops;
}
