#include "model/traffic/image.h"

/* The steps of a staircase within a step of another. */
enum { INNER_SLABS = 3 };

/* The box around a stencil stands for it if the corners add less than this share. */
static const double negligible_corners = 0.03;

/* Its boxes hold coordinates less the reference's origin. */
struct builder {
  struct image image;
  struct footprint *footprint;
  const struct piece *piece;
  unsigned rank;
  struct pollyufc_range thickness[MAX_AXES]; /* Of the steps whose middle is at hand. */
};

static struct box bounding_box(const struct builder *builder, const struct pollyufc_range *slots) {
  struct box box = {.owner = builder->image.reference};
  for (unsigned axis = 0; axis < builder->rank; axis++) {
    struct pollyufc_range range = terms_range(box.owner->coordinates[axis], slots);
    box.axes[axis] = (struct pollyufc_range){range.low + builder->thickness[axis].low,
                                             range.high + builder->thickness[axis].high};
  }
  return box;
}

static struct box place(struct box box, const struct reference *reference, unsigned rank) {
  for (unsigned axis = 0; axis < rank; axis++) {
    box.axes[axis].low += reference->origin[axis];
    box.axes[axis].high += reference->origin[axis];
  }
  box.axes[0].high += reference->bytes - 1;
  box.owner = reference;
  return box;
}

/* Widens the reference's box to take in those of its siblings, if that adds next to nothing. */
static bool enclose_siblings(const struct builder *builder, const struct box *unplaced,
                             struct box *box) {
  struct box hull = *box;
  for (const struct reference *next = box->owner->next_sibling; next; next = next->next_sibling) {
    struct box other = place(*unplaced, next, builder->rank);
    for (unsigned axis = 0; axis < builder->rank; axis++)
      hull.axes[axis] = range_hull(hull.axes[axis], other.axes[axis]);
  }
  double volume = 1;
  double faces = 1;
  for (unsigned axis = 0; axis < builder->rank; axis++) {
    int64_t length = range_length(box->axes[axis]);
    int64_t growth = range_length(hull.axes[axis]) - length;
    length += axis == 0 ? builder->footprint->nest->line_bytes : 0;
    if (growth > length)
      return false;
    volume *= 1 + (double)growth / (double)length;
    faces += (double)growth / (double)length;
  }
  if (volume > faces * (1 + negligible_corners))
    return false;
  *box = hull;
  return true;
}

static void add_box(const struct builder *builder, const struct box *unplaced) {
  const struct reference *reference = builder->image.reference;
  const struct reference *next = builder->image.with_siblings ? reference->next_sibling : NULL;
  struct box box = place(*unplaced, reference, builder->rank);
  if (next && enclose_siblings(builder, unplaced, &box))
    next = NULL;
  pollyufc_footprint_insert(builder->footprint, box);
  for (; next; next = next->next_sibling)
    pollyufc_footprint_insert(builder->footprint, place(*unplaced, next, builder->rank));
}

/* The outermost of the first axes on which the range of an inner one may depend, or 0. */
static unsigned find_slant(const struct builder *builder, const struct pollyufc_range *slots,
                           unsigned axis_count) {
  const struct piece *piece = builder->piece;
  if (!builder->image.reference->may_slant || axis_count < 2)
    return 0;
  builder->footprint->nest->effort += 1 + piece->sum_count / 2;
  uint32_t variables[MAX_AXES];
  uint32_t inner[MAX_AXES] = {0};
  for (unsigned axis = 0; axis < axis_count; axis++) {
    variables[axis] =
        pollyufc_polytope_free(piece, slots, builder->image.reference->coordinates[axis]);
    if (axis > 0)
      inner[axis] = inner[axis - 1] | variables[axis - 1];
  }
  for (unsigned axis = axis_count; axis-- > 1;)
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

static bool have_same_section(const struct box *a, const struct box *b, unsigned axis,
                              unsigned rank) {
  for (unsigned i = 0; i < rank; i++)
    if (i != axis && (a->axes[i].low != b->axes[i].low || a->axes[i].high != b->axes[i].high))
      return false;
  return true;
}

/* Extends `run` by a box that continues it along `axis` with the same cross-section. */
static bool extend(struct box *run, const struct box *box, unsigned axis, unsigned rank) {
  struct pollyufc_range hull = range_hull(run->axes[axis], box->axes[axis]);
  if (!have_same_section(run, box, axis, rank) ||
      range_length(hull) > range_length(run->axes[axis]) + range_length(box->axes[axis]))
    return false;
  run->axes[axis] = hull;
  return true;
}

static bool cut(const struct builder *builder, const struct pollyufc_range *slots, unsigned slot,
                int64_t value, struct pollyufc_range *section) {
  polytope_copy(builder->piece, section, slots);
  builder->footprint->nest->effort += 3 + builder->piece->sum_count;
  return pollyufc_polytope_narrow(builder->piece, section, slot,
                                  (struct pollyufc_range){value, value});
}

/* A convex image that is as wide at both ends as anywhere has no slant, as in a complete tile. */
static bool is_upright(const struct builder *builder, const struct pollyufc_range *slots,
                       unsigned axis) {
  unsigned slot = widest_term(builder->image.reference->coordinates[axis], slots).index;
  const int64_t ends[] = {slots[slot].low, slots[slot].high};
  struct box whole = bounding_box(builder, slots);
  for (unsigned i = 0; i < 2; i++) {
    struct pollyufc_range section[MAX_SLOTS];
    if (!cut(builder, slots, slot, ends[i], section))
      return false;
    struct box end = bounding_box(builder, section);
    if (!have_same_section(&whole, &end, axis, builder->rank))
      return false;
  }
  return true;
}

/* Each step has the cross-section of its middle, so a trapezoid keeps its area. Steps start at
 * multiples of a power of two, so images with a common edge have common steps. */
static void add_staircase(struct builder *builder, const struct pollyufc_range *slots,
                          unsigned axis, unsigned slabs) {
  struct term term = widest_term(builder->image.reference->coordinates[axis], slots);
  struct pollyufc_range range = slots[term.index];
  int64_t width = 1;
  while (width * slabs < range_length(range))
    width *= 2;
  struct box run = {.owner = NULL};
  for (int64_t start = range.low & -width; start <= range.high; start += width) {
    struct pollyufc_range slab =
        range_meet(range, (struct pollyufc_range){start, start + width - 1});
    int64_t middle = (slab.low + slab.high + ((start & width) != 0)) >> 1;
    struct pollyufc_range section[MAX_SLOTS];
    /* Where the slot takes only some values, the middle may be none of them. */
    bool is_cut = cut(builder, slots, term.index, middle, section);
    while (!is_cut && middle < slab.high && middle < slab.low + width / 2 + 4)
      is_cut = cut(builder, slots, term.index, ++middle, section);
    if (!is_cut)
      continue;
    builder->thickness[axis] = range_scale(
        (struct pollyufc_range){slab.low - middle, slab.high - middle}, term.coefficient);
    unsigned inner = find_slant(builder, section, axis);
    if (inner > 0) {
      add_staircase(builder, section, inner, INNER_SLABS);
      continue;
    }
    struct box box = bounding_box(builder, section);
    if (run.owner && extend(&run, &box, axis, builder->rank))
      continue;
    if (run.owner)
      add_box(builder, &run);
    run = box;
  }
  builder->thickness[axis] = (struct pollyufc_range){0, 0};
  if (run.owner)
    add_box(builder, &run);
}

/* Neither the box around the image nor the number of its addresses may be large. */
static bool is_negligible(const struct builder *builder, const struct box *box) {
  const struct reference *reference = box->owner;
  double line_bytes = (double)builder->footprint->nest->line_bytes;
  double boxed = 1 + (double)(range_length(box->axes[0]) + reference->bytes) / line_bytes;
  double listed = 1 + (double)reference->bytes / line_bytes;
  for (unsigned axis = 1; axis < builder->rank; axis++)
    boxed *= (double)range_length(box->axes[axis]);
  for (unsigned i = 0; i < reference->placed_address.count; i++)
    listed *= (double)range_length(builder->image.slots[reference->placed_address.items[i].index]);
  double copies = 0;
  for (; reference; reference = reference->next_sibling)
    copies++;
  return copies * (boxed < listed ? boxed : listed) < builder->image.least_lines;
}

bool pollyufc_image_add(struct image image, struct footprint *footprint) {
  struct builder builder = {.image = image,
                            .footprint = footprint,
                            .piece = footprint->nest->parts[image.reference->part].piece,
                            .rank = footprint->shape->rank};
  footprint->nest->effort += 2;
  struct box box = bounding_box(&builder, image.slots);
  bool matters = image.least_lines <= 0 || !is_negligible(&builder, &box);
  unsigned axis = find_slant(&builder, image.slots, builder.rank);
  if (axis > 0 && !matters)
    return false;
  while (axis > 0 && is_upright(&builder, image.slots, axis))
    axis = find_slant(&builder, image.slots, axis);
  if (axis > 0)
    add_staircase(&builder, image.slots, axis, footprint->slabs);
  else
    add_box(&builder, &box);
  return matters;
}
