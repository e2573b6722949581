/* Recovers an array's shape from the coefficients of its addresses.
 *
 * A coefficient needs an axis if some footprint can have gaps at that distance. A matrix that is
 * only swept row by row needs none, and its footprints are plain intervals. */
#include "model/traffic/scene.h"

enum { MAX_CANDIDATES = 16 };

struct candidates {
  unsigned count;
  int64_t strides[MAX_CANDIDATES];
  unsigned votes[MAX_CANDIDATES];
};

/* The outermost and the innermost loop that move a variable. */
static struct pollyufc_range moving_loops(const struct piece *piece, unsigned variable) {
  struct pollyufc_range depths = {POLLYUFC_MAX_DEPTH, -1};
  for (unsigned depth = 0; depth < piece->depth; depth++)
    if (piece->members[depth].moved >> variable & 1)
      depths = range_hull(depths, (struct pollyufc_range){depth, depth});
  return depths;
}

static bool is_dense(const struct scene *scene, const struct reference *reference,
                     int64_t coefficient) {
  return abs64(coefficient) < reference->bytes + scene->line_bytes;
}

/* Whether the smaller terms fill each step of this one, whenever this one takes a step. */
static bool is_filled(const struct scene *scene, const struct reference *reference,
                      struct term term) {
  const struct part *part = &scene->parts[reference->part];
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
  return gap <= 0 || is_dense(scene, reference, gap);
}

static void nominate(struct candidates *candidates, int64_t stride) {
  unsigned index = 0;
  while (index < candidates->count && candidates->strides[index] != stride)
    index++;
  if (index == MAX_CANDIDATES)
    return;
  if (index == candidates->count) {
    candidates->strides[candidates->count++] = stride;
    candidates->votes[index] = 0;
  }
  candidates->votes[index]++;
}

/* Adds the stride to the grid if it divides the larger ones and the smaller ones divide it. */
static void try_axis(struct grid *grid, int64_t stride) {
  unsigned place = 0;
  for (unsigned i = 0; i < grid->rank; i++) {
    if (max64(stride, grid->strides[i]) % min64(stride, grid->strides[i]) != 0)
      return;
    place += grid->strides[i] < stride;
  }
  for (unsigned i = grid->rank++; i > place; i--)
    grid->strides[i] = grid->strides[i - 1];
  grid->strides[place] = stride;
}

/* Of strides that exclude each other, such as a row's and a diagonal's, the most used one wins. */
static struct grid choose_grid(struct candidates *candidates) {
  struct grid grid = {1, {1}};
  while (candidates->count > 0 && grid.rank < MAX_AXES) {
    unsigned best = 0;
    for (unsigned i = 1; i < candidates->count; i++)
      if (candidates->votes[i] > candidates->votes[best] ||
          (candidates->votes[i] == candidates->votes[best] &&
           candidates->strides[i] > candidates->strides[best]))
        best = i;
    try_axis(&grid, candidates->strides[best]);
    candidates->count--;
    candidates->strides[best] = candidates->strides[candidates->count];
    candidates->votes[best] = candidates->votes[candidates->count];
  }
  return grid;
}

/* Writes a distance in the grid's coordinates. A step along a diagonal, which is within a line of a
 * whole number of rows, gets two of them. */
static void split_step(const struct scene *scene, const struct grid *grid, int64_t bytes,
                       int64_t *digits) {
  for (unsigned axis = grid->rank; axis-- > 1;) {
    int64_t stride = grid->strides[axis];
    int64_t digit = floor_div(bytes + stride / 2, stride);
    int64_t rest = bytes - digit * stride;
    bool is_near = abs64(rest) <= scene->line_bytes || (axis > 1 && abs64(rest) < stride / 4);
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

static bool place_reference(struct scene *scene, struct reference *reference) {
  const struct grid *grid = &scene->grids[reference->array];
  unsigned count = reference->address.count;
  struct term *terms = pollyufc_arena_take(&scene->arena, grid->rank * count, sizeof *terms);
  if (!terms)
    return false;
  uint32_t variables[MAX_AXES] = {0};
  for (unsigned axis = 0; axis < grid->rank; axis++)
    reference->coordinates[axis] = (struct terms){terms + axis * count, 0};
  for (unsigned i = 0; i < count; i++) {
    struct term term = reference->address.items[i];
    int64_t digits[MAX_AXES] = {term.coefficient};
    if (!is_dense(scene, reference, term.coefficient) ||
        (grid->rank > 1 && term.coefficient % grid->strides[1] == 0))
      split_step(scene, grid, term.coefficient, digits);
    for (unsigned axis = 0; axis < grid->rank; axis++) {
      struct terms *coordinate = &reference->coordinates[axis];
      if (digits[axis] == 0)
        continue;
      coordinate->items[coordinate->count++] = (struct term){digits[axis], term.index};
      variables[axis] |= UINT32_C(1) << term.index;
    }
  }
  int64_t rest = reference->offset;
  uint32_t outer = 0;
  for (unsigned axis = grid->rank; axis-- > 0;) {
    reference->origin[axis] = floor_div(rest + grid->strides[axis] / 2, grid->strides[axis]);
    rest -= reference->origin[axis] * grid->strides[axis];
    reference->may_slant |= (outer & variables[axis]) != 0;
    outer |= connected(scene->parts[reference->part].piece, variables[axis]);
  }
  return true;
}

bool pollyufc_scene_lay_grids(struct scene *scene) {
  unsigned array_count = scene->summary->array_count;
  scene->grids = pollyufc_arena_take(&scene->arena, array_count, sizeof *scene->grids);
  struct candidates *candidates =
      pollyufc_arena_take(&scene->arena, array_count, sizeof *candidates);
  if (!scene->grids || !candidates)
    return false;
  for (unsigned i = 0; i < array_count; i++)
    candidates[i].count = 0;
  for (unsigned i = 0; i < scene->reference_count; i++) {
    const struct reference *reference = &scene->references[i];
    for (unsigned k = 0; k < reference->address.count; k++) {
      struct term term = reference->address.items[k];
      if (!is_dense(scene, reference, term.coefficient) && !is_filled(scene, reference, term))
        nominate(&candidates[reference->array], abs64(term.coefficient));
    }
  }
  for (unsigned i = 0; i < array_count; i++)
    scene->grids[i] = choose_grid(&candidates[i]);
  for (unsigned i = 0; i < scene->reference_count; i++)
    if (!place_reference(scene, &scene->references[i]))
      return false;
  return true;
}
