#include "tool/bench/split.h"

#include <math.h>

/* A smaller change of time is given no cause, and a smaller change of a share counts as none. */
static const double least_speedup = 1.03;
static const double least_share_change = 0.05;

static double count_ratio(const struct pollyufc_counts *baseline,
                          const struct pollyufc_counts *variant, enum pollyufc_count count) {
  double ratio = baseline->values[count] / variant->values[count];
  return baseline->values[count] > 0 && variant->values[count] > 0 ? ratio : NAN;
}

/* The factor that goes furthest in the direction of the speed-up. */
static enum pollyufc_cause cause_find(struct pollyufc_statistic speedup, double instructions,
                                      double cpi, double clock) {
  double direction = log(speedup.value);
  if (fabs(direction) < log(least_speedup) || (speedup.low <= 1 && speedup.high >= 1))
    return POLLYUFC_CAUSE_NONE;
  double by_instructions = log(instructions) / direction;
  double by_cpi = log(cpi) / direction;
  if (log(clock) / direction > fmax(by_instructions, by_cpi))
    return POLLYUFC_CAUSE_CLOCK;
  return by_instructions >= by_cpi ? POLLYUFC_CAUSE_INSTRUCTIONS : POLLYUFC_CAUSE_CPI;
}

/* False where a share is unknown. */
static bool shares_stay(struct pollyufc_topdown a, struct pollyufc_topdown b) {
  return fabs(a.retiring - b.retiring) < least_share_change &&
         fabs(a.bad_speculation - b.bad_speculation) < least_share_change &&
         fabs(a.frontend_bound - b.frontend_bound) < least_share_change &&
         fabs(a.backend_bound - b.backend_bound) < least_share_change;
}

struct pollyufc_split pollyufc_split_make(struct pollyufc_statistic speedup,
                                          const struct pollyufc_counts *baseline,
                                          const struct pollyufc_counts *variant) {
  double instructions = count_ratio(baseline, variant, POLLYUFC_COUNT_INSTRUCTIONS);
  if (isnan(instructions) || isnan(speedup.value))
    return (struct pollyufc_split){NAN, NAN, NAN, NAN, POLLYUFC_CAUSE_NONE, false};
  double cycles = count_ratio(baseline, variant, POLLYUFC_COUNT_CYCLES);
  if (isnan(cycles))
    cycles = speedup.value;
  double cpi = cycles / instructions;
  enum pollyufc_cause cause = cause_find(speedup, instructions, cpi, speedup.value / cycles);
  return (struct pollyufc_split){
      .instructions = instructions - 1,
      .cpi = cpi - 1,
      .interaction = (instructions - 1) * (cpi - 1),
      .clock = speedup.value - cycles,
      .cause = cause,
      .hidden_from_topdown =
          cause == POLLYUFC_CAUSE_INSTRUCTIONS &&
          shares_stay(pollyufc_counts_topdown(baseline), pollyufc_counts_topdown(variant)),
  };
}

const char *pollyufc_cause_name(enum pollyufc_cause cause) {
  static const char *const names[] = {"none", "instructions", "cpi", "clock"};
  return names[cause];
}
