/* What the model makes of a region for one key: for each stage, the point of its curve of time and
 * energy against frequency that serves the policy best. All the library's calls to the model. */
#ifndef POLLYUFC_CLIENT_CURVE_H
#define POLLYUFC_CLIENT_CURVE_H

#include "client/guard.h"
#include "client/region.h"

/* All that an estimate depends on. */
struct pollyufc_region_key {
  double operations; /* The cheap bound for the sizes. */
  unsigned threads;
  unsigned copies; /* Threads and ranks that may run such an execution side by side. */
  uint64_t warm_arrays;
  int64_t sizes[POLLYUFC_MAX_SIZES];
};

struct pollyufc_figures {
  double flops;
  double dram_bytes;
  double seconds; /* Uncapped. */
  double joules;  /* Under the model's cap. */
};

static inline void pollyufc_figures_add(struct pollyufc_figures *total,
                                        const struct pollyufc_figures *figures, double count) {
  total->flops += count * figures->flops;
  total->dram_bytes += count * figures->dram_bytes;
  total->seconds += count * figures->seconds;
  total->joules += count * figures->joules;
}

struct pollyufc_phase_estimate {
  unsigned stage;        /* The first phase of its stage, which holds the cap for them all. */
  uint32_t stage_phases; /* A bit for each of them. */
  uint32_t model_cap_khz;
  _Atomic uint32_t cap_khz; /* The guard may raise it. */
  bool compute_bound;
  double visit_count; /* In one execution. */
  struct pollyufc_figures visit;
  atomic_bool guard_is_taken;
  struct pollyufc_guard guard;
};

struct pollyufc_region_estimate {
  /* For estimates.c. */
  struct pollyufc_region_estimate *next;
  atomic_uint users;
  _Atomic uint64_t last_use;

  struct pollyufc_region_key key;
  double seconds;             /* Uncapped, of the whole execution. */
  struct pollyufc_plan *plan; /* Kept only for the simulated device. */
  struct pollyufc_phase_estimate phases[];
};

/* Overwrites an estimate. Without memory it fails, and leaves it as it was. For the slow path. */
bool pollyufc_curve_evaluate(struct pollyufc_region_estimate *estimate,
                             const struct pollyufc_region_info *region,
                             const struct pollyufc_region_key *key);

/* A point of the simulated device's true curve. */
struct pollyufc_effect {
  double time_ratio; /* Over the time without a cap. */
  double watts;
};

/* For the stage of `phase` under `cap_khz`, or none for 0. `estimate` is NULL for code outside the
 * model. */
struct pollyufc_effect pollyufc_curve_simulate(const struct pollyufc_machine *machine,
                                               const struct pollyufc_region_estimate *estimate,
                                               unsigned phase, uint32_t cap_khz);

#endif
