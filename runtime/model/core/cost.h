/* The cycles that a statement takes, given the machine loops that run it. */
#ifndef POLLYUFC_MODEL_CORE_COST_H
#define POLLYUFC_MODEL_CORE_COST_H

enum { POLLYUFC_CORE_MAX_VERSIONS = 4 };

/* Instructions that compute with data, by what they cost. Arithmetic on addresses is left out. */
struct pollyufc_operations {
  unsigned simple; /* On integers, and comparisons, conversions and the like on reals. */
  unsigned floating;
  unsigned fused;   /* Multiply-adds. */
  unsigned divides; /* And square roots. */
  unsigned calls;
};

static inline unsigned pollyufc_operations_total(const struct pollyufc_operations *counts) {
  return counts->simple + counts->floating + counts->fused + counts->divides + counts->calls;
}

/* Cycles between two independent instructions of a kind, on vectors of 32 bytes; and latencies. */
enum pollyufc_core_figure {
  POLLYUFC_LOAD_CYCLES,
  POLLYUFC_STORE_CYCLES,
  POLLYUFC_ARITHMETIC_CYCLES,
  POLLYUFC_SHUFFLE_CYCLES,
  POLLYUFC_DIVIDE_CYCLES, /* On one double, or two. */
  POLLYUFC_VECTOR_DIVIDE_CYCLES,
  POLLYUFC_ARITHMETIC_LATENCY,
  POLLYUFC_DIVIDE_LATENCY,
  POLLYUFC_CORE_FIGURES,
};

/* What a profile knows of its core, beyond the family's scheduling model. 0 is "not given". */
struct pollyufc_core_limits {
  double figures[POLLYUFC_CORE_FIGURES];
  double instructions_per_cycle; /* That one thread gets, as beside a busy sibling. */
  double gather_cycles;          /* Microcode updates have made gathers many times slower. */
};

struct pollyufc_core_cpu {
  unsigned issue_width;
  unsigned window; /* Instructions by which the core runs ahead of a stalled one. */
};

/* One of the machine loops that the statement's innermost loop became: the vector body, its
 * epilogue, the scalar remainder. */
struct pollyufc_core_version {
  unsigned span;  /* Iterations of the original loop in one trip; at least 1. */
  float slowdown; /* Of one instance, against the first version. */
};

/* What is the same on every CPU. Instructions are the statement's share. */
struct pollyufc_core_shape {
  float instructions;       /* Of one instance in the first version. */
  float gathers;            /* Of those. */
  float entry_instructions; /* Around the loop, at each entry. */
  unsigned max_iterations;  /* Of one entry, as a tile size bounds them; 0 if nothing does. */
  unsigned version_count;   /* At least 1. */
  struct pollyufc_core_version versions[POLLYUFC_CORE_MAX_VERSIONS]; /* The widest first. */
};

/* The statement's share of the first version's time, for one instance. */
struct pollyufc_core_speed {
  float cycles;       /* If successive trips did not wait for each other. */
  float chain_cycles; /* As they do. */
};

struct pollyufc_core_cost {
  struct pollyufc_core_cpu cpu;
  struct pollyufc_core_limits limits;
  struct pollyufc_core_shape shape;
  struct pollyufc_core_speed speed;
};

double pollyufc_core_cost_cycles(const struct pollyufc_core_cost *cost, double instances,
                                 double loop_entries);

#endif
