#include "client/duty_cycle.h"

#include "client/guest.h"
#include "support/clock.h"

#include <math.h>
#include <sys/resource.h>

enum { WINDOW_NS = 4 * 1000 * 1000, LONGEST_SAMPLED_NS = WINDOW_NS / 8 };

/* They must fill half of a window to start a cap and a quarter to keep it, so that a thread near
 * the threshold does not swing. A thread that never slept is judged by its CPU time, for it lost
 * the rest to other programs; where little is left, the last judgement stands. */
bool pollyufc_duty_cycle_is_dense(struct pollyufc_duty_cycle *duty, int64_t now_ns) {
  if (now_ns - duty->start_ns < WINDOW_NS || !pollyufc_system_calls_are_safe())
    return duty->is_dense;
  struct rusage usage = {0};
  getrusage(RUSAGE_THREAD, &usage);
  int64_t cpu_ns = pollyufc_clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
  bool slept = !duty->start_ns || usage.ru_nvcsw != duty->start_sleeps;
  int64_t elapsed_ns = slept ? now_ns - duty->start_ns : cpu_ns - duty->start_cpu_ns;
  bool is_dense = duty->busy_ns >= elapsed_ns / (duty->is_dense ? 4 : 2);
  *duty = (struct pollyufc_duty_cycle){
      .start_ns = now_ns,
      .start_cpu_ns = cpu_ns,
      .start_sleeps = usage.ru_nvcsw,
      .is_dense = elapsed_ns < WINDOW_NS / 4 ? duty->is_dense : is_dense,
      .previous_cap_khz = duty->cap_khz,
  };
  return duty->is_dense;
}

/* A sample that was preempted must not fill a window by itself. */
void pollyufc_duty_cycle_add(struct pollyufc_duty_cycle *duty, double seconds, uint32_t weight) {
  double ns = seconds * 1e9 * weight;
  duty->busy_ns += (int64_t)(weight > 1 ? fmin(ns, LONGEST_SAMPLED_NS) : ns);
}

uint32_t pollyufc_duty_cycle_share_cap(struct pollyufc_duty_cycle *duty, uint32_t cap_khz) {
  if (cap_khz > duty->cap_khz)
    duty->cap_khz = cap_khz;
  return duty->cap_khz > duty->previous_cap_khz ? duty->cap_khz : duty->previous_cap_khz;
}
