/* What the model makes of a region for one key: its figures, and for each stage a curve of time and
 * energy against frequency. All the library's calls to the model. */
#ifndef POLLYUFC_CLIENT_CURVE_H
#define POLLYUFC_CLIENT_CURVE_H

#include "client/region.h"
#include "client/search.h"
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

/* What the clock has made of a curve. It belongs to the thread that has taken it. */
struct pollyufc_learner {
  atomic_bool is_taken;
  /* Only like work compares, so it follows one unit: an execution or an iteration, of one size. */
  _Atomic uint64_t unit_hash;
  bool unit_is_iteration;
  double unit_size;
  int64_t unit_end_ns;

  struct pollyufc_timing timing; /* In the making. Its depth is still times its seconds. */
  int64_t timing_start_ns;
  int64_t last_timing_ns;
  double last_timing_seconds;
  double seconds[POLLYUFC_COST_POINTS]; /* Timed at each point. */
  bool is_unreported;                   /* The trace lacks some of them. */

  struct pollyufc_evidence evidence;
  struct pollyufc_belief belief;
  struct pollyufc_search search;
};

/* The curve of a second of one phase, or of a mark. Estimates that the model gives the same curve
 * share it. It is never freed, so what the clock has taught it outlives them. */
struct pollyufc_region_curve {
  struct pollyufc_region_curve *next;
  unsigned phase;
  const struct pollyufc_outside *outside; /* For its threads and their copies. */
  enum pollyufc_confidence basis;
  struct pollyufc_cost_curve model; /* For a mark, that of code outside regions. */
  float watts[POLLYUFC_COST_POINTS];

  /* The learner's results, for any thread. */
  _Atomic float slowdowns[POLLYUFC_OUTLOOKS][POLLYUFC_COST_POINTS];
  atomic_bool is_known;        /* It has a model or evidence. */
  atomic_bool is_erratic;      /* Its times vary too much for any. */
  _Atomic uint32_t cap_khz;    /* The best for the phase alone. */
  _Atomic uint32_t trial_khz;  /* A lower one that may be better, or 0. */
  _Atomic float urge;          /* See pollyufc_search_urge. */
  _Atomic float timed_seconds; /* From the start to the end of what it last timed. */

  struct pollyufc_learner learner;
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

/* The job's ranks on this node times the threads that run the region, or else as many as the
 * governor's other clients make up, as far as the cores allow. */
unsigned pollyufc_region_copies(const struct pollyufc_region_info *region, unsigned threads);

/* The curve of a mark's region on the threads of `outside`; NULL without memory. For the slow path.
 */
struct pollyufc_region_curve *pollyufc_mark_curve_get(struct pollyufc_region_info *region,
                                                      const struct pollyufc_outside *outside);

/* The time under `cap_khz`, or none for 0, over the time without a cap. */
double pollyufc_curve_ratio(const struct pollyufc_region_curve *curve,
                            enum pollyufc_outlook outlook, uint32_t cap_khz);

/* Adds `seconds` of the curve to one of the same range. The safe one is the likely one with doubt.
 */
void pollyufc_curve_add(struct pollyufc_cost_curve *sum, const struct pollyufc_region_curve *curve,
                        enum pollyufc_outlook outlook, double seconds);

/* Brings the results up to the evidence. For the learner's taker, on the slow path. */
void pollyufc_curve_revise(struct pollyufc_region_curve *curve,
                           const struct pollyufc_region_info *region, enum pollyufc_news news);

#endif
