/* Recovers an array's shape from the coefficients of its addresses.
 *
 * A coefficient needs an axis if some footprint can have gaps at that distance. A matrix that is
 * only swept row by row needs none, and its footprints are plain intervals. */
#include "model/traffic/array_shape.h"

#include <math.h>

enum { MAX_CANDIDATES = 16 };

struct candidates {
  unsigned count;
  int64_t strides[MAX_CANDIDATES];
  double votes[MAX_CANDIDATES];
};

/* The outermost and the innermost loop that move a variable. */
static struct pollyufc_range moving_loops(const struct piece *piece, unsigned variable) {
  struct pollyufc_range depths = {POLLYUFC_MAX_LOOPS, -1};
  for (unsigned depth = 0; depth < piece->depth; depth++)
    if (piece->members[depth].moved >> variable & 1)
      depths = range_hull(depths, (struct pollyufc_range){depth, depth});
  return depths;
}

static bool is_dense(const struct sized_nest *nest, const struct reference *reference,
                     int64_t coefficient) {
  return abs64(coefficient) < reference->bytes + nest->line_bytes;
}

/* Whether the smaller terms fill each step of this one, whenever this one takes a step. */
static bool is_filled(const struct sized_nest *nest, const struct reference *reference,
                      struct term term) {
  const struct part *part = &nest->parts[reference->part];
  const struct piece *piece = part->piece;
  int64_t innermost = moving_loops(piece, term.index).high;
  int64_t gap = abs64(term.coefficient);
  for (unsigned i = 0; i < reference->address.count; i++) {
    struct term other = reference->address.items[i];
    uint32_t alone = UINT32_C(1) << other.index;
    if (abs64(other.coefficient) >= abs64(term.coefficient))
      continue;
    if (moving_loops(piece, other.index).low <= innermost ||
        pollyufc_polytope_tied(piece, part->whole, piece->domain_sum_count, alone) != alone)
      return false;
    gap -= abs64(other.coefficient) * (range_length(part->whole[other.index]) - 1);
  }
  return gap <= 0 || is_dense(nest, reference, gap);
}

static void nominate(struct candidates *candidates, int64_t stride, double votes) {
  unsigned index = 0;
  while (index < candidates->count && candidates->strides[index] != stride)
    index++;
  if (index == MAX_CANDIDATES)
    return;
  if (index == candidates->count) {
    candidates->strides[candidates->count++] = stride;
    candidates->votes[index] = 0;
  }
  candidates->votes[index] += votes;
}

static int64_t coefficient_of(struct terms terms, unsigned slot) {
  for (unsigned i = 0; i < terms.count; i++)
    if (terms.items[i].index == slot)
      return terms.items[i].coefficient;
  return 0;
}

/* A function with room for one more term than it has variables. */
struct form {
  unsigned count;
  struct term items[POLLYUFC_MAX_VARIABLES + 1];
};

/* Writes a function as a multiple of a sum, and a rest without the sum's term number `pivot`. Fails
 * unless the function has all the sum's variables and none of its terms grows, which also keeps the
 * result from overflowing. */
static bool substitute(const struct piece *piece, struct terms terms, unsigned sum, unsigned pivot,
                       struct form *result) {
  struct terms taken = piece->sums[sum].terms;
  int64_t factor = coefficient_of(terms, taken.items[pivot].index) / taken.items[pivot].coefficient;
  unsigned shared = 0;
  result->count = 0;
  for (unsigned i = 0; factor != 0 && i < terms.count; i++) {
    struct term term = terms.items[i];
    int64_t part = coefficient_of(taken, term.index);
    __int128 rest = term.coefficient - (__int128)factor * part;
    if (rest > abs64(term.coefficient) || rest < -abs64(term.coefficient))
      return false;
    shared += part != 0;
    if (rest != 0)
      result->items[result->count++] = (struct term){(int64_t)rest, term.index};
  }
  result->items[result->count++] = (struct term){factor, piece->variable_count + sum};
  return shared == taken.count && result->count <= terms.count;
}

/* Where a loop counts i + j, the address 101 i + j has rows of 100. */
static bool nominate_by_counters(const struct sized_nest *nest, const struct reference *reference,
                                 struct candidates *candidates) {
  const struct part *part = &nest->parts[reference->part];
  const struct piece *piece = part->piece;
  for (unsigned depth = piece->depth; depth-- > 0;) {
    unsigned slot = piece->members[depth].value.slot;
    if (slot == NO_SLOT || slot < piece->variable_count)
      continue;
    unsigned sum = slot - piece->variable_count;
    struct form form;
    if (!substitute(piece, reference->address, sum, piece->sums[sum].terms.count - 1, &form))
      continue;
    for (unsigned i = 0; i < form.count; i++)
      if (!is_dense(nest, reference, form.items[i].coefficient))
        nominate(candidates, abs64(form.items[i].coefficient), part->instances);
    return true;
  }
  return false;
}

/* A term has about as many votes as it takes steps. */
static void nominate_strides(const struct sized_nest *nest, const struct reference *reference,
                             struct candidates *candidates) {
  const struct part *part = &nest->parts[reference->part];
  if (nominate_by_counters(nest, reference, candidates))
    return;
  for (unsigned i = 0; i < reference->address.count; i++) {
    struct term term = reference->address.items[i];
    int64_t inner_loops = part->piece->depth - 1 - moving_loops(part->piece, term.index).high;
    if (!is_dense(nest, reference, term.coefficient) && !is_filled(nest, reference, term))
      nominate(candidates, abs64(term.coefficient), ldexp(part->instances, -4 * (int)inner_loops));
  }
}

/* Adds the stride to the shape if it divides the larger ones and the smaller ones divide it. */
static void try_axis(struct array_shape *shape, int64_t stride) {
  unsigned place = 0;
  for (unsigned i = 0; i < shape->rank; i++) {
    if (max64(stride, shape->strides[i]) % min64(stride, shape->strides[i]) != 0)
      return;
    place += shape->strides[i] < stride;
  }
  for (unsigned i = shape->rank++; i > place; i--)
    shape->strides[i] = shape->strides[i - 1];
  shape->strides[place] = stride;
}

/* Of strides that exclude each other, such as a row's and a diagonal's, the one with the most steps
 * wins. */
static struct array_shape choose_shape(struct candidates *candidates) {
  struct array_shape shape = {1, {1}};
  while (candidates->count > 0 && shape.rank < MAX_AXES) {
    unsigned best = 0;
    for (unsigned i = 1; i < candidates->count; i++)
      if (candidates->votes[i] > candidates->votes[best] ||
          (candidates->votes[i] == candidates->votes[best] &&
           candidates->strides[i] > candidates->strides[best]))
        best = i;
    try_axis(&shape, candidates->strides[best]);
    candidates->count--;
    candidates->strides[best] = candidates->strides[candidates->count];
    candidates->votes[best] = candidates->votes[candidates->count];
  }
  return shape;
}

/* Writes a distance in the shape's coordinates. A step along a diagonal, which is within a line of
 * a whole number of rows, gets two of them. */
static void split_step(const struct sized_nest *nest, const struct array_shape *shape,
                       int64_t bytes, int64_t *digits) {
  for (unsigned axis = shape->rank; axis-- > 1;) {
    int64_t stride = shape->strides[axis];
    int64_t digit = floor_div(bytes + stride / 2, stride);
    int64_t rest = bytes - digit * stride;
    bool is_near = abs64(rest) <= nest->line_bytes || (axis > 1 && abs64(rest) < stride / 4);
    digits[axis] = is_near ? digit : 0;
    bytes -= digits[axis] * stride;
  }
  digits[0] = bytes;
}

/* The variables that sums connect to those in the mask, whatever the ranges are. */
static uint32_t connected(const struct piece *piece, uint32_t variables) {
  for (uint32_t before = 0; before != variables;) {
    before = variables;
    for (unsigned i = 0; i < piece->sum_count; i++)
      if (piece->sums[i].variables & variables)
        variables |= piece->sums[i].variables;
  }
  return variables;
}

/* Loops and constraints bound a sum such as i - j more tightly than the ranges of i and j do. So a
 * coordinate takes each sum that leaves it fewer terms or a narrower range. */
static void use_sums(const struct part *part, struct terms *coordinate) {
  const struct piece *piece = part->piece;
  for (unsigned sum = 0; sum < piece->sum_count; sum++)
    for (unsigned pivot = 0; coordinate->count > 1 && pivot < piece->sums[sum].terms.count;
         pivot++) {
      struct form form;
      if (!substitute(piece, *coordinate, sum, pivot, &form))
        continue;
      int64_t length =
          range_length(terms_range((struct terms){form.items, form.count}, part->whole));
      if (form.count == coordinate->count &&
          length >= range_length(terms_range(*coordinate, part->whole)))
        continue;
      coordinate->count = form.count;
      memcpy(coordinate->items, form.items, form.count * sizeof *form.items);
    }
}

/* Adds the coordinates up again. Its terms have room for all of theirs. */
static void place_address(const struct array_shape *shape, struct reference *reference) {
  struct terms *address = &reference->placed_address;
  for (unsigned axis = shape->rank; axis-- > 0;)
    for (unsigned i = 0; i < reference->coordinates[axis].count; i++) {
      struct term term = reference->coordinates[axis].items[i];
      unsigned place = 0;
      while (place < address->count && address->items[place].index != term.index)
        place++;
      if (place == address->count)
        address->items[address->count++] = (struct term){0, term.index};
      address->items[place].coefficient += term.coefficient * shape->strides[axis];
    }
}

static bool place_reference(struct sized_nest *nest, struct reference *reference) {
  const struct array_shape *shape = &nest->shapes[reference->array];
  unsigned count = reference->address.count;
  struct term *terms = pollyufc_arena_take(&nest->arena, 2 * shape->rank * count, sizeof *terms);
  if (!terms)
    return false;
  uint32_t variables[MAX_AXES] = {0};
  for (unsigned axis = 0; axis < shape->rank; axis++)
    reference->coordinates[axis] = (struct terms){terms + axis * count, 0};
  for (unsigned i = 0; i < count; i++) {
    struct term term = reference->address.items[i];
    int64_t digits[MAX_AXES] = {term.coefficient};
    if (!is_dense(nest, reference, term.coefficient) ||
        (shape->rank > 1 && term.coefficient % shape->strides[1] == 0))
      split_step(nest, shape, term.coefficient, digits);
    for (unsigned axis = 0; axis < shape->rank; axis++) {
      struct terms *coordinate = &reference->coordinates[axis];
      if (digits[axis] == 0)
        continue;
      coordinate->items[coordinate->count++] = (struct term){digits[axis], term.index};
      variables[axis] |= UINT32_C(1) << term.index;
    }
  }
  const struct part *part = &nest->parts[reference->part];
  int64_t rest = reference->offset;
  uint32_t outer = 0;
  for (unsigned axis = shape->rank; axis-- > 0;) {
    reference->origin[axis] = floor_div(rest + shape->strides[axis] / 2, shape->strides[axis]);
    rest -= reference->origin[axis] * shape->strides[axis];
    reference->may_slant |= (outer & variables[axis]) != 0;
    outer |= connected(part->piece, variables[axis]);
    use_sums(part, &reference->coordinates[axis]);
  }
  reference->placed_address = (struct terms){terms + shape->rank * count, 0};
  place_address(shape, reference);
  return true;
}

bool pollyufc_array_shapes_find(struct sized_nest *nest) {
  unsigned array_count = nest->summary->array_count;
  nest->shapes = pollyufc_arena_take(&nest->arena, array_count, sizeof *nest->shapes);
  struct candidates *candidates =
      pollyufc_arena_take(&nest->arena, array_count, sizeof *candidates);
  if (!nest->shapes || !candidates)
    return false;
  for (unsigned i = 0; i < array_count; i++)
    candidates[i].count = 0;
  for (unsigned i = 0; i < nest->reference_count; i++)
    nominate_strides(nest, &nest->references[i], &candidates[nest->references[i].array]);
  for (unsigned i = 0; i < array_count; i++)
    nest->shapes[i] = choose_shape(&candidates[i]);
  for (unsigned i = 0; i < nest->reference_count; i++)
    if (!place_reference(nest, &nest->references[i]))
      return false;
  return true;
}
