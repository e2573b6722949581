#include "client/mix.h"

#include "model/roofline/hold.h"

#include <math.h>

static const double MEMORY_SECONDS = 1; /* Several time steps of most programs. */
static const double LEAST_SECONDS = 0.016;
static const double RISE_SECONDS = POLLYUFC_PHASE_MS * 1e-3;
static const double FALL_SECONDS = 0.1;
static const double CAPPED_GAP_SECONDS = (POLLYUFC_PHASE_MS + POLLYUFC_HOLD_MS) * 1e-3;

/* A turn is far longer than a change of the limit, and holds several of what its curves time. */
static const double LEAST_TURN_SECONDS = 0.07, TIMINGS_IN_TURN = 5;

/* A steady mix runs up and pays off the limit's share of about this much time in each step. */
static const double CREDIT_SECONDS = 0.25;
/* At this much more debt, a choice allows for as much unknown code as there is known. */
static const double FULL_DEBT_SECONDS = 0.05;

static double mix_limit(const struct pollyufc_mix *mix) {
  return mix->policy.max_slowdown_percent / 100;
}

static void sum_scale(struct pollyufc_mix_sum *sum, double factor) {
  pollyufc_cost_curve_scale(&sum->curve, factor);
  sum->seconds *= factor;
  sum->region_seconds *= factor;
  sum->asking_seconds *= factor;
  sum->curve_seconds *= factor;
}

static void sum_add(struct pollyufc_mix_sum *sum, const struct pollyufc_mix_sum *more) {
  pollyufc_cost_curve_add(&sum->curve, &more->curve, 1);
  sum->seconds += more->seconds;
  sum->region_seconds += more->region_seconds;
  sum->asking_seconds += more->asking_seconds;
  sum->curve_seconds += more->curve_seconds;
}

static void search_fade(struct pollyufc_mix_search *search, double factor) {
  pollyufc_cost_curve_scale(&search->hopeful, factor);
  search->curve_seconds *= factor;
  search->urge_seconds *= factor;
  search->timed_seconds_squared *= factor;
}

void pollyufc_mix_init(struct pollyufc_mix *mix, const struct pollyufc_machine *machine,
                       const struct pollyufc_cost_curve *outside) {
  pollyufc_cost_curve_init(&mix->window.curve, machine);
  pollyufc_cost_curve_init(&mix->past.curve, machine);
  pollyufc_cost_curve_init(&mix->recent.curve, machine);
  pollyufc_cost_curve_init(&mix->search.hopeful, machine);
  pollyufc_cost_curve_init(&mix->scratch, machine);
  mix->outside = outside;
}

void pollyufc_mix_forget(struct pollyufc_mix *mix) {
  sum_scale(&mix->past, 0);
  search_fade(&mix->search, 0);
}

/* Over any span that starts with one of its costly parts and ends with a later one, a periodic mix
 * that keeps the limit loses at most twice the limit. */
static double steady_slowdown(const struct pollyufc_mix *mix) { return 2 * mix_limit(mix) + 0.01; }

bool pollyufc_mix_is_hurt(const struct pollyufc_mix *mix, double time_ratio) {
  return time_ratio - 1 > steady_slowdown(mix);
}

static double overdue_seconds(const struct pollyufc_mix *mix) {
  return fmax(0, mix->debt_seconds - mix_limit(mix) * CREDIT_SECONDS);
}

bool pollyufc_mix_is_in_debt(const struct pollyufc_mix *mix) { return overdue_seconds(mix) > 0; }

/* A trial is paid for in advance, and so leaves no debt. */
void pollyufc_mix_charge(struct pollyufc_mix *mix, double seconds, double time_ratio,
                         enum pollyufc_turn turn) {
  mix->credit_seconds += seconds * ((1 + mix_limit(mix)) / time_ratio - 1);
  if (turn == POLLYUFC_TURN_TRIAL)
    return;
  double most_seconds = mix_limit(mix) * CREDIT_SECONDS + FULL_DEBT_SECONDS;
  mix->debt_seconds =
      fmin(fmax(0, mix->debt_seconds + seconds * (time_ratio - 1 - mix_limit(mix))), most_seconds);
}

/* Debt comes from what runs under another's cap until the limit has risen. A tighter limit would
 * not move the cap of work that loses nothing itself, so unknown code is mixed in instead. */
uint32_t pollyufc_mix_choose(struct pollyufc_mix *mix, const struct pollyufc_policy *policy,
                             uint32_t standing_khz, double lasting_seconds) {
  double seconds = mix->scratch.seconds[mix->scratch.count - 1] * MEMORY_SECONDS /
                   fmax(MEMORY_SECONDS, lasting_seconds);
  pollyufc_cost_curve_add(&mix->scratch, mix->outside,
                          seconds * overdue_seconds(mix) / FULL_DEBT_SECONDS);
  return pollyufc_cost_curve_choose(&mix->scratch, policy, standing_khz);
}

static bool window_has_slack(const struct pollyufc_mix *mix) {
  const struct pollyufc_cost_curve *curve = &mix->window.curve;
  return mix->is_dense &&
         (!mix->cap_khz ||
          pollyufc_cost_curve_choose(curve, &mix->policy, 0) + 2 * curve->step_khz <= mix->cap_khz);
}

static void trend_restart(struct pollyufc_mix *mix, enum pollyufc_trend trend) {
  mix->trend = trend;
  mix->excess_seconds = 0;
  sum_scale(&mix->recent, 0);
}

/* Whether the recent windows are a new phase. The upward test is a cumulative sum (CUSUM), so the
 * new phase may itself be a mix. */
static bool trend_follow(struct pollyufc_mix *mix) {
  const struct pollyufc_cost_curve *curve = &mix->window.curve;
  double excess_seconds = curve->seconds[pollyufc_cost_curve_point(curve, mix->cap_khz)] -
                          curve->seconds[curve->count - 1] * (1 + steady_slowdown(mix));
  bool is_up = mix->window.asking_seconds == mix->window.curve_seconds &&
               mix->excess_seconds + excess_seconds > 0;
  enum pollyufc_trend trend = is_up                   ? POLLYUFC_TREND_UP
                              : window_has_slack(mix) ? POLLYUFC_TREND_DOWN
                                                      : POLLYUFC_TREND_NONE;
  if (trend != mix->trend)
    trend_restart(mix, trend);
  if (trend == POLLYUFC_TREND_NONE)
    return false;
  sum_add(&mix->recent, &mix->window);
  if (!is_up)
    return mix->recent.seconds >= FALL_SECONDS;
  mix->excess_seconds += excess_seconds;
  const struct pollyufc_cost_curve *recent = &mix->recent.curve;
  return excess_seconds > 0 &&
         recent->seconds[pollyufc_cost_curve_point(recent, mix->cap_khz)] >= RISE_SECONDS;
}

/* Regions must fill half of the time to start a cap and a quarter to keep it, so that a thread near
 * the threshold does not swing. */
static uint32_t past_cap_khz(struct pollyufc_mix *mix) {
  const struct pollyufc_mix_sum *past = &mix->past;
  if (past->asking_seconds < past->seconds / (mix->cap_khz ? 4 : 2) ||
      (!mix->cap_khz && past->seconds < LEAST_SECONDS))
    return 0;
  if (!(past->curve_seconds > 0))
    return mix->fixed_khz;
  mix->scratch = past->curve;
  uint32_t khz = pollyufc_mix_choose(mix, &mix->policy, mix->cap_khz, 0);
  return khz > mix->fixed_khz ? khz : mix->fixed_khz;
}

/* 0 for none. Like a cap, a trial needs regions for half of the time. */
static uint32_t search_trial_khz(const struct pollyufc_mix *mix, double turn_seconds) {
  const struct pollyufc_cost_curve *hopeful = &mix->search.hopeful;
  if ((!mix->cap_khz && mix->search.curve_seconds < hopeful->seconds[hopeful->count - 1] / 2) ||
      !pollyufc_trial_is_affordable(&mix->policy, mix->credit_seconds, turn_seconds))
    return 0;
  uint32_t khz = pollyufc_cost_curve_choose(hopeful, &mix->policy, 0);
  khz = khz > mix->fixed_khz ? khz : mix->fixed_khz;
  return khz < (mix->cap_khz ? mix->cap_khz : hopeful->max_khz) ? khz : 0;
}

void pollyufc_mix_turn(struct pollyufc_mix *mix, int64_t now_ns) {
  struct pollyufc_mix_search *search = &mix->search;
  if (now_ns < search->turn_end_ns)
    return;
  double seconds = fmax(search->hopeful.seconds[search->hopeful.count - 1], LEAST_SECONDS);
  unsigned bits = pollyufc_slot_bits(
      fmax(LEAST_TURN_SECONDS, TIMINGS_IN_TURN * search->timed_seconds_squared / seconds));
  search->trial_khz =
      search->turn == POLLYUFC_TURN_REFERENCE ? search_trial_khz(mix, ldexp(1e-9, (int)bits)) : 0;
  search->turn = pollyufc_turn_next(search->turn, search->urge_seconds / seconds, now_ns >> bits,
                                    search->trial_khz);
  search->turn_end_ns = ((now_ns >> bits) + 1) << bits;
}

/* A gap that outlasts the request is a phase of its own: only its start runs under the cap. A cap
 * falls ever less often as the mix ages, so that the parts of one time step do not move it. */
void pollyufc_mix_advance(struct pollyufc_mix *mix, double outside_seconds) {
  struct pollyufc_mix_sum *window = &mix->window;
  window->seconds = window->region_seconds + fmin(outside_seconds, CAPPED_GAP_SECONDS);
  pollyufc_cost_curve_add(&window->curve, mix->outside, window->seconds - window->asking_seconds);
  mix->is_dense = window->region_seconds > outside_seconds;
  double fading = MEMORY_SECONDS / (MEMORY_SECONDS + window->seconds);
  search_fade(&mix->search, fading);
  sum_scale(&mix->past, fading);
  sum_add(&mix->past, window);
  mix->steady_seconds += window->seconds;
  bool is_new = outside_seconds < CAPPED_GAP_SECONDS && trend_follow(mix);
  if (is_new && mix->trend == POLLYUFC_TREND_UP)
    pollyufc_mix_forget(mix);
  if (is_new)
    mix->past = mix->recent;
  uint32_t khz = past_cap_khz(mix);
  bool is_early = khz && khz < mix->cap_khz && mix->steady_seconds < mix->past.seconds / 2;
  if (khz != mix->cap_khz && (is_new || !is_early)) {
    mix->cap_khz = khz;
    mix->steady_seconds = 0;
  }
  if (is_new || outside_seconds >= CAPPED_GAP_SECONDS)
    trend_restart(mix, POLLYUFC_TREND_NONE);
  sum_scale(window, 0);
}
