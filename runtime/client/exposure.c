#include "client/exposure.h"

#include "client/link.h"
#include "client/state.h"

/* A real cap has stretched the time that was measured, and a simulated one has not. */
static void effect_add_part(struct pollyufc_effect *effect, const struct pollyufc_cost_curve *truth,
                            uint32_t applied_khz, double seconds) {
  unsigned point = pollyufc_cost_curve_point(truth, applied_khz);
  struct pollyufc_effect rates = {truth->seconds[point], truth->joules[point], 1,
                                  truth->joules[truth->count - 1]};
  pollyufc_effect_add(effect, &rates,
                      pollyufc_state_is_simulated() ? seconds : seconds / rates.seconds);
}

static void span_add_part(struct pollyufc_exposure *span, const struct pollyufc_cost_curve *truth,
                          uint32_t applied_khz, double seconds) {
  span->seconds += seconds;
  span->lead_seconds += applied_khz == span->applied_khz ? seconds : -seconds;
  if (span->lead_seconds <= 0) {
    span->lead_seconds = -span->lead_seconds;
    span->applied_khz = applied_khz;
  }
  if (applied_khz) {
    span->capped_seconds += seconds;
    span->capped_seconds_per_khz += seconds / applied_khz;
  }
  if (truth)
    effect_add_part(&span->effect, truth, applied_khz, seconds);
}

void pollyufc_exposure_add(struct pollyufc_exposure *span, const struct pollyufc_cost_curve *truth,
                           int64_t start_ns, int64_t end_ns, double seconds) {
  end_ns = end_ns > start_ns ? end_ns : start_ns + 1;
  double seconds_per_ns = seconds / (double)(end_ns - start_ns);
  struct pollyufc_link_change change;
  for (uint32_t age = 0; end_ns > start_ns; age++) {
    if (!pollyufc_link_past_change(age, &change))
      change = (struct pollyufc_link_change){INT64_MIN, 0};
    if (change.time_ns >= end_ns)
      continue;
    int64_t from_ns = change.time_ns > start_ns ? change.time_ns : start_ns;
    span->change_count += change.time_ns >= start_ns;
    span_add_part(span, truth, change.applied_khz, (double)(end_ns - from_ns) * seconds_per_ns);
    end_ns = from_ns;
  }
}
