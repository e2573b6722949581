#include "model/traffic/footprint.h"

void pollyufc_footprint_reset(struct footprint *footprint, struct sized_nest *nest, unsigned array,
                              int64_t alignment, unsigned slabs) {
  const struct array_shape *shape = &nest->shapes[array];
  int64_t granule = common_power(nest->line_bytes, alignment);
  *footprint = (struct footprint){
      .nest = nest,
      .shape = shape,
      .granule = shape->rank > 1 ? common_power(granule, shape->strides[1]) : granule,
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
  for (unsigned axis = footprint->shape->rank; axis-- > 0;) {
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
  unsigned rank = footprint->shape->rank;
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
  for (unsigned i = old_count; i < footprint->count; i++)
    footprint->lines += box_lines(footprint, &boxes[i]);
  footprint->nest->effort += 1 + tests / 4;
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
  for (; axis + 1 < footprint->shape->rank; axis++) {
    int64_t length = axis == 0 ? footprint->shape->strides[1] >> __builtin_ctzll(footprint->granule)
                               : footprint->shape->strides[axis + 1] / axis_bytes(footprint, axis);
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

void pollyufc_footprint_insert(struct footprint *footprint, struct box box) {
  int shift = __builtin_ctzll(footprint->granule);
  box.axes[0].low = (box.axes[0].low - footprint->nest->line_bytes + footprint->granule) >> shift;
  box.axes[0].high >>= shift;
  insert_wrapped(footprint, &box, 0);
}

void pollyufc_footprint_insert_line(struct footprint *footprint, int64_t line,
                                    const struct reference *owner) {
  struct box box = {.axes[0] = {line / footprint->granule, line / footprint->granule},
                    .owner = owner};
  insert_wrapped(footprint, &box, 0);
}

void pollyufc_footprint_intersect(const struct footprint *first, const struct footprint *second,
                                  struct footprint *both) {
  struct box *boxes = both->boxes;
  unsigned rank = first->shape->rank;
  *both = *first;
  both->boxes = boxes;
  both->count = 0;
  both->lines = 0;
  for (unsigned i = 0; i < first->count; i++)
    for (unsigned k = 0; k < second->count; k++) {
      if (!overlap(&first->boxes[i], &second->boxes[k], rank))
        continue;
      struct box box = first->boxes[i];
      for (unsigned axis = 0; axis < rank; axis++)
        box.axes[axis] = range_meet(box.axes[axis], second->boxes[k].axes[axis]);
      if (both->count < MAX_BOXES)
        both->lines += box_lines(both, &box);
      append(both, &box);
    }
  first->nest->effort += 1 + both->count + first->count * second->count / 4;
}
