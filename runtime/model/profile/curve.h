/* A quantity that may depend on the uncore frequency. */
#ifndef POLLYUFC_MODEL_PROFILE_CURVE_H
#define POLLYUFC_MODEL_PROFILE_CURVE_H

#include <stdint.h>

enum { POLLYUFC_MAX_CURVE_POINTS = 40 };

/* Points by rising frequency. One point is a constant; a curve without points is 0 everywhere. */
struct pollyufc_curve {
  unsigned count;
  uint32_t khz[POLLYUFC_MAX_CURVE_POINTS];
  double values[POLLYUFC_MAX_CURVE_POINTS];
};

/* Power runs straight between points, and level outside them. */
double pollyufc_curve_watts(const struct pollyufc_curve *curve, uint32_t khz);

/* A delay follows a/f + b between points, as a path partly on the uncore clock does. It goes on
 * growing below the first point, so that a cap is never taken to be free there. */
double pollyufc_curve_seconds(const struct pollyufc_curve *curve, uint32_t khz);

/* The same for the inverse of a bandwidth. */
double pollyufc_curve_seconds_per_byte(const struct pollyufc_curve *curve, uint32_t khz);

void pollyufc_curve_scale(struct pollyufc_curve *curve, double factor);

#endif
