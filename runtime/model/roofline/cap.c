/* The user's policy, and the search for the cap that serves it best. */
#include "model/roofline/hold.h"
#include "model/roofline/roofline.h"
#include "support/text.h"

#include <math.h>
#include <string.h>

/* Figures closer than this are taken to be equal. */
static const double rounding = 1e-9;

static const char *const objective_names[] = {"edp", "energy", "performance"};
enum { OBJECTIVE_COUNT = sizeof objective_names / sizeof *objective_names };

struct pollyufc_policy pollyufc_policy_default(void) {
  return (struct pollyufc_policy){POLLYUFC_OBJECTIVE_EDP, 5};
}

const char *pollyufc_objective_name(enum pollyufc_objective objective) {
  return (unsigned)objective < OBJECTIVE_COUNT ? objective_names[objective] : "unknown";
}

bool pollyufc_policy_parse_objective(const char *text, struct pollyufc_policy *policy,
                                     struct pollyufc_error *error) {
  for (unsigned i = 0; i < OBJECTIVE_COUNT; i++)
    if (pollyufc_name_is(text, objective_names[i])) {
      policy->objective = (enum pollyufc_objective)i;
      return true;
    }
  return pollyufc_fail(error, "unknown objective '%.60s'; choose from edp, energy, performance",
                       text);
}

bool pollyufc_policy_parse_max_slowdown(const char *text, struct pollyufc_policy *policy,
                                        struct pollyufc_error *error) {
  double percent;
  const char *rest = pollyufc_text_scan_decimal(text, &percent);
  if (!rest || (*rest && strcmp(rest, "%") != 0) || percent < 0)
    return pollyufc_fail(
        error, "the slowdown limit is '%.60s', but must be a percentage of 0 or more, such as 2.5",
        text);
  policy->max_slowdown_percent = percent;
  return true;
}

static double objective_cost(enum pollyufc_objective objective, double seconds, double joules) {
  switch (objective) {
  case POLLYUFC_OBJECTIVE_EDP:
    return joules * seconds;
  case POLLYUFC_OBJECTIVE_ENERGY:
    return joules;
  default:
    return seconds;
  }
}

bool pollyufc_change_pays(const struct pollyufc_machine *machine, double seconds) {
  return seconds >= POLLYUFC_HOLD_MS * 1e-3 + 2 * machine->change_seconds;
}

/* Of two equal costs, the one with less energy is better. */
bool pollyufc_policy_prefers(const struct pollyufc_policy *policy, double uncapped_seconds,
                             const struct pollyufc_prediction *candidate,
                             const struct pollyufc_prediction *best) {
  if (candidate->seconds > uncapped_seconds * (1 + policy->max_slowdown_percent / 100 + rounding))
    return false;
  double cost = objective_cost(policy->objective, candidate->seconds, candidate->joules);
  double best_cost = objective_cost(policy->objective, best->seconds, best->joules);
  return cost < best_cost * (1 - rounding) ||
         (cost <= best_cost * (1 + rounding) && candidate->joules < best->joules * (1 - rounding));
}

uint32_t pollyufc_choose_cap_khz(const struct pollyufc_machine *machine,
                                 const struct pollyufc_policy *policy,
                                 const struct pollyufc_work *works, unsigned count) {
  if (machine->uncalibrated)
    return machine->uncore_max_khz;
  struct pollyufc_prediction best =
      pollyufc_predict(machine, works, count, machine->uncore_max_khz);
  double uncapped_seconds = best.seconds;
  for (uint32_t khz = machine->uncore_min_khz; khz < machine->uncore_max_khz;
       khz += machine->uncore_step_khz) {
    struct pollyufc_prediction candidate = pollyufc_predict(machine, works, count, khz);
    if (pollyufc_policy_prefers(policy, uncapped_seconds, &candidate, &best))
      best = candidate;
  }
  return best.uncore_khz;
}
