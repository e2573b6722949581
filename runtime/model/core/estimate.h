/* The cost of a loop that has no machine code yet, from the instructions that it is expected to
 * have. It stands in for the machine code analyser, and gives the same figures. */
#ifndef POLLYUFC_MODEL_CORE_ESTIMATE_H
#define POLLYUFC_MODEL_CORE_ESTIMATE_H

#include "model/core/cost.h"
#include "model/core/libm.h"

#include <stdbool.h>

/* A profile's core, with its family's figures where the profile has none. */
struct pollyufc_core {
  struct pollyufc_core_cpu cpu;
  struct pollyufc_core_limits limits;
  struct pollyufc_call_cost call; /* An exponential stands for any function. */
};

struct pollyufc_core pollyufc_core_describe(const char *cpu, struct pollyufc_core_limits limits);

/* The latency of operations that each wait for the one before. */
double pollyufc_core_latency(const struct pollyufc_core *core,
                             const struct pollyufc_operations *path);

/* The instructions of one trip of a machine loop. */
struct pollyufc_core_trip {
  unsigned span; /* Iterations of the original loop. */
  unsigned vector_bytes;
  double loads, stores, arithmetic, shuffles, divides, calls;
  /* In cycles: its longest chain, and the longest that the next trip waits for. */
  double latency, recurrence;
};

/* The cost of each iteration, where `body` runs all that it can and `rest` those that are left. */
struct pollyufc_core_cost pollyufc_core_estimate(const struct pollyufc_core *core,
                                                 const struct pollyufc_core_trip *body,
                                                 const struct pollyufc_core_trip *rest,
                                                 double entry_instructions);

#endif
