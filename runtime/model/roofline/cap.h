/* Time and energy against the cap, and the point that serves a policy best. */
#ifndef POLLYUFC_MODEL_ROOFLINE_CAP_H
#define POLLYUFC_MODEL_ROOFLINE_CAP_H

#include "model/roofline/roofline.h"

enum { POLLYUFC_COST_POINTS = 48 };

/* It has a point for each step of the uncore's range, or for every few where there are too many.
 * The last is the top. Curves of one range add up. */
struct pollyufc_cost_curve {
  uint32_t min_khz;
  uint32_t max_khz;
  uint32_t step_khz;
  unsigned count;
  double seconds[POLLYUFC_COST_POINTS];
  double joules[POLLYUFC_COST_POINTS];
  float doubt_seconds[POLLYUFC_COST_POINTS]; /* The slowdown limit holds with these added. */
};

/* The curve of no work. */
void pollyufc_cost_curve_init(struct pollyufc_cost_curve *curve,
                              const struct pollyufc_machine *machine);

/* Fills a curve with the figures of as much of the works as takes one second without a cap. */
void pollyufc_cost_curve_predict(struct pollyufc_cost_curve *curve,
                                 const struct pollyufc_machine *machine,
                                 const struct pollyufc_work *works, unsigned count);

void pollyufc_cost_curve_scale(struct pollyufc_cost_curve *curve, double factor);
void pollyufc_cost_curve_add(struct pollyufc_cost_curve *sum,
                             const struct pollyufc_cost_curve *curve, double factor);

uint32_t pollyufc_cost_curve_khz(const struct pollyufc_cost_curve *curve, unsigned point);

/* The first point at or above a cap; the top for 0. */
unsigned pollyufc_cost_curve_point(const struct pollyufc_cost_curve *curve, uint32_t cap_khz);

/* The best cap within the slowdown limit, or the top where none helps. Unless `standing_khz` is 0,
 * another cap must be clearly better than that one, and a lower one clearly within the limit. */
uint32_t pollyufc_cost_curve_choose(const struct pollyufc_cost_curve *curve,
                                    const struct pollyufc_policy *policy, uint32_t standing_khz);

#endif
