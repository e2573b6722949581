#include "model/traffic/sized_nest.h"

#include <math.h>

/* Slices that counting may take for one piece, and for all. */
enum { PIECE_COUNT_STEPS = 4000, LEAST_COUNT_STEPS = 64, ALL_COUNT_STEPS = 16000 };

/* Looking further back for an access to merge with would be quadratic. */
enum { MERGE_WINDOW = 64 };

enum { ROW_HEADER_BYTES = 8 };

static const double largest_address = 0x1p52;
static const double largest_stride = 0x1p500;

static void *take(struct sized_nest *nest, size_t count, size_t item_bytes) {
  return pollyufc_arena_take(&nest->arena, count, item_bytes);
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
    double bytes = nest->strides[access->array][i];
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

static uint32_t index_loops(const struct reference *reference) {
  return reference->indirect ? reference->indirect->index_loops : 0;
}

static bool move_together(const struct reference *a, const struct reference *b) {
  if (a->array != b->array || a->address.count != b->address.count ||
      index_loops(a) != index_loops(b))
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
                                  .bytes = access->bytes,
                                  .presence = 1,
                                  .indirect = access->index_loops ? access : NULL};
    if (access->is_streaming || !read_address(nest, part, access, &reference)) {
      *(access->is_streaming ? &part->streamed_lines : &part->unplaced_lines) +=
          part->instances * access->bytes / (double)nest->line_bytes;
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
    if (!reference.indirect)
      link_sibling(nest, part, &reference);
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
  *part = (struct part){
      .piece = piece,
      .instances = instances,
      .share = pollyufc_share_of(&nest->summary->statements[piece->statement].condition,
                                 nest->execution->sizes),
      .whole = take(nest, slot_count(piece), sizeof *whole),
      .sampled = take(nest, slot_count(piece), sizeof *whole)};
  if (!part->whole || !part->sampled)
    return false;
  polytope_copy(piece, part->whole, whole);
  return add_loops(nest, part, shared_depth);
}

static bool add_parts(struct sized_nest *nest) {
  const struct pollyufc_summary *summary = nest->summary;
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

/* The bytes from the lowest to the highest address that the subscripts after one of them reach. */
static double row_bytes(const struct sized_nest *nest, unsigned array, unsigned subscript) {
  double low = INFINITY;
  double high = -INFINITY;
  for (const struct part *part = nest->parts; part < nest->parts + nest->part_count; part++)
    for (unsigned i = 0; i < part->piece->access_count; i++) {
      const struct access *access = &part->piece->accesses[i];
      if (access->array != array)
        continue;
      double first = 0;
      double span = access->bytes;
      for (unsigned k = subscript + 1; k < nest->summary->arrays[array].rank; k++) {
        struct terms terms = access->subscripts[k].variables;
        first +=
            nest->strides[array][k] * affine_offset(&access->subscripts[k], nest->execution->sizes);
        for (const struct term *term = terms.items; term < terms.items + terms.count; term++) {
          struct pollyufc_range range = part->whole[term->index];
          double step = nest->strides[array][k] * (double)term->coefficient;
          first += step * (double)(step > 0 ? range.low : range.high);
          span += fabs(step) * (double)(range.high - range.low);
        }
      }
      low = fmin(low, first);
      high = fmax(high, first + span);
    }
  return high > low ? high - low : 0;
}

/* Rows behind pointers are taken to follow each other, as an allocator leaves them. */
static void find_strides(struct sized_nest *nest, unsigned array) {
  for (unsigned i = nest->summary->arrays[array].rank; i-- > 0;) {
    const struct stride *stride = &nest->summary->arrays[array].strides[i];
    double bytes = stride->is_row_pointer ? row_bytes(nest, array, i) + ROW_HEADER_BYTES
                                          : (double)stride->bytes;
    for (unsigned k = 0; k < stride->factor_count; k++)
      bytes *= (double)nest->execution->sizes[stride->factors[k]];
    nest->strides[array][i] = fmin(fmax(bytes, -largest_stride), largest_stride);
  }
}

bool pollyufc_sized_nest_build(struct sized_nest *nest) {
  const struct pollyufc_summary *summary = nest->summary;
  nest->line_bytes = nest->hierarchy->line_bytes;
  nest->parts = take(nest, summary->piece_count, sizeof *nest->parts);
  nest->references = take(nest, summary->access_count, sizeof *nest->references);
  nest->strides = take(nest, summary->array_count, sizeof *nest->strides);
  if (!nest->parts || !nest->references || !nest->strides || !add_parts(nest))
    return false;
  for (unsigned i = 0; i < summary->array_count; i++)
    find_strides(nest, i);
  for (unsigned i = 0; i < nest->part_count; i++)
    if (!add_references(nest, &nest->parts[i]))
      return false;
  return true;
}

/* The chance that a line of a reference is touched, given all the tests that could lead to it. */
static double touched_share(const struct sized_nest *nest, const struct reference *reference) {
  const struct part *part = &nest->parts[reference->part];
  const struct condition *condition = &nest->summary->statements[part->piece->statement].condition;
  if (part->share.passing == 1)
    return 1;
  double tests = 1;
  for (unsigned depth = min64(condition->depth, part->piece->depth); depth-- > 0;) {
    int64_t step = reference_step(reference, &part->piece->members[depth]);
    double trips = part_trips(part, depth);
    tests *= step ? fmax(fmin(trips, (double)nest->line_bytes / (double)step), 1) : trips;
    if (step)
      break;
  }
  return pollyufc_share_any(part->share, tests);
}

/* Other statements, such as the other side of a test, may touch the same lines. */
static double joint_share(const struct sized_nest *nest, const struct reference *reference) {
  double share = touched_share(nest, reference);
  int64_t index = reference - nest->references;
  int64_t end = min64(index + MERGE_WINDOW, nest->reference_count);
  for (int64_t i = max64(index - MERGE_WINDOW, 0); share < 1 && i < end; i++) {
    const struct reference *other = &nest->references[i];
    const struct part *part = &nest->parts[other->part];
    if (i != index && other->is_write >= reference->is_write && move_together(other, reference) &&
        common_depth(part, &nest->parts[reference->part], 0) == part->piece->depth)
      share += touched_share(nest, other);
  }
  return fmin(share, 1);
}

void pollyufc_sized_nest_finish(struct sized_nest *nest) {
  for (unsigned i = 0; i < nest->reference_count; i++) {
    struct reference *reference = &nest->references[i];
    const struct part *part = &nest->parts[reference->part];
    reference->is_divided =
        part->parallel && reference_step(reference, &part->piece->members[part->parallel->depth]);
    if (range_length(terms_range(reference->address, part->whole)) >= LARGE_ARRAY_BYTES)
      nest->large_arrays |= UINT64_C(1) << reference->array;
    if (!reference->indirect)
      reference->presence = joint_share(nest, reference);
  }
}
