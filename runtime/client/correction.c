#include "client/correction.h"

#include "client/link.h"
#include "client/state.h"
#include "client/trace.h"
#include "support/clock.h"

#include <math.h>
#include <string.h>

enum {
  /* An interval this long ran mostly under the limit that was in force at its end. */
  SETTLED_NS = 20 * POLLYUFC_MS,
  /* Windows for each probe at first. A probe of one short region takes the cap from a whole mix. */
  LONG_PERIOD = 16,
  MIXED_PERIOD = 32,
};

static struct pollyufc_region_curve *curve_of(const struct pollyufc_timed_execution *execution) {
  return execution->match.estimate->phases[execution->interval.phase].curve;
}

static void guard_give(struct pollyufc_region_curve *curve) {
  atomic_store_explicit(&curve->guard_is_taken, false, memory_order_release);
}

/* Only like work compares, so the guard follows one set of sizes: the largest that still occurs. */
static bool guard_follows(struct pollyufc_region_curve *curve,
                          const struct pollyufc_region_estimate *estimate, int64_t now_ns) {
  if (estimate->key_hash != curve->guarded_hash) {
    if (now_ns < curve->guarded_until_ns && estimate->seconds < 2 * curve->guarded_seconds)
      return false;
    memset(&curve->guard, 0, sizeof curve->guard);
    curve->guarded_hash = estimate->key_hash;
    curve->guarded_seconds = estimate->seconds;
  }
  curve->guarded_until_ns = now_ns + (int64_t)(fmin(2 + 16 * estimate->seconds, 1e6) * 1e9);
  return true;
}

/* The curve whose guard the caller now holds, or NULL if the interval is not guarded. A thread that
 * finds the guard taken goes without it. */
static struct pollyufc_region_curve *guard_take(const struct pollyufc_timed_execution *execution,
                                                int64_t now_ns) {
  if (!pollyufc_state.settings.guard || execution->match.fit != POLLYUFC_FIT_EXACT ||
      execution->region->fixed_cap_khz)
    return NULL;
  struct pollyufc_region_curve *curve = curve_of(execution);
  if ((execution->is_long && curve->cap_khz >= curve->model.max_khz) ||
      atomic_exchange(&curve->guard_is_taken, true))
    return NULL;
  if (guard_follows(curve, execution->match.estimate, now_ns))
    return curve;
  guard_give(curve);
  return NULL;
}

int64_t pollyufc_correction_probe_end_ns(const struct pollyufc_timed_execution *execution,
                                         int64_t now_ns) {
  struct pollyufc_region_curve *curve = guard_take(execution, now_ns);
  if (!curve)
    return 0;
  unsigned bits = curve->guard.window_bits;
  bool is_probe = pollyufc_guard_wants_probe(
      &curve->guard, execution->is_long ? LONG_PERIOD : MIXED_PERIOD, now_ns);
  guard_give(curve);
  return is_probe ? ((now_ns >> bits) + 1) << bits : 0;
}

/* In a mix, a region may lose what its curve says, and what the mix as a whole has to spare. */
static double allowed_percent(const struct pollyufc_thread *thread,
                              const struct pollyufc_timed_execution *execution, uint32_t cap_khz) {
  const struct pollyufc_cost_curve *past = &thread->mix.past.curve;
  double limit_percent = execution->region->policy.max_slowdown_percent;
  if (execution->is_long || !(past->seconds[past->count - 1] > 0))
    return limit_percent;
  double mix_ratio =
      past->seconds[pollyufc_cost_curve_point(past, cap_khz)] / past->seconds[past->count - 1];
  return 100 * (pollyufc_curve_ratio(curve_of(execution), cap_khz) - 1) +
         fmax(limit_percent - 100 * (mix_ratio - 1), limit_percent / 5);
}

/* A time counts for the limit that was really in force, which a neighbour or an operator may have
 * kept above the request. The simulated device stretches the clock. */
void pollyufc_correction_learn(struct pollyufc_thread *thread,
                               const struct pollyufc_timed_execution *execution) {
  const struct pollyufc_interval *interval = &execution->interval;
  int64_t elapsed_ns = interval->end_ns - interval->start_ns;
  uint32_t applied_khz = pollyufc_link_applied_khz();
  if (!interval->request_khz || interval->end_ns >= interval->lease_end_ns ||
      (applied_khz != interval->applied_khz && elapsed_ns < SETTLED_NS))
    return;
  struct pollyufc_region_curve *curve = guard_take(execution, interval->end_ns);
  if (!curve)
    return;
  const struct pollyufc_cost_curve *truth = execution->match.estimate->truths;
  double stretch =
      truth ? truth[interval->phase].seconds[pollyufc_cost_curve_point(truth, applied_khz)] : 1;
  struct pollyufc_guard_limits limits = {allowed_percent(thread, execution, applied_khz),
                                         curve->model.max_khz, curve->model.step_khz};
  struct pollyufc_guard_verdict verdict =
      pollyufc_guard_record(&curve->guard, limits, applied_khz, elapsed_ns * 1e-9 * stretch);
  uint32_t from_khz = curve->cap_khz;
  if (verdict.raised_khz)
    pollyufc_curve_correct(curve, execution->region, verdict.raised_khz,
                           limits.max_slowdown_percent / 100);
  guard_give(curve);
  if (verdict.raised_khz)
    pollyufc_mix_forget(&thread->mix);
  verdict.raised_khz = curve->cap_khz;
  if (verdict.raised_khz > from_khz && verdict.slowdown_percent > 0)
    pollyufc_trace_note_raise(execution, from_khz, verdict);
}
