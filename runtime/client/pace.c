#include "client/pace.h"

#include "client/guest.h"

#include <math.h>
#include <sys/resource.h>

enum { WINDOW_NS = 4 * 1000 * 1000, LONGEST_SAMPLED_NS = WINDOW_NS / 8 };

/* They must fill half of a window to start a cap and a quarter to keep it, so that a thread near
 * the threshold does not swing. A thread that never slept is judged by its CPU time, for it lost
 * the rest to other programs; where little is left, the last judgement stands. */
bool pollyufc_pace_is_dense(struct pollyufc_pace *pace, int64_t now_ns) {
  if (now_ns - pace->start_ns < WINDOW_NS)
    return pace->is_dense;
  struct rusage usage = {0};
  getrusage(RUSAGE_THREAD, &usage);
  int64_t cpu_ns = pollyufc_clock_ns(CLOCK_THREAD_CPUTIME_ID);
  bool slept = !pace->start_ns || usage.ru_nvcsw != pace->start_sleeps;
  int64_t elapsed_ns = slept ? now_ns - pace->start_ns : cpu_ns - pace->start_cpu_ns;
  bool is_dense = pace->busy_ns >= elapsed_ns / (pace->is_dense ? 4 : 2);
  *pace = (struct pollyufc_pace){
      .start_ns = now_ns,
      .start_cpu_ns = cpu_ns,
      .start_sleeps = usage.ru_nvcsw,
      .is_dense = elapsed_ns < WINDOW_NS / 4 ? pace->is_dense : is_dense,
      .previous_cap_khz = pace->cap_khz,
  };
  return pace->is_dense;
}

/* A sample that was preempted must not fill a window by itself. */
void pollyufc_pace_add(struct pollyufc_pace *pace, double seconds, uint32_t weight) {
  double ns = seconds * 1e9 * weight;
  pace->busy_ns += (int64_t)(weight > 1 ? fmin(ns, LONGEST_SAMPLED_NS) : ns);
}

uint32_t pollyufc_pace_share_cap(struct pollyufc_pace *pace, uint32_t cap_khz) {
  if (cap_khz > pace->cap_khz)
    pace->cap_khz = cap_khz;
  return pace->cap_khz > pace->previous_cap_khz ? pace->cap_khz : pace->previous_cap_khz;
}
