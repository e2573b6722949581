/* Lists the strata of a nest. */
#include "model/traffic/stratum.h"

/* Inner strata beyond this many are left out, and so their pairs count as hits. */
enum { MAX_STRATA = 768 };

struct lister {
  struct sized_nest *nest;
  struct stratum **link;
  unsigned count;
  bool failed;
};

/* Which arrays some parts access, write, and read with a reference that does not write. */
struct usage {
  uint64_t accessed, written, read;
};

static struct usage usage_of(const struct sized_nest *nest, struct slice parts) {
  struct usage usage = {0, 0, 0};
  struct slice references = references_of(nest, parts);
  for (unsigned i = references.first; i < references.end; i++) {
    const struct reference *reference = &nest->references[i];
    *(reference->is_write ? &usage.written : &usage.read) |= UINT64_C(1) << reference->array;
  }
  usage.accessed = usage.written | usage.read;
  return usage;
}

static int64_t find_alignment(const struct sized_nest *nest, const struct stratum *stratum) {
  unsigned depth = stratum->depth + (stratum->carrier == CARRIER_LOOP);
  struct slice references = references_of(nest, stratum->selection.later);
  int64_t alignment = nest->line_bytes;
  for (unsigned i = references.first; i < references.end; i++) {
    const struct reference *reference = &nest->references[i];
    const struct member *members = nest->parts[reference->part].piece->members;
    for (unsigned k = 0; reference->array == stratum->array && k < reference->address.count; k++) {
      struct term term = reference->address.items[k];
      for (unsigned loop = 0; loop < depth; loop++)
        if (members[loop].moved >> term.index & 1)
          alignment = common_power(alignment, common_power(alignment, term.coefficient) *
                                                  common_power(alignment, members[loop].pitch));
    }
  }
  return alignment;
}

static void note_references(const struct sized_nest *nest, struct stratum *stratum) {
  struct slice references = references_of(nest, stratum->selection.later);
  for (unsigned i = references.first; i < references.end; i++) {
    const struct reference *reference = &nest->references[i];
    if (reference->array != stratum->array ||
        (stratum->selection.writes_only && !reference->is_write))
      continue;
    stratum->reference_count++;
    stratum->may_slant |= reference->may_slant;
  }
}

static void add(struct lister *lister, const struct stratum *model) {
  if (lister->count == MAX_STRATA)
    return;
  struct pollyufc_arena *arena = &lister->nest->arena;
  unsigned part_count = model->selection.later.end - model->selection.later.first;
  struct stratum *stratum = pollyufc_arena_take(arena, 1, sizeof *stratum);
  double *pairs_by_part = pollyufc_arena_take(arena, part_count, sizeof *pairs_by_part);
  if (!stratum || !pairs_by_part) {
    lister->failed = true;
    return;
  }
  *stratum = *model;
  stratum->pairs_by_part = memset(pairs_by_part, 0, part_count * sizeof *pairs_by_part);
  stratum->alignment = find_alignment(lister->nest, stratum);
  note_references(lister->nest, stratum);
  *lister->link = stratum;
  lister->link = &stratum->next;
  lister->count++;
}

/* A line is written back when it is evicted between two writes. Where every reference writes, those
 * are the misses; otherwise the pairs of writes are a stratum of their own. */
static void add_arrays(struct lister *lister, enum carrier carrier, unsigned depth,
                       struct slice earlier, struct slice later) {
  if (lister->count == MAX_STRATA)
    return;
  struct usage after = usage_of(lister->nest, later);
  struct usage before = carrier == CARRIER_SEQUENCE ? usage_of(lister->nest, earlier) : after;
  for (uint64_t arrays = before.accessed & after.accessed; arrays; arrays &= arrays - 1) {
    uint64_t bit = arrays & -arrays;
    bool is_warm = carrier == CARRIER_NONE && (lister->nest->execution->warm_arrays & bit);
    struct stratum stratum = {.carrier = is_warm ? CARRIER_REPETITION : carrier,
                              .array = __builtin_ctzll(bit),
                              .depth = depth,
                              .selection = {earlier, later, bit, false},
                              .counts_misses = true,
                              .counts_writebacks = !((before.read | after.read) & bit)};
    add(lister, &stratum);
    if (stratum.counts_writebacks || !(before.written & after.written & bit))
      continue;
    stratum.selection.writes_only = stratum.counts_writebacks = true;
    stratum.counts_misses = false;
    add(lister, &stratum);
  }
}

/* The child that starts at a part: a loop, or all statements up to the next loop. Pairs among such
 * statements are taken to hit. */
static struct slice child_at(const struct sized_nest *nest, unsigned first, unsigned end,
                             unsigned depth) {
  if (nest->parts[first].piece->depth > depth)
    return nest->parts[first].loops[depth]->parts;
  struct slice child = {first, first + 1};
  while (child.end < end && nest->parts[child.end].piece->depth == depth)
    child.end++;
  return child;
}

static void add_body(struct lister *lister, struct slice body, unsigned depth) {
  const struct sized_nest *nest = lister->nest;
  for (unsigned first = body.first; first < body.end;) {
    struct slice child = child_at(nest, first, body.end, depth);
    const struct part *part = &nest->parts[first];
    if (first > body.first)
      add_arrays(lister, CARRIER_SEQUENCE, depth, (struct slice){body.first, first}, child);
    if (part->piece->depth > depth && range_length(part->loops[depth]->range) > 1)
      add_arrays(lister, CARRIER_LOOP, depth, (struct slice){first, first}, child);
    first = child.end;
  }
}

bool pollyufc_strata_list(struct sized_nest *nest, struct stratum **strata, unsigned *count) {
  struct lister lister = {.nest = nest, .link = strata};
  struct slice all = {0, nest->part_count};
  *strata = NULL;
  add_arrays(&lister, CARRIER_NONE, 0, (struct slice){0, 0}, all);
  add_body(&lister, all, 0);
  for (unsigned depth = 1; depth < nest->depth; depth++)
    for (unsigned first = 0; first < all.end;) {
      const struct part *part = &nest->parts[first];
      if (part->piece->depth < depth) {
        first++;
        continue;
      }
      add_body(&lister, part->loops[depth - 1]->parts, depth);
      first = part->loops[depth - 1]->parts.end;
    }
  *count = lister.count;
  return !lister.failed;
}
