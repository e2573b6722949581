/* The curves that a fit may change, as a vector of unknowns.
 *
 * Each unknown is the logarithm of a factor on one step of a curve. So all zeros give the profile
 * that the fit starts from, and any values give physical curves: bandwidth and power that do not
 * fall as the frequency rises. */
#ifndef POLLYUFC_TOOL_CALIBRATE_SHAPES_H
#define POLLYUFC_TOOL_CALIBRATE_SHAPES_H

#include "tool/formats/sweep.h"

enum pollyufc_shape {
  POLLYUFC_SHAPE_CORE_BANDWIDTH,
  POLLYUFC_SHAPE_SOCKET_BANDWIDTH,
  POLLYUFC_SHAPE_IDLE_POWER,
  POLLYUFC_SHAPE_BUSY_POWER,
  POLLYUFC_SHAPE_COUNT,
};

struct pollyufc_shapes {
  struct pollyufc_machine start;
  bool is_free[POLLYUFC_SHAPE_COUNT];
  unsigned knot_count;
  uint32_t knots_khz[POLLYUFC_MAX_CURVE_POINTS];
};

/* Widens the uncore's range to hold the sweeps, and puts knots at their frequencies. */
void pollyufc_shapes_init(struct pollyufc_shapes *shapes, const struct pollyufc_machine *machine,
                          const GPtrArray *sweeps);

unsigned pollyufc_shapes_unknown_count(const struct pollyufc_shapes *shapes);

/* Sets the free curves of `machine`, which began as a copy of the start. */
void pollyufc_shapes_apply(const struct pollyufc_shapes *shapes, const double *unknowns,
                           struct pollyufc_machine *machine);

/* One small residual for each unknown. They hold a curve to its old shape where the sweeps say
 * nothing, and keep noise from making it rough. */
void pollyufc_shapes_restrain(const struct pollyufc_shapes *shapes, const double *unknowns,
                              double *residuals);

void pollyufc_shapes_mark(const struct pollyufc_shapes *shapes, const char *source,
                          struct pollyufc_machine *machine);

#endif
