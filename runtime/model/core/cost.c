#include "model/core/cost.h"

#include <float.h>
#include <math.h>
#include <stdbool.h>

/* A loop whose length varies is sampled at this many lengths. */
enum { SAMPLES = 8 };

/* One entry of a loop. Each version takes the whole trips that the wider ones left, and the last
 * takes all the rest. While a chain stalls one entry the core starts on the next, so a chain counts
 * in full only in a loop much longer than the window. */
static double entry_cycles(const struct pollyufc_core_cost *cost, struct pollyufc_core_cpu cpu,
                           double iterations) {
  double cycles = 0;
  double chain_cycles = 0;
  double instructions = 0;
  for (unsigned i = 0; i < cost->version_count && iterations > 0; i++) {
    const struct pollyufc_core_version *version = &cost->versions[i];
    bool is_last = i + 1 == cost->version_count;
    double taken = is_last ? iterations : floor(iterations / version->span) * version->span;
    if (taken == 0)
      continue;
    cycles += taken * version->cycles + (double)version->entry_instructions / cpu.issue_width;
    chain_cycles += taken * version->chain_cycles;
    instructions += taken * version->instructions + version->entry_instructions;
    iterations -= taken;
  }
  return fmax(cycles, chain_cycles / (1 + cpu.window / fmax(instructions, 1)));
}

/* The cycles of one iteration, in entries whose lengths are spread evenly around `mean`. The
 * samples are an odd step apart, so that they leave every remainder of a vector loop alike. */
static double spread_cycles(const struct pollyufc_core_cost *cost, struct pollyufc_core_cpu cpu,
                            double mean) {
  double step = mean < SAMPLES ? mean / SAMPLES * 2 : floor(mean / SAMPLES) * 2 - 1;
  double cycles = 0;
  double iterations = 0;
  for (int i = 0; i < SAMPLES; i++) {
    double length = fmax(1, floor(mean + (i - (SAMPLES - 1) / 2.0) * step + 0.5));
    cycles += entry_cycles(cost, cpu, length);
    iterations += length;
  }
  return cycles / iterations;
}

/* The cycles of one iteration, where only the mean length of an entry is known. A whole number is
 * taken to be the length of every entry. Otherwise lengths vary: a tile's loop mostly runs in full,
 * and is half full on average at the edges. */
static double iteration_cycles(const struct pollyufc_core_cost *cost, struct pollyufc_core_cpu cpu,
                               double mean) {
  double full = cost->max_iterations;
  if (fabs(mean - round(mean)) < 1e-6)
    return entry_cycles(cost, cpu, round(mean)) / round(mean);
  if (mean > full || mean < full / 2)
    return spread_cycles(cost, cpu, mean);
  double full_entries = 2 * mean / full - 1;
  double edge_iterations = mean - full_entries * full;
  return (full_entries * entry_cycles(cost, cpu, full) +
          edge_iterations * spread_cycles(cost, cpu, full / 2)) /
         mean;
}

double pollyufc_core_cost_cycles(const struct pollyufc_core_cost *cost,
                                 struct pollyufc_core_cpu cpu, double instances,
                                 double loop_entries) {
  if (!(instances > 0))
    return 0;
  double mean = fmin(fmax(instances / fmax(loop_entries, 1), 1), 0x1p50);
  return fmin(instances * iteration_cycles(cost, cpu, mean), DBL_MAX);
}
