/* Picks iterations of outer loops at the points of a lattice.
 *
 * The lattices have 1, 3, 9, ... points, and each holds the one before. Along every axis the points
 * are the middles of equal intervals, so smooth sums converge much faster than with random points,
 * and the same region always gets the same estimate. */
#ifndef POLLYUFC_MODEL_TRAFFIC_SAMPLE_H
#define POLLYUFC_MODEL_TRAFFIC_SAMPLE_H

#include "model/traffic/sized_nest.h"

enum { MAX_LATTICE_POINTS = 729 };

struct lattice_point {
  unsigned index, count;
};

/* In (0, 1). */
double pollyufc_lattice_coordinate(struct lattice_point point, unsigned axis);

/* One of `count` things. */
static inline int64_t pick(double coordinate, int64_t count) {
  return min64((int64_t)(coordinate * (double)count), count - 1);
}

/* The parts that a sample must reach: those in `later` and, unless it is empty, those in `earlier`
 * just before it. Only parts that access one of `arrays` count, or all if it is 0. */
struct selection {
  struct slice earlier, later;
  uint64_t arrays;
  bool writes_only;
};

struct sample {
  unsigned depth;
  int64_t counters[POLLYUFC_MAX_LOOPS];
  double weight; /* The iterations that it stands for, were it the only one. */
};

/* Starts with no loop fixed. */
void pollyufc_sample_start(struct sized_nest *nest, const struct selection *selection,
                           struct sample *sample);

/* The values of the next loop's counter at which the selection may have instances. */
struct pollyufc_range pollyufc_sample_range(const struct sized_nest *nest,
                                            const struct selection *selection,
                                            const struct sample *sample);

/* Fixes the loops down to `depth`. Returns false if that leaves no instance. */
bool pollyufc_sample_descend(struct sized_nest *nest, const struct selection *selection,
                             struct lattice_point point, unsigned depth, struct sample *sample);

/* Brings the slices' other parts to the same iterations. */
void pollyufc_sample_complete(struct sized_nest *nest, const struct selection *selection,
                              const struct sample *sample);

#endif
