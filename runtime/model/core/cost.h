/* The cycles that a statement takes, given the machine loops that run it. */
#ifndef POLLYUFC_MODEL_CORE_COST_H
#define POLLYUFC_MODEL_CORE_COST_H

enum { POLLYUFC_CORE_MAX_VERSIONS = 4 };

struct pollyufc_core_cpu {
  unsigned issue_width;
  unsigned window; /* Instructions by which the core runs ahead of a stalled one. */
};

/* One of the machine loops that the statement's innermost loop became: the vector body, its
 * epilogue, the scalar remainder. Figures are the statement's share, for one instance. */
struct pollyufc_core_version {
  unsigned span; /* Iterations of the original loop in one trip; at least 1. */
  float instructions;
  float entry_instructions; /* Around the loop, at each entry. */
  float cycles;             /* If successive trips did not wait for each other. */
  float chain_cycles;       /* Of the longest chain from trip to trip. */
};

struct pollyufc_core_cost {
  unsigned max_iterations; /* Of one entry, as a tile size bounds them; 0 if nothing does. */
  unsigned version_count;  /* At least 1. */
  struct pollyufc_core_version versions[POLLYUFC_CORE_MAX_VERSIONS]; /* The widest first. */
};

double pollyufc_core_cost_cycles(const struct pollyufc_core_cost *cost,
                                 struct pollyufc_core_cpu cpu, double instances,
                                 double loop_entries);

#endif
