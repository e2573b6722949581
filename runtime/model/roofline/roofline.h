/* Time, power and energy of some work at an uncore frequency, and the search for its cap. */
#ifndef POLLYUFC_MODEL_ROOFLINE_ROOFLINE_H
#define POLLYUFC_MODEL_ROOFLINE_ROOFLINE_H

#include "model/profile/machine.h"
#include "model/work.h"

/* These values lie in users' objects. */
enum pollyufc_objective {
  POLLYUFC_OBJECTIVE_EDP = 0,
  POLLYUFC_OBJECTIVE_ENERGY = 1,
  POLLYUFC_OBJECTIVE_PERFORMANCE = 2,
};

struct pollyufc_policy {
  enum pollyufc_objective objective;
  double max_slowdown_percent;
};

struct pollyufc_policy pollyufc_policy_default(void);
bool pollyufc_policy_parse_objective(const char *text, struct pollyufc_policy *policy,
                                     struct pollyufc_error *error);
bool pollyufc_policy_parse_max_slowdown(const char *text, struct pollyufc_policy *policy,
                                        struct pollyufc_error *error);
const char *pollyufc_objective_name(enum pollyufc_objective objective);

/* Where some work stands on the roofline. */
struct pollyufc_class {
  double flops;
  double dram_bytes;
  double intensity; /* Flops for each DRAM byte; always finite. */
  double balance;
  bool compute_bound;
};

struct pollyufc_prediction {
  uint32_t uncore_khz;
  double seconds;
  double watts;
  double joules;
  double dram_bytes_per_second;
  const char
      *limit; /* "core", "L2", "L3", "L4", "dram-bandwidth", "dram-latency" or "tlb-latency" */
  /* The parts of the time, before they overlap. The first level's is in the core's. */
  double core_seconds;
  double tlb_seconds;
  double level_seconds[POLLYUFC_DRAM + 1];
};

/* The roofs for a number of threads. */
double pollyufc_roof_flops_per_second(const struct pollyufc_machine *machine, double threads);
double pollyufc_roof_bytes_per_second(const struct pollyufc_machine *machine, double threads,
                                      uint32_t uncore_khz);

/* The work of code that is known only by its flops and its DRAM traffic. */
struct pollyufc_work pollyufc_work_from_counts(const struct pollyufc_machine *machine, double flops,
                                               double dram_bytes, double threads);

/* The functions below take `count` works that run one after the other. */
struct pollyufc_work pollyufc_work_sum(const struct pollyufc_work *works, unsigned count);
struct pollyufc_class pollyufc_classify(const struct pollyufc_machine *machine,
                                        const struct pollyufc_work *works, unsigned count);
struct pollyufc_prediction pollyufc_predict(const struct pollyufc_machine *machine,
                                            const struct pollyufc_work *works, unsigned count,
                                            uint32_t uncore_khz);

/* Whether `candidate` is within the slowdown limit and serves the objective better than `best`.
 * Only their seconds and joules count. */
bool pollyufc_policy_prefers(const struct pollyufc_policy *policy, double uncapped_seconds,
                             const struct pollyufc_prediction *candidate,
                             const struct pollyufc_prediction *best);

/* Whether work of this length is long enough for a cap of its own: it outlasts four holds,
 * a change of frequency and the change back. */
bool pollyufc_change_pays(const struct pollyufc_machine *machine, double seconds);

/* The best cap within the slowdown limit, or uncore_max_khz where none helps. */
uint32_t pollyufc_choose_cap_khz(const struct pollyufc_machine *machine,
                                 const struct pollyufc_policy *policy,
                                 const struct pollyufc_work *works, unsigned count);

#endif
