/* The limits that were in force over a span of time. */
#ifndef POLLYUFC_CLIENT_EXPOSURE_H
#define POLLYUFC_CLIENT_EXPOSURE_H

#include "model/roofline/cap.h"

/* What some time takes under the limits that were in force, and would have taken without them: by
 * the simulated device's true curves, or else by those that chose the caps. */
struct pollyufc_effect {
  double seconds;
  double joules;
  double uncapped_seconds;
  double uncapped_joules;
};

static inline void pollyufc_effect_add(struct pollyufc_effect *total,
                                       const struct pollyufc_effect *effect, double factor) {
  total->seconds += factor * effect->seconds;
  total->joules += factor * effect->joules;
  total->uncapped_seconds += factor * effect->uncapped_seconds;
  total->uncapped_joules += factor * effect->uncapped_joules;
}

/* Zero is empty. */
struct pollyufc_exposure {
  double seconds;
  uint32_t applied_khz; /* For most of it, by a running majority vote; 0 for no cap. */
  double lead_seconds;
  double capped_seconds;
  double capped_seconds_per_khz; /* Each of those over its limit. */
  unsigned change_count;
  struct pollyufc_effect effect;
};

/* Adds `seconds` that lie evenly between two moments. `truth` is the curve of a second of what ran,
 * or NULL for no effect. */
void pollyufc_exposure_add(struct pollyufc_exposure *span, const struct pollyufc_cost_curve *truth,
                           int64_t start_ns, int64_t end_ns, double seconds);

/* The mean of pollyufc_depth over a span that is not empty. */
static inline double pollyufc_exposure_depth(const struct pollyufc_exposure *span,
                                             uint32_t top_khz) {
  return (top_khz * span->capped_seconds_per_khz - span->capped_seconds) / span->seconds;
}

#endif
