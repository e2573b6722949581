#include "model/traffic/window.h"

#include "model/traffic/image.h"

enum { WINDOW_SLABS = 4 };

/* In a window that has overflowed L1, images below this share of it are negligible. */
static const double negligible_share = 1.0 / 128;

struct builder {
  struct sized_nest *nest;
  const struct pair *pair;
  struct window *window;
  double excess_lines; /* Beyond twice those of L1. */
};

static struct footprint *footprint_of(const struct builder *builder, unsigned array) {
  struct footprint *footprint = &builder->window->footprints[array];
  if (builder->window->arrays >> array & 1)
    return footprint;
  builder->window->arrays |= UINT64_C(1) << array;
  int64_t alignment =
      aligned_arrays(builder->nest, builder->pair->array) >> array & 1 ? builder->pair->line : 0;
  pollyufc_footprint_reset(footprint, builder->nest, array, alignment, WINDOW_SLABS);
  return footprint;
}

/* Returns false if all were negligible. */
static bool add_references(struct builder *builder, const struct part *part,
                           struct slice references, const struct pollyufc_range *slots) {
  bool is_whole =
      references.first == part->references.first && references.end == part->references.end;
  bool any = false;
  for (unsigned i = references.first; i < references.end; i++) {
    const struct reference *reference = &builder->nest->references[i];
    if (is_whole && reference->is_sibling)
      continue;
    struct footprint *footprint = footprint_of(builder, reference->array);
    struct image image = {reference, slots, is_whole, negligible_share * builder->excess_lines};
    double before = footprint->lines;
    any |= pollyufc_image_add(image, footprint);
    builder->excess_lines += footprint->lines - before;
  }
  return any;
}

/* Returns false if the range has instances, and they are negligible. */
static bool add_range(struct builder *builder, const struct part *part,
                      const struct pollyufc_range *slots, unsigned depth,
                      struct pollyufc_range range) {
  range = range_meet(range, counter_range(part, slots, depth));
  if (range.low > range.high)
    return true;
  struct pollyufc_range narrowed[MAX_SLOTS];
  polytope_copy(part->piece, narrowed, slots);
  builder->nest->effort += 1 + part->piece->sum_count / 2;
  return !counter_narrow(part, narrowed, depth, range) ||
         add_references(builder, part, part->references, narrowed);
}

/* Adds a part's accesses in a stretch that come after a moment, or before it. In the loop of the
 * stretch, it keeps to the moment's own iteration. Where the rest of a loop is negligible, so is
 * the rest of one iteration. */
static void add_side(struct builder *builder, const struct stretch *stretch,
                     const struct part *part, const struct moment *moment, bool is_after) {
  struct sized_nest *nest = builder->nest;
  const struct part *home = &nest->parts[moment->reference->part];
  unsigned common = common_depth(part, home, stretch->depth);
  struct pollyufc_range slots[MAX_SLOTS];
  polytope_copy(part->piece, slots, part->sampled);
  for (unsigned depth = stretch->depth; depth < common; depth++) {
    int64_t value = moment->counters[depth];
    struct pollyufc_range rest = is_after ? (struct pollyufc_range){value + 1, 2 * FAR}
                                          : (struct pollyufc_range){-2 * FAR, value - 1};
    if ((depth > stretch->depth || !stretch->is_in_loop) &&
        !add_range(builder, part, slots, depth, rest))
      return;
    nest->effort += 1 + part->piece->sum_count / 2;
    if (!counter_fix(part, slots, depth, value))
      return;
  }
  unsigned index = moment->reference - nest->references;
  struct slice references = part->references;
  if (is_after)
    references.first = max64(references.first, index + 1);
  else
    references.end = min64(references.end, index);
  add_references(builder, part, references, slots);
}

static void add_part(struct builder *builder, unsigned index) {
  const struct pair *pair = builder->pair;
  const struct part *part = &builder->nest->parts[index];
  unsigned depth = pair->later.depth;
  if (!part->is_present)
    return;
  if (pair->later.is_in_loop)
    add_range(
        builder, part, part->sampled, depth,
        (struct pollyufc_range){pair->first.counters[depth] + 1, pair->second.counters[depth] - 1});
  if (index < pair->earlier.parts.end)
    add_side(builder, &pair->earlier, part, &pair->first, true);
  if (index >= pair->later.parts.first)
    add_side(builder, &pair->later, part, &pair->second, false);
}

static void find_peers(const struct pair *pair, const struct footprint *reused,
                       struct window *window) {
  const struct footprint *own = &window->footprints[pair->array];
  struct box box = reused->boxes[0];
  box.axes[0] = range_divide(range_scale(box.axes[0], reused->granule), own->granule);
  struct footprint alike = {.count = 1, .boxes = &box};
  pollyufc_footprint_intersect(own, &alike, &window->peers);
}

void pollyufc_window_fill(struct sized_nest *nest, const struct pair *pair,
                          const struct footprint *reused, struct window *window) {
  double first_level_lines = (double)nest->hierarchy->levels[0].bytes / (double)nest->line_bytes;
  struct builder builder = {nest, pair, window, -2 * first_level_lines};
  struct slice parts = {pair->earlier.parts.first, pair->later.parts.end};
  unsigned heaviest = heaviest_part(nest, parts);
  window->arrays = 0;
  add_part(&builder, heaviest);
  for (unsigned i = parts.first; i < parts.end; i++)
    if (i != heaviest)
      add_part(&builder, i);
  pollyufc_footprint_insert_line(footprint_of(&builder, pair->array), pair->line,
                                 pair->first.reference);
  find_peers(pair, reused, window);
}
