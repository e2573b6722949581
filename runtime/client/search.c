#include "client/search.h"

#include <math.h>

/* The most at which two references never follow each other, so that each has its trial. */
static const double EAGER_URGE = 0.38;
/* For a model that nothing speaks against. The shorter its work, the more its changes of limit
 * cost. */
static const double LONG_URGE = 1.0 / 8, SHORT_URGE = 1.0 / 24, LONG_SECONDS = 0.1;
static const double UNSURE_URGE = 1.0 / 32, STEADY_URGE = 1.0 / 64;

static const double PATIENT_TURNS = 32;
static const double COMMON_NOISE = 0.03; /* Each as much again adds as much patience. */
/* These halve the urge: to correct a model, and to find a curve where there is none. */
static const double MODEL_NOISE = 0.03, SEARCH_NOISE = 0.1;
static const double HOPELESS_NOISE = 0.25;

/* A trial may lose a quarter of its time. Half of that must be in hand. */
static const double TRIAL_DEPOSIT = 0.125;

void pollyufc_search_follow(struct pollyufc_search *search, const struct pollyufc_belief *belief,
                            enum pollyufc_news news, unsigned cap_point, unsigned trial_point) {
  if (news == POLLYUFC_NEWS_DOUBT || belief->has_risen)
    *search = (struct pollyufc_search){0, belief->lowest_point, cap_point, false};
  if (belief->lowest_point < search->lowest_point) {
    search->lowest_point = belief->lowest_point;
    search->idle_turns = 0;
  }
  if (cap_point < search->lowest_cap_point) {
    search->lowest_cap_point = cap_point;
    search->idle_turns = 0;
  }
  search->is_settled = belief->confidence == POLLYUFC_CONFIDENCE_MEASURED && !belief->is_suspect &&
                       news != POLLYUFC_NEWS_DOUBT && trial_point + 1 >= cap_point;
}

bool pollyufc_search_is_hopeless(const struct pollyufc_evidence *evidence) {
  return evidence->noise > HOPELESS_NOISE;
}

/* A search that gets nowhere dies down, as where another job holds the limit up. */
double pollyufc_search_urge(const struct pollyufc_search *search,
                            const struct pollyufc_belief *belief,
                            const struct pollyufc_evidence *evidence, bool has_model,
                            double unit_seconds) {
  if (!pollyufc_evidence_knows_noise(evidence))
    return 0;
  if (pollyufc_search_is_hopeless(evidence))
    return STEADY_URGE;
  bool is_eager = !has_model || belief->is_suspect;
  double urge =
      is_eager ? EAGER_URGE : fmax(SHORT_URGE, LONG_URGE * fmin(1, unit_seconds / LONG_SECONDS));
  double patience = PATIENT_TURNS * EAGER_URGE / urge * (1 + evidence->noise / COMMON_NOISE);
  urge /= 1 + pow(evidence->noise / (is_eager ? SEARCH_NOISE : MODEL_NOISE), 2);
  if (search->is_settled)
    urge = fmin(urge, EAGER_URGE / 3);
  return fmax(urge / (1 + pow(search->idle_turns / patience, 3)),
              belief->confidence == POLLYUFC_CONFIDENCE_MEASURED || evidence->noise > SEARCH_NOISE
                  ? STEADY_URGE
                  : UNSURE_URGE);
}

unsigned pollyufc_slot_bits(double seconds) { return ilogb(fmin(fmax(seconds * 1e9, 1), 1e18)); }

/* All threads and ranks of a node share the clock, so they leave their caps together. Multiples of
 * the golden ratio spread the references evenly, and follow no period of the work. */
enum pollyufc_turn pollyufc_turn_next(enum pollyufc_turn last, double urge, int64_t slot,
                                      bool has_trial) {
  if (last == POLLYUFC_TURN_REFERENCE)
    return has_trial ? POLLYUFC_TURN_TRIAL : POLLYUFC_TURN_STANDING;
  uint32_t fraction = (uint64_t)slot * UINT64_C(0x9e3779b97f4a7c15) >> 32;
  return fraction < urge * 0x1p32 ? POLLYUFC_TURN_REFERENCE : POLLYUFC_TURN_STANDING;
}

bool pollyufc_trial_is_affordable(const struct pollyufc_policy *policy, double credit_seconds,
                                  double seconds) {
  return policy->objective != POLLYUFC_OBJECTIVE_PERFORMANCE &&
         credit_seconds > TRIAL_DEPOSIT * seconds;
}
