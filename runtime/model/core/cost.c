#include "model/core/cost.h"

#include <float.h>
#include <math.h>
#include <stdbool.h>

/* A loop whose length varies is sampled at this many lengths. */
enum { SAMPLES = 8 };

/* One entry of a loop. Each version takes the whole trips that the wider ones left, and the last
 * takes all the rest. While a chain stalls one entry the core starts on the next, so a chain counts
 * in full only in a loop much longer than the window. */
static double entry_cycles(const struct pollyufc_core_cost *cost, double iterations) {
  const struct pollyufc_core_shape *shape = &cost->shape;
  double work = 0, vector_work = 0; /* In instances of the first version. */
  for (unsigned i = 0; i < shape->version_count; i++) {
    unsigned span = shape->versions[i].span;
    double taken = i + 1 == shape->version_count ? iterations : floor(iterations / span) * span;
    work += taken * shape->versions[i].slowdown;
    vector_work = span > 1 || i == 0 ? work : vector_work;
    iterations -= taken;
  }
  double instructions = work * shape->instructions + shape->entry_instructions;
  double overlap = 1 + cost->cpu.window / fmax(instructions, 1);
  double cycles =
      work * cost->speed.cycles + (double)shape->entry_instructions / cost->cpu.issue_width;
  double width =
      cost->limits.instructions_per_cycle > 0 ? cost->limits.instructions_per_cycle : INFINITY;
  cycles = fmax(cycles,
                instructions / width + vector_work * shape->gathers * cost->limits.gather_cycles);
  return fmax(cycles, work * cost->speed.chain_cycles / overlap);
}

/* The cycles of one iteration, in entries whose lengths are spread evenly around `mean`. The
 * samples are an odd step apart, so that they leave every remainder of a vector loop alike. */
static double spread_cycles(const struct pollyufc_core_cost *cost, double mean) {
  double step = mean < SAMPLES ? mean / SAMPLES * 2 : floor(mean / SAMPLES) * 2 - 1;
  double cycles = 0;
  double iterations = 0;
  for (int i = 0; i < SAMPLES; i++) {
    double length = fmax(1, floor(mean + (i - (SAMPLES - 1) / 2.0) * step + 0.5));
    cycles += entry_cycles(cost, length);
    iterations += length;
  }
  return cycles / iterations;
}

/* The cycles of one iteration, where only the mean length of an entry is known. A whole number is
 * taken to be the length of every entry. Otherwise lengths vary: a tile's loop mostly runs in full,
 * and is half full on average at the edges. */
static double iteration_cycles(const struct pollyufc_core_cost *cost, double mean) {
  double full = cost->shape.max_iterations;
  if (fabs(mean - round(mean)) < 1e-6)
    return entry_cycles(cost, round(mean)) / round(mean);
  if (mean > full || mean < full / 2)
    return spread_cycles(cost, mean);
  double full_entries = 2 * mean / full - 1;
  double edge_iterations = mean - full_entries * full;
  return (full_entries * entry_cycles(cost, full) +
          edge_iterations * spread_cycles(cost, full / 2)) /
         mean;
}

double pollyufc_core_cost_cycles(const struct pollyufc_core_cost *cost, double instances,
                                 double loop_entries) {
  if (!(instances > 0))
    return 0;
  double mean = fmin(fmax(instances / fmax(loop_entries, 1), 1), 0x1p50);
  return fmin(instances * iteration_cycles(cost, mean), DBL_MAX);
}
