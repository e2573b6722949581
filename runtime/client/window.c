#include "client/window.h"

#include "client/link.h"
#include "model/roofline/hold.h"
#include "support/clock.h"

#include <math.h>

enum { WINDOW_NS = 4 * POLLYUFC_MS, FIXED_CAP_NS = 100 * POLLYUFC_MS };

/* A sample that was preempted must not fill a window by itself. */
static const double LONGEST_SAMPLED_SECONDS = 0.0005;
/* How long the limit before a region lasts into it: the governor takes two samples. */
static const double RISE_SECONDS = 0.003;

struct pollyufc_region_curve *
pollyufc_window_curve(const struct pollyufc_thread *thread,
                      const struct pollyufc_timed_execution *execution) {
  if (execution->region->fixed_cap_khz || execution->match.fit == POLLYUFC_FIT_FAR)
    return NULL;
  struct pollyufc_region_curve *curve =
      execution->match.estimate->phases[execution->interval.phase].curve;
  const struct pollyufc_cost_curve *range = &thread->mix.scratch;
  return curve->model.min_khz == range->min_khz && curve->model.max_khz == range->max_khz &&
                 curve->model.step_khz == range->step_khz
             ? curve
             : NULL;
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
}

/* The mix keeps the strictest limit of the last second, and takes unknown code to run on as many
 * threads as any region has. */
void pollyufc_window_admit(struct pollyufc_thread *thread,
                           const struct pollyufc_timed_execution *execution, int64_t now_ns) {
  struct pollyufc_window *window = &thread->window;
  struct pollyufc_mix *mix = &thread->mix;
  const struct pollyufc_region_info *region = execution->region;
  if (!window->start_ns)
    window_open(thread, now_ns, process_cpu_ns());
  if (region->policy.max_slowdown_percent <= mix->policy.max_slowdown_percent ||
      now_ns >= window->policy_end_ns) {
    mix->policy = region->policy;
    window->policy_end_ns = now_ns + POLLYUFC_SECOND;
  }
  const struct pollyufc_region_curve *curve = pollyufc_window_curve(thread, execution);
  if (curve && curve->outside->threads > window->outside_threads) {
    mix->outside = &curve->outside->model;
    window->outside_threads = curve->outside->threads;
  }
  if (!execution->is_long &&
      (region->fixed_cap_khz >= mix->fixed_khz || now_ns >= window->fixed_end_ns)) {
    mix->fixed_khz = region->fixed_cap_khz;
    window->fixed_end_ns = now_ns + FIXED_CAP_NS;
  }
}

static void interval_charge(struct pollyufc_mix *mix, const struct pollyufc_region_curve *curve,
                            const struct pollyufc_interval *interval, double seconds) {
  double head_seconds = fmin(seconds, RISE_SECONDS);
  pollyufc_mix_charge(mix, head_seconds, pollyufc_curve_ratio(curve, interval->applied_khz));
  pollyufc_mix_charge(mix, seconds - head_seconds, pollyufc_curve_ratio(curve, pollyufc_link_applied_khz()));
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
                       ? fmin(interval->seconds * execution->weight, LONGEST_SAMPLED_SECONDS)
                       : (interval->end_ns - start_ns) * 1e-9;
  seconds = fmax(0, seconds - (pollyufc_thread_counted_seconds(thread) - counted_before));
  window->region_seconds += seconds;
  const struct pollyufc_region_curve *curve = pollyufc_window_curve(thread, execution);
  if (curve)
    interval_charge(mix, curve, interval, seconds);
  if (execution->is_long && pollyufc_change_pays(execution->region->machine, interval->seconds))
    return;
  mix->window.region_seconds += seconds;
  mix->window.asking_seconds += curve || execution->region->fixed_cap_khz ? seconds : 0;
  mix->window.curve_seconds += curve ? seconds : 0;
  if (curve)
    pollyufc_curve_add(&mix->window.curve, curve, seconds);
}

/* A process that has no CPU loses nothing to a cap. More such time than there is between the
 * regions must have fallen in them or in waits. */
static double window_outside_seconds(const struct pollyufc_thread *thread, int64_t now_ns,
                                     int64_t cpu_ns) {
  const struct pollyufc_window *window = &thread->window;
  double seconds = (now_ns - window->start_ns) * 1e-9;
  double counted_seconds = pollyufc_thread_counted_seconds(thread) - window->start_counted_seconds;
  double outside_seconds = fmax(0, seconds - counted_seconds);
  double idle_seconds = fmax(0, seconds - (cpu_ns - window->start_cpu_ns) * 1e-9);
  return idle_seconds <= 1.05 * outside_seconds ? fmax(0, outside_seconds - idle_seconds)
                                                : outside_seconds;
}

/* The limit at the window's start lasts for a hold, and a later one only while it is asked for. */
static void outside_charge(struct pollyufc_mix *mix, double seconds, uint32_t start_khz,
                             uint32_t end_khz) {
  const struct pollyufc_cost_curve *outside = mix->outside;
  double head_seconds = fmin(seconds, POLLYUFC_HOLD_MS * 1e-3);
  double middle_seconds = fmin(seconds - head_seconds, POLLYUFC_PHASE_MS * 1e-3);
  pollyufc_mix_charge(mix, head_seconds, outside->seconds[pollyufc_cost_curve_point(outside, start_khz)]);
  pollyufc_mix_charge(mix, middle_seconds, outside->seconds[pollyufc_cost_curve_point(outside, end_khz)]);
  pollyufc_mix_charge(mix, seconds - head_seconds - middle_seconds, 1);
}

void pollyufc_window_close(struct pollyufc_thread *thread, int64_t now_ns) {
  struct pollyufc_window *window = &thread->window;
  if (now_ns - window->start_ns < WINDOW_NS)
    return;
  int64_t cpu_ns = process_cpu_ns();
  uint32_t applied_khz = pollyufc_link_applied_khz();
  double outside_seconds = window_outside_seconds(thread, now_ns, cpu_ns);
  outside_charge(&thread->mix, outside_seconds, window->applied_khz, applied_khz);
  pollyufc_mix_advance(&thread->mix, outside_seconds);
  window_open(thread, now_ns, cpu_ns);
}
