/* Lists the strata of a scene. */
#include "model/traffic/stratum.h"

/* Inner strata beyond this many are left out, and so their pairs count as hits. */
enum { MAX_STRATA = 768 };

struct lister {
  struct scene *scene;
  struct stratum **link;
  unsigned count;
  bool failed;
};

/* Which arrays some parts access, write, and read with a reference that does not write. */
struct usage {
  uint64_t accessed, written, read;
};

static struct usage usage_of(const struct scene *scene, struct span parts) {
  struct usage usage = {0, 0, 0};
  struct span references = references_of(scene, parts);
  for (unsigned i = references.first; i < references.end; i++) {
    const struct reference *reference = &scene->references[i];
    *(reference->is_write ? &usage.written : &usage.read) |= UINT64_C(1) << reference->array;
  }
  usage.accessed = usage.written | usage.read;
  return usage;
}

static int64_t find_alignment(const struct scene *scene, const struct stratum *stratum) {
  unsigned depth = stratum->depth + (stratum->carrier == CARRIER_LOOP);
  struct span references = references_of(scene, stratum->selection.later);
  int64_t alignment = scene->line_bytes;
  for (unsigned i = references.first; i < references.end; i++) {
    const struct reference *reference = &scene->references[i];
    const struct member *members = scene->parts[reference->part].piece->members;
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

static void note_references(const struct scene *scene, struct stratum *stratum) {
  struct span references = references_of(scene, stratum->selection.later);
  for (unsigned i = references.first; i < references.end; i++) {
    const struct reference *reference = &scene->references[i];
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
  struct pollyufc_arena *arena = &lister->scene->arena;
  unsigned part_count = model->selection.later.end - model->selection.later.first;
  struct stratum *stratum = pollyufc_arena_take(arena, 1, sizeof *stratum);
  double *pairs_by_part = pollyufc_arena_take(arena, part_count, sizeof *pairs_by_part);
  if (!stratum || !pairs_by_part) {
    lister->failed = true;
    return;
  }
  *stratum = *model;
  stratum->pairs_by_part = memset(pairs_by_part, 0, part_count * sizeof *pairs_by_part);
  stratum->alignment = find_alignment(lister->scene, stratum);
  note_references(lister->scene, stratum);
  *lister->link = stratum;
  lister->link = &stratum->next;
  lister->count++;
}

/* A line is written back when it is evicted between two writes. Where every reference writes, those
 * are the misses; otherwise the pairs of writes are a stratum of their own. */
static void add_arrays(struct lister *lister, enum carrier carrier, unsigned depth,
                       struct span earlier, struct span later) {
  if (lister->count == MAX_STRATA)
    return;
  struct usage after = usage_of(lister->scene, later);
  struct usage before = carrier == CARRIER_SEQUENCE ? usage_of(lister->scene, earlier) : after;
  for (uint64_t arrays = before.accessed & after.accessed; arrays; arrays &= arrays - 1) {
    uint64_t bit = arrays & -arrays;
    bool is_warm = carrier == CARRIER_NONE && (lister->scene->execution->warm_arrays & bit);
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
static struct span child_at(const struct scene *scene, unsigned first, unsigned end,
                            unsigned depth) {
  if (scene->parts[first].piece->depth > depth)
    return scene->parts[first].loops[depth]->parts;
  struct span child = {first, first + 1};
  while (child.end < end && scene->parts[child.end].piece->depth == depth)
    child.end++;
  return child;
}

static void add_body(struct lister *lister, struct span body, unsigned depth) {
  const struct scene *scene = lister->scene;
  for (unsigned first = body.first; first < body.end;) {
    struct span child = child_at(scene, first, body.end, depth);
    const struct part *part = &scene->parts[first];
    if (first > body.first)
      add_arrays(lister, CARRIER_SEQUENCE, depth, (struct span){body.first, first}, child);
    if (part->piece->depth > depth && range_length(part->loops[depth]->range) > 1)
      add_arrays(lister, CARRIER_LOOP, depth, (struct span){first, first}, child);
    first = child.end;
  }
}

bool pollyufc_strata_list(struct scene *scene, struct stratum **strata, unsigned *count) {
  struct lister lister = {.scene = scene, .link = strata};
  struct span all = {0, scene->part_count};
  *strata = NULL;
  add_arrays(&lister, CARRIER_NONE, 0, (struct span){0, 0}, all);
  add_body(&lister, all, 0);
  for (unsigned depth = 1; depth < scene->depth; depth++)
    for (unsigned first = 0; first < all.end;) {
      const struct part *part = &scene->parts[first];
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
