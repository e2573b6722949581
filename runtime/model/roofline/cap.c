/* The user's policy, and the search for the cap that serves it best. */
#include "model/roofline/cap.h"

#include "model/roofline/hold.h"
#include "support/text.h"

#include <math.h>
#include <string.h>

/* Figures closer than this are taken to be equal. */
static const double rounding = 1e-9;

/* What a cap must save to replace the one that stands, and how much of the limit it may spend. */
static const double least_gain = 0.001, newcomer_share = 0.95;

/* Work of fewer holds than this would spend too much of its time under its neighbours' caps. */
enum { PAYING_HOLDS = 4 };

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
  return seconds >= PAYING_HOLDS * POLLYUFC_HOLD_MS * 1e-3 + 2 * machine->change_seconds;
}

struct point {
  double seconds;
  double joules;
};

/* Of two equal costs, the one with less energy is better. */
static bool point_is_better(enum pollyufc_objective objective, struct point candidate,
                            struct point best) {
  double cost = objective_cost(objective, candidate.seconds, candidate.joules);
  double best_cost = objective_cost(objective, best.seconds, best.joules);
  return cost < best_cost * (1 - rounding) ||
         (cost <= best_cost * (1 + rounding) && candidate.joules < best.joules * (1 - rounding));
}

static bool limit_holds(double percent, double uncapped_seconds, double seconds) {
  return seconds <= uncapped_seconds * (1 + percent / 100 + rounding);
}

bool pollyufc_policy_prefers(const struct pollyufc_policy *policy, double uncapped_seconds,
                             const struct pollyufc_prediction *candidate,
                             const struct pollyufc_prediction *best) {
  return limit_holds(policy->max_slowdown_percent, uncapped_seconds, candidate->seconds) &&
         point_is_better(policy->objective, (struct point){candidate->seconds, candidate->joules},
                         (struct point){best->seconds, best->joules});
}

static uint32_t divide_up(uint32_t a, uint32_t b) { return a / b + (a % b != 0); }

void pollyufc_cost_curve_init(struct pollyufc_cost_curve *curve,
                              const struct pollyufc_machine *machine) {
  memset(curve, 0, sizeof *curve);
  curve->min_khz = machine->uncore_min_khz;
  curve->max_khz = machine->uncore_max_khz;
  uint32_t steps = divide_up(curve->max_khz - curve->min_khz, machine->uncore_step_khz);
  curve->step_khz =
      machine->uncore_step_khz * (steps ? divide_up(steps, POLLYUFC_COST_POINTS - 1) : 1);
  curve->count = divide_up(curve->max_khz - curve->min_khz, curve->step_khz) + 1;
}

uint32_t pollyufc_cost_curve_khz(const struct pollyufc_cost_curve *curve, unsigned point) {
  return point + 1 < curve->count ? curve->min_khz + point * curve->step_khz : curve->max_khz;
}

unsigned pollyufc_cost_curve_point(const struct pollyufc_cost_curve *curve, uint32_t cap_khz) {
  if (!cap_khz || cap_khz >= curve->max_khz)
    return curve->count - 1;
  return cap_khz > curve->min_khz ? divide_up(cap_khz - curve->min_khz, curve->step_khz) : 0;
}

/* The machine's range may be another than the curve's. Work that takes no time gains nothing. */
void pollyufc_cost_curve_predict(struct pollyufc_cost_curve *curve,
                                 const struct pollyufc_machine *machine,
                                 const struct pollyufc_work *works, unsigned count) {
  double top_seconds = 0;
  for (unsigned i = curve->count; i-- > 0;) {
    bool is_top = i + 1 == curve->count;
    double khz = is_top ? machine->uncore_max_khz : pollyufc_cost_curve_khz(curve, i);
    struct pollyufc_prediction point = pollyufc_predict(
        machine, works, count, fmax(machine->uncore_min_khz, fmin(khz, machine->uncore_max_khz)));
    top_seconds = is_top ? point.seconds : top_seconds;
    bool has_time = top_seconds > 0 && isfinite(point.joules);
    curve->seconds[i] = has_time ? point.seconds / top_seconds : 1;
    curve->joules[i] = has_time ? point.joules / top_seconds : 0;
  }
}

void pollyufc_cost_curve_scale(struct pollyufc_cost_curve *curve, double factor) {
  for (unsigned i = 0; i < curve->count; i++) {
    curve->seconds[i] *= factor;
    curve->joules[i] *= factor;
    curve->doubt_seconds[i] *= (float)factor;
  }
}

void pollyufc_cost_curve_add(struct pollyufc_cost_curve *sum,
                             const struct pollyufc_cost_curve *curve, double factor) {
  for (unsigned i = 0; i < sum->count; i++) {
    sum->seconds[i] += factor * curve->seconds[i];
    sum->joules[i] += factor * curve->joules[i];
    sum->doubt_seconds[i] += (float)factor * curve->doubt_seconds[i];
  }
}

uint32_t pollyufc_cost_curve_choose(const struct pollyufc_cost_curve *curve,
                                    const struct pollyufc_policy *policy, uint32_t standing_khz) {
  unsigned top = curve->count - 1, best = top;
  unsigned standing = pollyufc_cost_curve_point(curve, standing_khz);
  struct point least = {curve->seconds[top], curve->joules[top]};
  for (unsigned i = 0; i < top; i++) {
    double share = !standing_khz || i >= standing ? 1 : newcomer_share;
    struct point point = {curve->seconds[i], curve->joules[i] * (1 - least_gain * (i == standing))};
    if (limit_holds(share * policy->max_slowdown_percent, curve->seconds[top],
                    point.seconds + curve->doubt_seconds[i]) &&
        point_is_better(policy->objective, point, least)) {
      least = point;
      best = i;
    }
  }
  return pollyufc_cost_curve_khz(curve, best);
}

uint32_t pollyufc_choose_cap_khz(const struct pollyufc_machine *machine,
                                 const struct pollyufc_policy *policy,
                                 const struct pollyufc_work *works, unsigned count) {
  if (machine->uncalibrated)
    return machine->uncore_max_khz;
  struct pollyufc_cost_curve curve;
  pollyufc_cost_curve_init(&curve, machine);
  pollyufc_cost_curve_predict(&curve, machine, works, count);
  return pollyufc_cost_curve_choose(&curve, policy, 0);
}
