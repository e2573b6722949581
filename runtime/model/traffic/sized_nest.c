#include "model/traffic/sized_nest.h"

#include <math.h>

/* Slices that counting may take for one piece, and for all. */
enum { PIECE_COUNT_STEPS = 4000, LEAST_COUNT_STEPS = 64, ALL_COUNT_STEPS = 16000 };

/* Looking further back for an access to merge with would be quadratic. */
enum { MERGE_WINDOW = 64 };

static const double largest_address = 0x1p52;

static void *take(struct sized_nest *nest, size_t count, size_t item_bytes) {
  return pollyufc_arena_take(&nest->arena, count, item_bytes);
}

static double stride_bytes(const struct stride *stride, const int64_t *sizes) {
  double bytes = (double)stride->bytes;
  for (unsigned i = 0; i < stride->factor_count; i++)
    bytes *= (double)sizes[stride->factors[i]];
  return bytes;
}

/* Fills the reference's address, whose terms have room for every variable. Fails if it can be too
 * large. */
static bool read_address(const struct sized_nest *nest, const struct part *part,
                         const struct access *access, struct reference *reference) {
  const struct array *array = &nest->summary->arrays[access->array];
  const int64_t *sizes = nest->execution->sizes;
  double coefficients[POLLYUFC_MAX_VARIABLES] = {0};
  double offset = 0;
  for (unsigned i = 0; i < array->rank; i++) {
    double bytes = stride_bytes(&array->strides[i], sizes);
    struct terms terms = access->subscripts[i].variables;
    offset += bytes * affine_offset(&access->subscripts[i], sizes);
    for (unsigned k = 0; k < terms.count; k++)
      coefficients[terms.items[k].index] += bytes * (double)terms.items[k].coefficient;
  }
  double reach = 0;
  for (unsigned i = 0; i < part->piece->variable_count; i++) {
    struct pollyufc_range range = part->whole[i];
    if (range.low == range.high) {
      offset += coefficients[i] * (double)range.low;
    } else if (coefficients[i] != 0) {
      reach += fabs(coefficients[i]) * (double)max64(-range.low, range.high);
      if (reach > largest_address)
        return false;
      reference->address.items[reference->address.count++] =
          (struct term){(int64_t)coefficients[i], i};
    }
  }
  if (fabs(offset) > largest_address)
    return false;
  reference->offset = (int64_t)offset;
  return true;
}

static bool move_together(const struct reference *a, const struct reference *b) {
  if (a->array != b->array || a->address.count != b->address.count)
    return false;
  for (unsigned i = 0; i < a->address.count; i++)
    if (a->address.items[i].index != b->address.items[i].index ||
        a->address.items[i].coefficient != b->address.items[i].coefficient)
      return false;
  return true;
}

/* Widens an earlier reference of the part to take in the new one, if one is near enough. */
static bool merge(struct sized_nest *nest, const struct part *part, const struct reference *new) {
  unsigned first = max64(part->references.first, (int64_t)nest->reference_count - MERGE_WINDOW);
  for (unsigned i = nest->reference_count; i-- > first;) {
    struct reference *old = &nest->references[i];
    int64_t low = min64(old->offset, new->offset);
    int64_t end = max64(old->offset + old->bytes, new->offset + new->bytes);
    if (end - low >= old->bytes + new->bytes + nest->line_bytes || !move_together(old, new))
      continue;
    old->offset = low;
    old->bytes = end - low;
    old->is_write |= new->is_write;
    return true;
  }
  return false;
}

static void link_sibling(struct sized_nest *nest, const struct part *part, struct reference *new) {
  unsigned first = max64(part->references.first, (int64_t)nest->reference_count - MERGE_WINDOW);
  for (unsigned i = nest->reference_count; !new->is_sibling && i-- > first;) {
    new->is_sibling = move_together(&nest->references[i], new);
    if (new->is_sibling)
      nest->references[i].next_sibling = &nest->references[nest->reference_count];
  }
}

static bool moves_with(const struct reference *reference, const struct member *member) {
  for (unsigned i = 0; i < reference->address.count; i++)
    if (member->moved >> reference->address.items[i].index & 1)
      return true;
  return false;
}

static bool add_references(struct sized_nest *nest, struct part *part) {
  const struct piece *piece = part->piece;
  part->references.first = nest->reference_count;
  for (unsigned i = 0; i < piece->access_count; i++) {
    const struct access *access = &piece->accesses[i];
    struct term terms[POLLYUFC_MAX_VARIABLES];
    struct reference reference = {.part = part - nest->parts,
                                  .array = access->array,
                                  .is_write = access->is_write,
                                  .address = {terms, 0},
                                  .bytes = access->bytes};
    if (!read_address(nest, part, access, &reference)) {
      part->unplaced_lines += part->instances * access->bytes / (double)nest->line_bytes;
      continue;
    }
    part->arrays |= UINT64_C(1) << access->array;
    part->written_arrays |= (uint64_t)access->is_write << access->array;
    if (merge(nest, part, &reference))
      continue;
    reference.address.items = take(nest, reference.address.count, sizeof *terms);
    if (!reference.address.items)
      return false;
    memcpy(reference.address.items, terms, reference.address.count * sizeof *terms);
    reference.is_divided =
        part->parallel && moves_with(&reference, &piece->members[part->parallel->depth]);
    link_sibling(nest, part, &reference);
    if (range_length(terms_range(reference.address, part->whole)) >= LARGE_ARRAY_BYTES)
      nest->large_arrays |= UINT64_C(1) << access->array;
    nest->references[nest->reference_count++] = reference;
  }
  part->references.end = nest->reference_count;
  return true;
}

static struct loop *open_loop(struct sized_nest *nest, struct part *part, unsigned depth) {
  struct loop *loop = take(nest, 1, sizeof *loop);
  if (!loop)
    return NULL;
  *loop = (struct loop){.parts.first = part - nest->parts,
                        .depth = depth,
                        .range = counter_range(part, part->whole, depth),
                        .parallel = part->parallel,
                        .next = nest->loops};
  if (!loop->parallel && nest->execution->threads > 1 &&
      (part->piece->members[depth].flags & POLLYUFC_LOOP_PARALLEL))
    loop->parallel = loop;
  return nest->loops = loop;
}

/* The step stays 0 while the counter has had only one value. */
static void join_loop(struct loop *loop, const struct part *part) {
  struct pollyufc_range range = counter_range(part, part->whole, loop->depth);
  loop->step = gcd64(loop->step, range.low - loop->range.low);
  if (range.low < range.high)
    loop->step = gcd64(loop->step, part->piece->members[loop->depth].value.scale);
  loop->range = range_hull(loop->range, range);
}

static bool add_loops(struct sized_nest *nest, struct part *part, unsigned shared_depth) {
  const struct piece *piece = part->piece;
  part->loops = take(nest, piece->depth, sizeof(struct loop *));
  part->offsets = take(nest, piece->depth, sizeof *part->offsets);
  if (!part->loops || !part->offsets)
    return false;
  for (unsigned depth = 0; depth < piece->depth; depth++) {
    part->offsets[depth] =
        pollyufc_affine_offset(&piece->members[depth].value, nest->execution->sizes);
    struct loop *loop = depth < shared_depth ? part[-1].loops[depth] : open_loop(nest, part, depth);
    if (!loop)
      return false;
    join_loop(loop, part);
    loop->parts.end = part - nest->parts + 1;
    part->loops[depth] = loop;
    part->parallel = loop->parallel;
  }
  nest->depth = max64(nest->depth, piece->depth);
  return true;
}

static bool add_part(struct sized_nest *nest, const struct piece *piece,
                     const struct pollyufc_range *whole, double instances, unsigned shared_depth) {
  struct part *part = &nest->parts[nest->part_count++];
  *part = (struct part){.piece = piece,
                        .instances = instances,
                        .whole = take(nest, slot_count(piece), sizeof *whole),
                        .sampled = take(nest, slot_count(piece), sizeof *whole)};
  if (!part->whole || !part->sampled)
    return false;
  polytope_copy(piece, part->whole, whole);
  return add_loops(nest, part, shared_depth) && add_references(nest, part);
}

bool pollyufc_sized_nest_build(struct sized_nest *nest) {
  const struct pollyufc_summary *summary = nest->summary;
  nest->line_bytes = nest->hierarchy->line_bytes;
  nest->parts = take(nest, summary->piece_count, sizeof *nest->parts);
  nest->references = take(nest, summary->access_count, sizeof *nest->references);
  if (!nest->parts || !nest->references)
    return false;
  unsigned shared_depth = 0;
  long all_steps = ALL_COUNT_STEPS;
  for (const struct piece *piece = summary->pieces; piece; piece = piece->next) {
    struct pollyufc_range whole[MAX_SLOTS];
    shared_depth = min64(shared_depth, piece->shared_depth);
    if (!pollyufc_polytope_start(piece, nest->execution->sizes, whole))
      continue;
    long allowed = max64(LEAST_COUNT_STEPS, min64(PIECE_COUNT_STEPS, all_steps));
    long steps = allowed;
    double instances = pollyufc_polytope_count(piece, whole, &steps);
    all_steps -= allowed - steps;
    if (instances == 0)
      continue;
    if (!add_part(nest, piece, whole, instances, shared_depth))
      return false;
    shared_depth = piece->depth;
  }
  for (struct loop *loop = nest->loops; loop; loop = loop->next)
    loop->step = max64(loop->step, 1);
  return true;
}
