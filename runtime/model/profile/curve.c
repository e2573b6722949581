#include "model/profile/curve.h"

#include <math.h>

/* The first point of the segment that holds a frequency, or of the nearest segment. */
static unsigned segment_find(const struct pollyufc_curve *curve, uint32_t khz) {
  unsigned first = 0;
  while (first + 2 < curve->count && curve->khz[first + 1] <= khz)
    first++;
  return first;
}

double pollyufc_curve_watts(const struct pollyufc_curve *curve, uint32_t khz) {
  if (curve->count < 2)
    return curve->count ? curve->values[0] : 0;
  unsigned i = segment_find(curve, khz);
  double share = ((double)khz - curve->khz[i]) / (curve->khz[i + 1] - curve->khz[i]);
  return curve->values[i] + (curve->values[i + 1] - curve->values[i]) * fmin(fmax(share, 0), 1);
}

/* Interpolates in the clock's period between the delays at the two ends of a segment. */
static double delay_interpolate(const uint32_t ends_khz[2], double low, double high, uint32_t khz) {
  double share = (1.0 / ends_khz[0] - 1.0 / khz) / (1.0 / ends_khz[0] - 1.0 / ends_khz[1]);
  double delay = low + (high - low) * fmin(share, 1);
  return share < 0 ? fmax(delay, low) : delay;
}

double pollyufc_curve_seconds(const struct pollyufc_curve *curve, uint32_t khz) {
  if (curve->count < 2)
    return curve->count ? curve->values[0] : 0;
  unsigned i = segment_find(curve, khz);
  return delay_interpolate(&curve->khz[i], curve->values[i], curve->values[i + 1], khz);
}

double pollyufc_curve_seconds_per_byte(const struct pollyufc_curve *curve, uint32_t khz) {
  if (curve->count < 2)
    return curve->count ? 1 / curve->values[0] : 0;
  unsigned i = segment_find(curve, khz);
  return delay_interpolate(&curve->khz[i], 1 / curve->values[i], 1 / curve->values[i + 1], khz);
}

void pollyufc_curve_scale(struct pollyufc_curve *curve, double factor) {
  for (unsigned i = 0; i < curve->count; i++)
    curve->values[i] *= factor;
}
