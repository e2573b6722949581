#include "model/traffic/pair.h"

enum { SEARCH_STEPS = 96, WINDOW_SLABS = 4 };

bool pollyufc_stretch_select(struct scene *scene, const struct stretch *stretch,
                             const struct part *part, struct pollyufc_range *slots) {
  if (!part->is_present)
    return false;
  scene->effort += 1 + part->piece->sum_count / 2;
  polytope_copy(part->piece, slots, part->sampled);
  return !stretch->is_in_loop || counter_narrow(part, slots, stretch->depth, stretch->range);
}

static unsigned common_depth(const struct part *a, const struct part *b, unsigned known) {
  unsigned limit = min64(a->piece->depth, b->piece->depth);
  while (known < limit && a->loops[known] == b->loops[known])
    known++;
  return known;
}

/* Whether `a` comes before `b`. They agree in the first `depth` counters. */
static bool precedes(const struct scene *scene, const struct moment *a, const struct moment *b,
                     unsigned depth) {
  unsigned common =
      common_depth(&scene->parts[a->reference->part], &scene->parts[b->reference->part], depth);
  for (; depth < common; depth++)
    if (a->counters[depth] != b->counters[depth])
      return a->counters[depth] < b->counters[depth];
  return a->reference < b->reference;
}

/* For the first or last instance at which one reference touches a line. */
struct search {
  struct scene *scene;
  const struct part *part;
  struct pollyufc_range addresses;
  bool wants_last;
  int steps;
  struct moment found;
};

static bool narrow_search(struct search *search, struct pollyufc_range *slots, unsigned depth,
                          struct pollyufc_range range) {
  search->steps--;
  search->scene->effort += 3 + search->part->piece->sum_count;
  return counter_narrow(search->part, slots, depth, range) &&
         pollyufc_polytope_confine(search->part->piece, slots, search->found.reference->address,
                                   search->addresses);
}

/* The `count` values that the search would try first, or the others. */
static struct pollyufc_range near_end(const struct search *search, struct pollyufc_range range,
                                      int64_t count) {
  return search->wants_last ? (struct pollyufc_range){range.high - count + 1, range.high}
                            : (struct pollyufc_range){range.low, range.low + count - 1};
}

static struct pollyufc_range far_end(const struct search *search, struct pollyufc_range range,
                                     int64_t count) {
  return search->wants_last ? (struct pollyufc_range){range.low, range.high - count}
                            : (struct pollyufc_range){range.low + count, range.high};
}

/* Narrowing nearly always leaves a range whose end is the answer. Where it does not, the search
 * drops values from that end, in growing runs while they are seen to be empty. */
static bool search_from(struct search *search, struct pollyufc_range *slots, unsigned depth) {
  const struct piece *piece = search->part->piece;
  struct pollyufc_range *trial = slots + slot_count(piece);
  int64_t count = 1;
  while (depth < piece->depth) {
    struct pollyufc_range range = counter_range(search->part, slots, depth);
    if (range.low == range.high) {
      search->found.counters[depth++] = range.low;
      count = 1;
      continue;
    }
    if (search->steps <= 0)
      return false;
    count = min64(count, range_length(range) - 1);
    polytope_copy(piece, trial, slots);
    if (narrow_search(search, trial, depth, near_end(search, range, count))) {
      if (count > 1) {
        count /= 2;
        continue;
      }
      search->found.counters[depth] = near_end(search, range, 1).low;
      if (search_from(search, trial, depth + 1))
        return true;
    }
    if (!narrow_search(search, slots, depth, far_end(search, range, count)))
      return false;
    count *= 2;
  }
  return true;
}

static bool find_moment(struct scene *scene, const struct pair *pair, bool wants_last,
                        struct pollyufc_range *scratch, struct moment *best) {
  const struct stretch *stretch = wants_last ? &pair->earlier : &pair->later;
  struct span references = references_of(scene, stretch->parts);
  struct search search;
  search.scene = scene;
  search.wants_last = wants_last;
  best->reference = NULL;
  scene->effort += (references.end - references.first) / 4;
  for (unsigned i = references.first; i < references.end; i++) {
    const struct reference *reference = &scene->references[i];
    const struct part *part = &scene->parts[reference->part];
    if (reference->array != pair->array || (pair->writes_only && !reference->is_write) ||
        !pollyufc_stretch_select(scene, stretch, part, scratch))
      continue;
    int64_t line = pair->line - reference->offset;
    search.part = part;
    search.addresses =
        (struct pollyufc_range){line - reference->bytes + 1, line + scene->line_bytes - 1};
    search.steps = SEARCH_STEPS;
    search.found.reference = reference;
    scene->effort += 3 + part->piece->sum_count;
    if (pollyufc_polytope_confine(part->piece, scratch, reference->address, search.addresses) &&
        search_from(&search, scratch, 0) &&
        (!best->reference || precedes(scene, &search.found, best, stretch->depth) != wants_last))
      *best = search.found;
  }
  return best->reference;
}

bool pollyufc_pair_find(struct scene *scene, struct pair *pair, struct pollyufc_range *scratch) {
  return find_moment(scene, pair, false, scratch, &pair->second) &&
         find_moment(scene, pair, true, scratch, &pair->first);
}

struct window_builder {
  struct scene *scene;
  const struct pair *pair;
  struct window *window;
};

static void add_references(const struct window_builder *builder, struct span references,
                           const struct pollyufc_range *slots) {
  for (unsigned i = references.first; i < references.end; i++) {
    const struct reference *reference = &builder->scene->references[i];
    struct footprint *footprint = &builder->window->footprints[reference->array];
    if (!(builder->window->arrays >> reference->array & 1)) {
      builder->window->arrays |= UINT64_C(1) << reference->array;
      int64_t alignment = reference->array == builder->pair->array ? builder->pair->line : 0;
      pollyufc_footprint_reset(footprint, builder->scene, reference->array, alignment,
                               WINDOW_SLABS);
    }
    pollyufc_footprint_add(footprint, reference, slots);
  }
}

static void add_range(const struct window_builder *builder, const struct part *part,
                      const struct pollyufc_range *slots, unsigned depth,
                      struct pollyufc_range range) {
  range = range_meet(range, counter_range(part, slots, depth));
  if (range.low > range.high)
    return;
  struct pollyufc_range narrowed[MAX_SLOTS];
  polytope_copy(part->piece, narrowed, slots);
  builder->scene->effort += 1 + part->piece->sum_count / 2;
  if (counter_narrow(part, narrowed, depth, range))
    add_references(builder, part->references, narrowed);
}

/* Adds a part's accesses in a stretch that come after a moment, or before it. In the loop of the
 * stretch, it keeps to the moment's own iteration. */
static void add_side(const struct window_builder *builder, const struct stretch *stretch,
                     const struct part *part, const struct moment *moment, bool is_after) {
  struct scene *scene = builder->scene;
  const struct part *home = &scene->parts[moment->reference->part];
  unsigned common = common_depth(part, home, stretch->depth);
  struct pollyufc_range slots[MAX_SLOTS];
  polytope_copy(part->piece, slots, part->sampled);
  for (unsigned depth = stretch->depth; depth < common; depth++) {
    int64_t value = moment->counters[depth];
    if (depth > stretch->depth || !stretch->is_in_loop)
      add_range(builder, part, slots, depth,
                is_after ? (struct pollyufc_range){value + 1, 2 * FAR}
                         : (struct pollyufc_range){-2 * FAR, value - 1});
    scene->effort += 1 + part->piece->sum_count / 2;
    if (!counter_fix(part, slots, depth, value))
      return;
  }
  unsigned index = moment->reference - scene->references;
  struct span references = part->references;
  if (is_after)
    references.first = max64(references.first, index);
  else
    references.end = min64(references.end, index);
  add_references(builder, references, slots);
}

void pollyufc_pair_window(struct scene *scene, const struct pair *pair, struct window *window) {
  const struct window_builder builder = {scene, pair, window};
  unsigned depth = pair->later.depth;
  window->arrays = 0;
  for (unsigned i = pair->earlier.parts.first; i < pair->later.parts.end; i++) {
    const struct part *part = &scene->parts[i];
    if (!part->is_present)
      continue;
    if (pair->later.is_in_loop)
      add_range(&builder, part, part->sampled, depth,
                (struct pollyufc_range){pair->first.counters[depth] + 1,
                                        pair->second.counters[depth] - 1});
    if (i < pair->earlier.parts.end)
      add_side(&builder, &pair->earlier, part, &pair->first, true);
    if (i >= pair->later.parts.first)
      add_side(&builder, &pair->later, part, &pair->second, false);
  }
}
