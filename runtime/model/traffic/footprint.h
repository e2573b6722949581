/* The lines of one array that some instances touch, as disjoint boxes on the array's shape.
 *
 * A point of a box is an address at which a line might start, such that the line is touched. The
 * first axis counts granules. With a granule of one line the points are the lines themselves. With
 * a smaller one, the volume gives the mean number of lines over all shifts of the array by whole
 * granules, so that one sampled iteration stands for all alignments that its loops produce. */
#ifndef POLLYUFC_MODEL_TRAFFIC_FOOTPRINT_H
#define POLLYUFC_MODEL_TRAFFIC_FOOTPRINT_H

#include "model/traffic/sized_nest.h"

/* A footprint that needs more boxes loses the last ones. */
enum { MAX_BOXES = 192 };

struct box {
  struct pollyufc_range axes[MAX_AXES];
  const struct reference *owner; /* The first reference that was found to touch it. */
};

struct footprint {
  struct sized_nest *nest;
  const struct array_shape *shape;
  int64_t granule; /* In bytes: a power of two, at most a line. */
  unsigned slabs;  /* A slanted image becomes a staircase of up to about this many steps. */
  double lines;
  unsigned count;
  struct box *boxes; /* Room for MAX_BOXES. */
};

/* Empties the footprint. Its granule will be the largest that divides both `alignment` and the
 * array's rows. */
void pollyufc_footprint_reset(struct footprint *footprint, struct sized_nest *nest, unsigned array,
                              int64_t alignment, unsigned slabs);

/* Adds the lines of a box whose first axis counts bytes. */
void pollyufc_footprint_insert(struct footprint *footprint, struct box box);

/* Adds the line that starts at an address, which is a multiple of the granule. */
void pollyufc_footprint_insert_line(struct footprint *footprint, int64_t line,
                                    const struct reference *owner);

/* The points that are in both, with their owners in `first`. */
void pollyufc_footprint_intersect(const struct footprint *first, const struct footprint *second,
                                  struct footprint *both);

static inline double box_lines(const struct footprint *footprint, const struct box *box) {
  double lines = (double)footprint->granule / (double)footprint->nest->line_bytes;
  for (unsigned axis = 0; axis < footprint->shape->rank; axis++)
    lines *= (double)range_length(box->axes[axis]);
  return lines;
}

static inline int64_t axis_bytes(const struct footprint *footprint, unsigned axis) {
  return axis == 0 ? footprint->granule : footprint->shape->strides[axis];
}

#endif
