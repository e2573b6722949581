/* What the model makes of a region for one key: its figures, and for each stage a curve of time and
 * energy against frequency. All the library's calls to the model. */
#ifndef POLLYUFC_CLIENT_CURVE_H
#define POLLYUFC_CLIENT_CURVE_H

#include "client/guard.h"
#include "client/region.h"
#include "model/roofline/cap.h"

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

/* Code that has no curve is taken to stream from memory on this many threads. */
struct pollyufc_outside {
  struct pollyufc_outside *next;
  const struct pollyufc_machine *machine;
  unsigned threads;
  struct pollyufc_cost_curve model;
  struct pollyufc_cost_curve truth; /* These two are for the trace and the simulated device. */
  struct pollyufc_cost_curve waiting_truth;
};

/* The curve of a second of one phase. Estimates that the model gives the same curve share it. It is
 * never freed, so what the clock has taught it outlives them. */
struct pollyufc_region_curve {
  struct pollyufc_region_curve *next;
  unsigned phase;
  const struct pollyufc_outside *outside; /* For its threads and their copies. */
  struct pollyufc_cost_curve model;

  /* The clock's correction: each point below the top costs at least this share of the time. */
  _Atomic double slowdown_per_point;
  _Atomic uint32_t cap_khz; /* The best for the phase alone. */

  atomic_bool guard_is_taken; /* The rest is its taker's. */
  uint64_t guarded_hash;
  double guarded_seconds;
  int64_t guarded_until_ns;
  struct pollyufc_guard guard;
};

struct pollyufc_phase_estimate {
  uint32_t stage_phases; /* A bit for each phase of its stage. */
  uint32_t model_cap_khz;
  bool compute_bound;
  double visit_count; /* In one execution. */
  struct pollyufc_figures visit;
  struct pollyufc_region_curve *curve; /* NULL in an estimate for the trace. */
};

struct pollyufc_region_estimate {
  /* For estimates.c. */
  struct pollyufc_region_estimate *next;
  atomic_uint users;
  _Atomic uint64_t last_use;

  struct pollyufc_region_key key;
  uint64_t key_hash;
  double seconds;                     /* Uncapped, of the whole execution. */
  struct pollyufc_cost_curve *truths; /* The simulated device's, for each phase; or NULL. */
  struct pollyufc_phase_estimate phases[];
};

/* Overwrites an estimate. Without memory it fails, and leaves it as it was. For the slow path. */
bool pollyufc_curve_evaluate(struct pollyufc_region_estimate *estimate,
                             struct pollyufc_region_info *region,
                             const struct pollyufc_region_key *key, enum pollyufc_purpose purpose);

/* NULL without memory. For the slow path. */
const struct pollyufc_outside *pollyufc_outside_get(const struct pollyufc_machine *machine,
                                                    unsigned threads);

/* The corrected time under `cap_khz`, or none for 0, over the time without a cap. */
double pollyufc_curve_ratio(const struct pollyufc_region_curve *curve, uint32_t cap_khz);

/* Adds `seconds` of the corrected curve to one of the same range. */
void pollyufc_curve_add(struct pollyufc_cost_curve *sum, const struct pollyufc_region_curve *curve,
                        double seconds);

/* The clock has found that `cap_khz` costs `slowdown`. For the guard's taker. */
void pollyufc_curve_correct(struct pollyufc_region_curve *curve,
                            const struct pollyufc_region_info *region, uint32_t cap_khz,
                            double slowdown);

#endif
