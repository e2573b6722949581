#include "model/traffic/footprint.h"

void pollyufc_footprint_reset(struct footprint *footprint, struct scene *scene, unsigned array,
                              int64_t alignment, unsigned slabs) {
  const struct grid *grid = &scene->grids[array];
  int64_t granule = common_power(scene->line_bytes, alignment);
  *footprint = (struct footprint){
      .scene = scene,
      .grid = grid,
      .granule = grid->rank > 1 ? common_power(granule, grid->strides[1]) : granule,
      .slabs = slabs,
      .boxes = footprint->boxes};
}

static bool overlap(const struct box *a, const struct box *b, unsigned rank) {
  for (unsigned axis = rank; axis-- > 0;)
    if (a->axes[axis].low > b->axes[axis].high || a->axes[axis].high < b->axes[axis].low)
      return false;
  return true;
}

static void append(struct footprint *footprint, const struct box *box) {
  if (footprint->count < MAX_BOXES)
    footprint->boxes[footprint->count++] = *box;
}

/* Appends the parts of `box` that lie outside `hole`. Whole rows are cut first, as they stay long.
 */
static void append_around(struct footprint *footprint, struct box box, const struct box *hole) {
  for (unsigned axis = footprint->grid->rank; axis-- > 0;) {
    struct pollyufc_range whole = box.axes[axis];
    struct pollyufc_range cut = hole->axes[axis];
    if (whole.low < cut.low) {
      box.axes[axis] = (struct pollyufc_range){whole.low, cut.low - 1};
      append(footprint, &box);
    }
    if (whole.high > cut.high) {
      box.axes[axis] = (struct pollyufc_range){cut.high + 1, whole.high};
      append(footprint, &box);
    }
    box.axes[axis] = range_meet(whole, cut);
  }
}

static void insert(struct footprint *footprint, const struct box *box) {
  unsigned rank = footprint->grid->rank;
  unsigned old_count = footprint->count;
  struct box *boxes = footprint->boxes;
  unsigned tests = 0;
  append(footprint, box);
  for (unsigned old = 0; old < old_count && footprint->count > old_count; old++) {
    tests++;
    if (!overlap(box, &boxes[old], rank))
      continue;
    for (unsigned i = footprint->count; i-- > old_count;) {
      tests++;
      if (!overlap(&boxes[i], &boxes[old], rank))
        continue;
      struct box fragment = boxes[i];
      boxes[i] = boxes[--footprint->count];
      append_around(footprint, fragment, &boxes[old]);
      tests += 4;
    }
  }
  footprint->scene->effort += 1 + tests / 4;
}

static void insert_wrapped(struct footprint *footprint, struct box *box, unsigned axis);

static void insert_rows(struct footprint *footprint, struct box box, unsigned axis,
                        struct pollyufc_range columns, int64_t first_row, int64_t last_row) {
  if (first_row > last_row)
    return;
  box.axes[axis] = columns;
  box.axes[axis + 1] = (struct pollyufc_range){first_row, last_row};
  insert_wrapped(footprint, &box, axis + 1);
}

/* Carries what lies beyond the end of an axis into the next one, so that an address has only one
 * set of coordinates. */
static void insert_wrapped(struct footprint *footprint, struct box *box, unsigned axis) {
  for (; axis + 1 < footprint->grid->rank; axis++) {
    int64_t length = axis == 0 ? footprint->grid->strides[1] >> __builtin_ctzll(footprint->granule)
                               : footprint->grid->strides[axis + 1] / axis_bytes(footprint, axis);
    struct pollyufc_range range = box->axes[axis];
    if (range.low >= 0 && range.high < length)
      continue;
    struct pollyufc_range carry = {floor_div(range.low, length), floor_div(range.high, length)};
    struct pollyufc_range head = {range.low - carry.low * length, length - 1};
    struct pollyufc_range tail = {0, range.high - carry.high * length};
    int64_t first = box->axes[axis + 1].low + carry.low;
    int64_t last = box->axes[axis + 1].high + carry.high;
    if (carry.low == carry.high) {
      insert_rows(footprint, *box, axis, range_meet(head, tail), first, last);
    } else if (range_length(range) < length) {
      insert_rows(footprint, *box, axis, tail, first + 1, last);
      insert_rows(footprint, *box, axis, head, first, last - 1);
    } else {
      bool is_head_cut = head.low > 0;
      bool is_tail_cut = tail.high < length - 1;
      insert_rows(footprint, *box, axis, (struct pollyufc_range){0, length - 1},
                  first + is_head_cut, last - is_tail_cut);
      insert_rows(footprint, *box, axis, head, first, first - !is_head_cut);
      insert_rows(footprint, *box, axis, tail, last + !is_tail_cut, last);
    }
    return;
  }
  insert(footprint, box);
}

/* Inserts the lines of a box of first bytes. */
static void insert_bytes(struct footprint *footprint, struct box box) {
  int shift = __builtin_ctzll(footprint->granule);
  box.axes[0].low = (box.axes[0].low - footprint->scene->line_bytes + footprint->granule) >> shift;
  box.axes[0].high = (box.axes[0].high + box.owner->bytes - 1) >> shift;
  insert_wrapped(footprint, &box, 0);
}

static struct box bounding_box(const struct reference *reference,
                               const struct pollyufc_range *slots, unsigned rank) {
  struct box box = {.owner = reference};
  for (unsigned axis = 0; axis < rank; axis++) {
    struct pollyufc_range range = terms_range(reference->coordinates[axis], slots);
    int64_t origin = reference->origin[axis];
    box.axes[axis] = (struct pollyufc_range){range.low + origin, range.high + origin};
  }
  return box;
}

static uint32_t free_variables(struct terms terms, const struct pollyufc_range *slots) {
  uint32_t variables = 0;
  for (unsigned i = 0; i < terms.count; i++)
    if (range_length(slots[terms.items[i].index]) > 1)
      variables |= UINT32_C(1) << terms.items[i].index;
  return variables;
}

/* The outermost axis on which the range of an inner one depends, or 0. */
static unsigned find_slant(const struct piece *piece, const struct reference *reference,
                           const struct pollyufc_range *slots, unsigned rank) {
  uint32_t variables[MAX_AXES];
  uint32_t inner[MAX_AXES] = {0};
  for (unsigned axis = 0; axis < rank; axis++) {
    variables[axis] = free_variables(reference->coordinates[axis], slots);
    if (axis > 0)
      inner[axis] = inner[axis - 1] | variables[axis - 1];
  }
  for (unsigned axis = rank; axis-- > 1;)
    if (inner[axis] &&
        (pollyufc_polytope_tied(piece, slots, piece->sum_count, variables[axis]) & inner[axis]))
      return axis;
  return 0;
}

static struct term widest_term(struct terms terms, const struct pollyufc_range *slots) {
  struct term widest = terms.items[0];
  int64_t width = 0;
  for (unsigned i = 0; i < terms.count; i++) {
    struct term term = terms.items[i];
    int64_t reach = abs64(term.coefficient) * (range_length(slots[term.index]) - 1);
    if (reach > width) {
      widest = term;
      width = reach;
    }
  }
  return widest;
}

/* Extends `run` by a box that continues it along `axis` with the same cross-section. */
static bool extend(struct box *run, const struct box *box, unsigned axis, unsigned rank) {
  for (unsigned i = 0; i < rank; i++)
    if (i != axis &&
        (run->axes[i].low != box->axes[i].low || run->axes[i].high != box->axes[i].high))
      return false;
  struct pollyufc_range hull = range_hull(run->axes[axis], box->axes[axis]);
  if (range_length(hull) > range_length(run->axes[axis]) + range_length(box->axes[axis]))
    return false;
  run->axes[axis] = hull;
  return true;
}

/* Each step has the cross-section of its middle, so a trapezoid keeps its area. Steps start at
 * multiples of a power of two, so shapes with a common edge have common steps. */
static void add_staircase(struct footprint *footprint, const struct reference *reference,
                          const struct pollyufc_range *slots, unsigned axis) {
  const struct piece *piece = footprint->scene->parts[reference->part].piece;
  unsigned rank = footprint->grid->rank;
  struct term term = widest_term(reference->coordinates[axis], slots);
  struct pollyufc_range range = slots[term.index];
  int64_t width = 1;
  while (width * footprint->slabs < range_length(range))
    width *= 2;
  struct box run = {.owner = NULL};
  for (int64_t start = range.low & -width; start <= range.high; start += width) {
    struct pollyufc_range slab =
        range_meet(range, (struct pollyufc_range){start, start + width - 1});
    int64_t middle = (slab.low + slab.high + ((start & width) != 0)) >> 1;
    struct pollyufc_range section[MAX_SLOTS];
    polytope_copy(piece, section, slots);
    footprint->scene->effort += 3 + piece->sum_count;
    if (!pollyufc_polytope_narrow(piece, section, term.index,
                                  (struct pollyufc_range){middle, middle}))
      continue;
    struct box box = bounding_box(reference, section, rank);
    struct pollyufc_range thickness = range_scale(
        (struct pollyufc_range){slab.low - middle, slab.high - middle}, term.coefficient);
    box.axes[axis].low += thickness.low;
    box.axes[axis].high += thickness.high;
    if (run.owner && extend(&run, &box, axis, rank))
      continue;
    if (run.owner) {
      insert_bytes(footprint, run);
      footprint->is_slanted = true;
    }
    run = box;
  }
  if (run.owner)
    insert_bytes(footprint, run);
}

void pollyufc_footprint_add(struct footprint *footprint, const struct reference *reference,
                            const struct pollyufc_range *slots) {
  const struct piece *piece = footprint->scene->parts[reference->part].piece;
  unsigned rank = footprint->grid->rank;
  unsigned axis = reference->may_slant ? find_slant(piece, reference, slots, rank) : 0;
  footprint->scene->effort += 2 + (reference->may_slant ? 1 + piece->sum_count / 2 : 0);
  if (axis > 0)
    add_staircase(footprint, reference, slots, axis);
  else
    insert_bytes(footprint, bounding_box(reference, slots, rank));
}

void pollyufc_footprint_intersect(const struct footprint *first, const struct footprint *second,
                                  struct footprint *both) {
  struct box *boxes = both->boxes;
  unsigned rank = first->grid->rank;
  *both = *first;
  both->boxes = boxes;
  both->count = 0;
  for (unsigned i = 0; i < first->count; i++)
    for (unsigned k = 0; k < second->count; k++) {
      if (!overlap(&first->boxes[i], &second->boxes[k], rank))
        continue;
      struct box box = first->boxes[i];
      for (unsigned axis = 0; axis < rank; axis++)
        box.axes[axis] = range_meet(box.axes[axis], second->boxes[k].axes[axis]);
      append(both, &box);
    }
  first->scene->effort += 1 + both->count + first->count * second->count / 4;
}
