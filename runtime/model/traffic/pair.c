#include "model/traffic/pair.h"

enum { SEARCH_STEPS = 96 };

bool pollyufc_stretch_select(struct sized_nest *nest, const struct stretch *stretch,
                             const struct part *part, struct pollyufc_range *slots) {
  if (!part->is_present)
    return false;
  nest->effort += 1 + part->piece->sum_count / 2;
  polytope_copy(part->piece, slots, part->sampled);
  return !stretch->is_in_loop || counter_narrow(part, slots, stretch->depth, stretch->range);
}

/* Whether `a` comes before `b`. They agree in the first `depth` counters. */
static bool precedes(const struct sized_nest *nest, const struct moment *a, const struct moment *b,
                     unsigned depth) {
  unsigned common =
      common_depth(&nest->parts[a->reference->part], &nest->parts[b->reference->part], depth);
  for (; depth < common; depth++)
    if (a->counters[depth] != b->counters[depth])
      return a->counters[depth] < b->counters[depth];
  return a->reference < b->reference;
}

/* For the first or last instance at which one reference touches a line. */
struct search {
  struct sized_nest *nest;
  const struct part *part;
  struct pollyufc_range addresses;
  bool wants_last;
  int steps;
  struct moment found;
};

static bool narrow_search(struct search *search, struct pollyufc_range *slots, unsigned depth,
                          struct pollyufc_range range) {
  search->steps--;
  search->nest->effort += 3 + search->part->piece->sum_count;
  return counter_narrow(search->part, slots, depth, range) &&
         pollyufc_polytope_confine(search->part->piece, slots,
                                   search->found.reference->placed_address, search->addresses);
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

static bool find_moment(struct sized_nest *nest, const struct pair *pair, bool wants_last,
                        struct pollyufc_range *scratch, struct moment *best) {
  const struct stretch *stretch = wants_last ? &pair->earlier : &pair->later;
  struct slice references = references_of(nest, stretch->parts);
  struct search search;
  search.nest = nest;
  search.wants_last = wants_last;
  best->reference = NULL;
  nest->effort += (references.end - references.first) / 4;
  for (unsigned i = references.first; i < references.end; i++) {
    const struct reference *reference = &nest->references[i];
    const struct part *part = &nest->parts[reference->part];
    if (reference->array != pair->array || (pair->writes_only && !reference->is_write) ||
        !pollyufc_stretch_select(nest, stretch, part, scratch))
      continue;
    int64_t line = pair->line - reference->offset;
    search.part = part;
    search.addresses =
        (struct pollyufc_range){line - reference->bytes + 1, line + nest->line_bytes - 1};
    search.steps = SEARCH_STEPS;
    search.found.reference = reference;
    nest->effort += 3 + part->piece->sum_count;
    if (pollyufc_polytope_confine(part->piece, scratch, reference->placed_address,
                                  search.addresses) &&
        search_from(&search, scratch, 0) &&
        (!best->reference || precedes(nest, &search.found, best, stretch->depth) != wants_last))
      *best = search.found;
  }
  return best->reference;
}

bool pollyufc_pair_find(struct sized_nest *nest, struct pair *pair,
                        struct pollyufc_range *scratch) {
  return find_moment(nest, pair, false, scratch, &pair->second) &&
         find_moment(nest, pair, true, scratch, &pair->first);
}
