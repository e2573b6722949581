#include "client/window.h"

#include "client/link.h"
#include "client/state.h"
#include "model/roofline/hold.h"
#include "support/clock.h"

#include <math.h>

enum { WINDOW_NS = 4 * POLLYUFC_MS, FIXED_CAP_NS = 100 * POLLYUFC_MS };

/* A sample that was preempted must not fill a window by itself. */
static const double LONGEST_SAMPLED_SECONDS = 0.0005;
static const double LEAST_STALL_SECONDS = 0.0005;
/* How long the limit before a region lasts into it: the governor takes two samples. */
static const double RISE_SECONDS = 0.003;

bool pollyufc_window_takes(const struct pollyufc_thread *thread,
                           const struct pollyufc_region_curve *curve) {
  const struct pollyufc_cost_curve *range = &thread->mix.scratch;
  return curve->model.min_khz == range->min_khz && curve->model.max_khz == range->max_khz &&
         curve->model.step_khz == range->step_khz;
}

struct pollyufc_region_curve *
pollyufc_window_curve(const struct pollyufc_thread *thread,
                      const struct pollyufc_timed_execution *execution) {
  if (execution->region->fixed_cap_khz || execution->match.fit == POLLYUFC_FIT_FAR)
    return NULL;
  struct pollyufc_region_curve *curve =
      execution->match.estimate->phases[execution->interval.phase].curve;
  return pollyufc_window_takes(thread, curve) ? curve : NULL;
}

static int64_t process_cpu_ns(void) {
  return pollyufc_system_calls_are_safe() ? pollyufc_clock_read_ns(CLOCK_PROCESS_CPUTIME_ID) : 0;
}

static void window_open(struct pollyufc_thread *thread, int64_t now_ns, int64_t cpu_ns) {
  struct pollyufc_window *window = &thread->window;
  window->start_ns = now_ns;
  window->start_cpu_ns = cpu_ns;
  window->start_counted_seconds = pollyufc_thread_counted_seconds(thread);
  window->applied_khz = pollyufc_link_applied_khz();
  window->unknown_seconds = window->stolen_seconds = 0;
}

/* The mix keeps the strictest limit of the last second, and takes unknown code to run on as many
 * threads as any region has. */
void pollyufc_window_admit(struct pollyufc_thread *thread,
                           const struct pollyufc_region_info *region,
                           const struct pollyufc_region_curve *curve, bool is_long,
                           int64_t now_ns) {
  struct pollyufc_window *window = &thread->window;
  struct pollyufc_mix *mix = &thread->mix;
  if (!window->start_ns)
    window_open(thread, now_ns, process_cpu_ns());
  if (region->policy.max_slowdown_percent <= mix->policy.max_slowdown_percent ||
      now_ns >= window->policy_end_ns) {
    mix->policy = region->policy;
    window->policy_end_ns = now_ns + POLLYUFC_SECOND;
  }
  if (curve && curve->outside->threads > window->outside_threads) {
    mix->outside = &curve->outside->model;
    window->outside_threads = curve->outside->threads;
  }
  if (!is_long && (region->fixed_cap_khz >= mix->fixed_khz || now_ns >= window->fixed_end_ns)) {
    mix->fixed_khz = region->fixed_cap_khz;
    window->fixed_end_ns = now_ns + FIXED_CAP_NS;
  }
}

/* A trial goes where little is known, so it is taken to cost more than is likely. */
static double curve_cost(const struct pollyufc_region_curve *curve, uint32_t applied_khz,
                         enum pollyufc_turn turn) {
  double ratio = pollyufc_curve_ratio(curve, POLLYUFC_LIKELY, applied_khz);
  return turn == POLLYUFC_TURN_TRIAL
             ? (ratio + pollyufc_curve_ratio(curve, POLLYUFC_SAFE, applied_khz)) / 2
             : ratio;
}

static void interval_charge(struct pollyufc_mix *mix, const struct pollyufc_region_curve *curve,
                            const struct pollyufc_interval *interval, double seconds) {
  double head_seconds = interval->charged_seconds > 0 ? 0 : fmin(seconds, RISE_SECONDS);
  seconds = fmax(0, seconds - interval->charged_seconds);
  pollyufc_mix_charge(mix, head_seconds, curve_cost(curve, interval->applied_khz, interval->turn),
                      interval->turn);
  if (seconds > head_seconds)
    pollyufc_mix_charge(mix, seconds - head_seconds,
                        curve_cost(curve, pollyufc_link_applied_khz(), interval->turn),
                        interval->turn);
}

/* What ran under a lower limit than most of the span costs as its depth does at the lowest. */
void pollyufc_window_charge(struct pollyufc_thread *thread,
                            const struct pollyufc_region_curve *curve,
                            const struct pollyufc_exposure *span, double seconds,
                            enum pollyufc_turn turn) {
  const struct pollyufc_cost_curve *range = &curve->model;
  if (!(seconds > 0 && span->seconds > 0) || range->count < 2)
    return;
  double excess_depth = pollyufc_exposure_depth(span, range->max_khz) -
                        pollyufc_depth(range, pollyufc_cost_curve_point(range, span->applied_khz));
  double slope =
      (pollyufc_curve_ratio(curve, POLLYUFC_LIKELY, range->min_khz) - 1) / pollyufc_depth(range, 0);
  pollyufc_mix_charge(&thread->mix, seconds,
                      curve_cost(curve, span->applied_khz, turn) + slope * fmax(0, excess_depth),
                      turn);
}

static void pending_flush(struct pollyufc_mix *mix, struct pollyufc_pending *pending) {
  const struct pollyufc_region_curve *curve = pending->curve;
  if (!curve)
    return;
  pollyufc_curve_add(&mix->window.curve, curve, POLLYUFC_SAFE, pending->known_seconds);
  pollyufc_curve_add(&mix->search.hopeful, curve, POLLYUFC_HOPEFUL, pending->seconds);
  mix->search.curve_seconds += pending->seconds;
  mix->search.urge_seconds += pending->seconds * curve->urge;
  mix->search.timed_seconds_squared += pending->seconds * curve->timed_seconds;
  *pending = (struct pollyufc_pending){0};
}

static void pending_add(struct pollyufc_thread *thread, const struct pollyufc_region_curve *curve,
                        bool is_known, double seconds) {
  uint32_t hash = (uintptr_t)curve * UINT64_C(0x9e3779b97f4a7c15) >> 48;
  struct pollyufc_pending *pending = &thread->window.pending[hash % POLLYUFC_PENDING_CURVES];
  if (pending->curve != curve)
    pending_flush(&thread->mix, pending);
  pending->curve = curve;
  pending->seconds += seconds;
  pending->known_seconds += is_known ? seconds : 0;
}

/* `curve` is NULL for a region without a known one. */
static void region_add(struct pollyufc_thread *thread, const struct pollyufc_region_info *region,
                       const struct pollyufc_region_curve *curve, double seconds) {
  struct pollyufc_mix_sum *sum = &thread->mix.window;
  sum->region_seconds += seconds;
  sum->asking_seconds += curve || region->fixed_cap_khz ? seconds : 0;
  sum->curve_seconds += curve ? seconds : 0;
  if (curve)
    pending_add(thread, curve, true, seconds);
}

/* The time in this window that the process had no CPU, and that no execution has accounted for. */
static double window_idle_seconds(const struct pollyufc_window *window, int64_t now_ns,
                                  int64_t cpu_ns) {
  return fmax(0, (now_ns - window->start_ns - (cpu_ns - window->start_cpu_ns)) * 1e-9 -
                     window->stolen_seconds);
}

/* An execution that was preempted must not pass for a new phase. One that blocks each time keeps
 * its usual weight. */
static double execution_stolen_seconds(const struct pollyufc_window *window,
                                       const struct pollyufc_timed_execution *execution,
                                       double seconds) {
  double usual_seconds = execution->expected_ns * 1e-9, late_seconds = seconds - usual_seconds;
  if (execution->history->timed_count <= 2 ||
      late_seconds < fmax(LEAST_STALL_SECONDS, usual_seconds / 16) ||
      !pollyufc_system_calls_are_safe())
    return 0;
  return fmin(late_seconds,
              window_idle_seconds(window, execution->interval.end_ns, process_cpu_ns()));
}

/* Waits and inner regions have been counted already, and so has what lies before the window. */
void pollyufc_window_add(struct pollyufc_thread *thread,
                         const struct pollyufc_timed_execution *execution) {
  const struct pollyufc_interval *interval = &execution->interval;
  struct pollyufc_window *window = &thread->window;
  struct pollyufc_mix *mix = &thread->mix;
  double counted_before = fmax(interval->counted_seconds, window->start_counted_seconds);
  int64_t start_ns = interval->start_ns > window->start_ns ? interval->start_ns : window->start_ns;
  double seconds = execution->weight > 1
                       ? fmin(interval->seconds * execution->weight,
                              LONGEST_SAMPLED_SECONDS * (double)pollyufc_state.thrift)
                       : (interval->end_ns - start_ns) * 1e-9;
  seconds = fmax(0, seconds - (pollyufc_thread_counted_seconds(thread) - counted_before));
  window->region_seconds += seconds;
  double stolen_seconds = execution_stolen_seconds(window, execution, seconds);
  window->stolen_seconds += stolen_seconds;
  seconds -= stolen_seconds;
  const struct pollyufc_region_curve *curve = pollyufc_window_curve(thread, execution);
  if (curve)
    interval_charge(mix, curve, interval, seconds);
  if (execution->is_long && pollyufc_change_pays(execution->region->machine, interval->seconds))
    return;
  region_add(thread, execution->region, curve, seconds);
}

void pollyufc_window_add_mark(struct pollyufc_thread *thread, const struct pollyufc_open_mark *mark,
                              double seconds) {
  const struct pollyufc_region_info *region = mark->history->region;
  const struct pollyufc_region_curve *curve = mark->history->mark.curve;
  if (mark->is_alone || region->fixed_cap_khz || curve->is_known) {
    thread->window.region_seconds += seconds;
    if (!mark->is_alone)
      region_add(thread, region, region->fixed_cap_khz ? NULL : curve, seconds);
    return;
  }
  thread->window.unknown_seconds += seconds;
  pending_add(thread, curve, false, seconds);
}

/* A process that has no CPU loses nothing to a cap. More such time than there is between the
 * regions must have fallen in them or in waits. */
static double window_outside_seconds(const struct pollyufc_thread *thread, int64_t now_ns,
                                     int64_t cpu_ns) {
  const struct pollyufc_window *window = &thread->window;
  double seconds = (now_ns - window->start_ns) * 1e-9;
  double counted_seconds = pollyufc_thread_counted_seconds(thread) - window->start_counted_seconds;
  double outside_seconds = fmax(0, seconds - counted_seconds);
  double idle_seconds = window_idle_seconds(window, now_ns, cpu_ns);
  return idle_seconds <= 1.05 * outside_seconds ? fmax(0, outside_seconds - idle_seconds)
                                                : outside_seconds;
}

/* The limit at the window's start lasts for a hold, and a later one only while it is asked for. */
static void outside_charge(struct pollyufc_mix *mix, double seconds, uint32_t start_khz,
                           uint32_t end_khz) {
  const struct pollyufc_cost_curve *outside = mix->outside;
  double head_seconds = fmin(seconds, POLLYUFC_HOLD_MS * 1e-3);
  double middle_seconds = fmin(seconds - head_seconds, POLLYUFC_PHASE_MS * 1e-3);
  enum pollyufc_turn turn = mix->search.turn;
  pollyufc_mix_charge(mix, head_seconds,
                      outside->seconds[pollyufc_cost_curve_point(outside, start_khz)], turn);
  pollyufc_mix_charge(mix, middle_seconds,
                      outside->seconds[pollyufc_cost_curve_point(outside, end_khz)], turn);
  pollyufc_mix_charge(mix, seconds - head_seconds - middle_seconds, 1, turn);
  const struct pollyufc_mix_sum *sum = &mix->window;
  pollyufc_cost_curve_add(&mix->search.hopeful, outside,
                          head_seconds + middle_seconds + sum->region_seconds -
                              sum->asking_seconds);
}

void pollyufc_window_close(struct pollyufc_thread *thread, int64_t now_ns) {
  struct pollyufc_window *window = &thread->window;
  if (!window->start_ns || now_ns - window->start_ns < WINDOW_NS * pollyufc_state.thrift)
    return;
  int64_t cpu_ns = process_cpu_ns();
  uint32_t applied_khz = pollyufc_link_applied_khz();
  double outside_seconds = window_outside_seconds(thread, now_ns, cpu_ns);
  for (unsigned i = 0; i < POLLYUFC_PENDING_CURVES; i++)
    pending_flush(&thread->mix, &window->pending[i]);
  outside_charge(&thread->mix, fmax(0, outside_seconds - window->unknown_seconds),
                 window->applied_khz, applied_khz);
  pollyufc_mix_advance(&thread->mix, outside_seconds);
  /* On a shared CPU, reading its time ends a slice that has run out. That stall is no work. */
  if (window->stolen_seconds + window_idle_seconds(window, now_ns, cpu_ns) > LEAST_STALL_SECONDS)
    window->shared_end_ns = now_ns + POLLYUFC_SECOND;
  window_open(thread, now_ns < window->shared_end_ns ? pollyufc_clock_now_ns() : now_ns, cpu_ns);
}
