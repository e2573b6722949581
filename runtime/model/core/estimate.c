#include "model/core/estimate.h"

#include "model/core/family.h"
#include "support/assert.h"

#include <math.h>

enum { FIGURE_VECTOR_BYTES = 32 };

struct pollyufc_core pollyufc_core_describe(const char *cpu, struct pollyufc_core_limits limits) {
  return (struct pollyufc_core){pollyufc_core_family_nearest(cpu)->cpu,
                                pollyufc_core_limits_complete(cpu, limits),
                                pollyufc_libm_cost(cpu, "exp")};
}

double pollyufc_core_latency(const struct pollyufc_core *core,
                             const struct pollyufc_operations *path) {
  const double *figures = core->limits.figures;
  return path->simple + (path->floating + path->fused) * figures[POLLYUFC_ARITHMETIC_LATENCY] +
         path->divides * figures[POLLYUFC_DIVIDE_LATENCY] +
         path->calls * (double)core->call.latency;
}

/* The last one is the branch. */
static double trip_instructions(const struct pollyufc_core_trip *trip) {
  return trip->loads + trip->stores + trip->arithmetic + trip->shuffles + trip->divides + 1;
}

/* The busiest port sets the pace, unless the window is too short to overlap the trips' chains. */
static double trip_cycles(const struct pollyufc_core *core, const struct pollyufc_core_trip *trip) {
  const double *figures = core->limits.figures;
  double instructions = trip_instructions(trip),
         vectors = (double)trip->vector_bytes / FIGURE_VECTOR_BYTES;
  double bounds[] = {
      instructions / core->cpu.issue_width,
      trip->loads * figures[POLLYUFC_LOAD_CYCLES],
      trip->stores * figures[POLLYUFC_STORE_CYCLES],
      (trip->arithmetic + trip->shuffles) * figures[POLLYUFC_ARITHMETIC_CYCLES],
      trip->shuffles * figures[POLLYUFC_SHUFFLE_CYCLES],
      trip->divides * (vectors < 1 ? figures[POLLYUFC_DIVIDE_CYCLES]
                                   : vectors * figures[POLLYUFC_VECTOR_DIVIDE_CYCLES]),
      trip->latency * instructions / (instructions + core->cpu.window),
  };
  double cycles = 0;
  for (unsigned i = 0; i < sizeof bounds / sizeof *bounds; i++)
    cycles = fmax(cycles, bounds[i]);
  return cycles + trip->calls * core->call.cycles;
}

struct pollyufc_core_cost pollyufc_core_estimate(const struct pollyufc_core *core,
                                                 const struct pollyufc_core_trip *body,
                                                 const struct pollyufc_core_trip *rest,
                                                 double entry_instructions) {
  POLLYUFC_ASSERT(rest->span > 0 && body->span >= rest->span);
  double cycles = trip_cycles(core, body) / body->span;
  float slowdown = (float)(trip_cycles(core, rest) / rest->span / cycles);
  return (struct pollyufc_core_cost){
      .cpu = core->cpu,
      .limits = core->limits,
      .shape = {.instructions = (float)(trip_instructions(body) / body->span),
                .entry_instructions = (float)entry_instructions,
                .version_count = body->span > rest->span ? 2 : 1,
                .versions = {{body->span, 1}, {rest->span, slowdown}}},
      .speed = {(float)cycles, (float)(body->recurrence / body->span)}};
}
