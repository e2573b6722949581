/* What a sample says of the addresses of an indirect access. Time counts iterations. */
#ifndef POLLYUFC_MODEL_TRAFFIC_LOCALITY_H
#define POLLYUFC_MODEL_TRAFFIC_LOCALITY_H

#include <stdint.h>

enum { SAMPLED_LINE_BYTES = 64, REUSE_QUANTILES = 5 };

/* A cell is a line, or the distance of the elements that the index picks if that is longer. A visit
 * is an access to a cell that the last few dozen accesses did not touch. */
struct locality {
  double cell_bytes;                   /* Rounded up to a power of two. */
  double cells;                        /* From the lowest address to the highest. */
  double visits;                       /* In one iteration. */
  double jump_share;                   /* Of the visits, those with no recent one next to them. */
  double reuse_times[REUSE_QUANTILES]; /* From one visit of a cell to the next, ascending. */
};

/* `size` is a result of pollyufc_locality_measure, but not 0. */
struct locality pollyufc_locality_read(int64_t size, int64_t line_bytes);

/* Of the cells that are visited again, the share that waits longer than some time; and the mean
 * wait, counted only up to that time. */
struct waiting {
  double share, mean_time;
};

struct waiting pollyufc_locality_waiting(const struct locality *locality, double time);

#endif
