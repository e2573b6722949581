#include "tool/calibrate/shapes.h"

#include "tool/calibrate/calibration.h"

#include <math.h>

enum { MAX_SWEPT_KNOTS = 13 };

/* After the unknowns of the curves come those of the power as a whole. */
enum { ALL_POWER, CONSTANT_POWER, SCALE_COUNT };

/* A step of a curve is at least this share of its value for each GHz, so that it can grow. */
static const double least_slope = 0.02;

/* An unknown of one costs as much as a point that is off by these shares. */
static const double shape_weight = 0.004, scale_weight = 0.001;

static int khz_compare(const void *left, const void *right) {
  return (int)*(const uint32_t *)left - (int)*(const uint32_t *)right;
}

/* All frequencies of the sweeps, each once, in rising order. */
static GArray *frequencies_collect(const GPtrArray *sweeps) {
  GArray *all = g_array_new(false, false, sizeof(uint32_t));
  for (unsigned i = 0; i < sweeps->len; i++) {
    const struct pollyufc_sweep *sweep = sweeps->pdata[i];
    for (unsigned point = 0; point < sweep->count; point++)
      g_array_append_val(all, sweep->points[point].uncore_khz);
  }
  g_array_sort(all, khz_compare);
  for (unsigned i = all->len - 1; i > 0; i--)
    if (g_array_index(all, uint32_t, i) == g_array_index(all, uint32_t, i - 1))
      g_array_remove_index(all, i);
  return all;
}

static void knot_add(struct pollyufc_shapes *shapes, uint32_t khz) {
  if (shapes->knot_count == 0 || khz > shapes->knots_khz[shapes->knot_count - 1])
    shapes->knots_khz[shapes->knot_count++] = khz;
}

void pollyufc_shapes_init(struct pollyufc_shapes *shapes, const struct pollyufc_machine *machine,
                          const GPtrArray *sweeps) {
  g_autoptr(GArray) all = frequencies_collect(sweeps);
  uint32_t min_khz = MIN(machine->uncore_min_khz, g_array_index(all, uint32_t, 0));
  uint32_t max_khz = MAX(machine->uncore_max_khz, g_array_index(all, uint32_t, all->len - 1));
  *shapes = (struct pollyufc_shapes){.start = *machine};
  struct pollyufc_machine *start = &shapes->start;
  if (min_khz != start->uncore_min_khz)
    pollyufc_machine_mark(start, &start->uncore_min_khz, POLLYUFC_BASIS_DERIVED, "from a sweep");
  if (max_khz != start->uncore_max_khz)
    pollyufc_machine_mark(start, &start->uncore_max_khz, POLLYUFC_BASIS_DERIVED, "from a sweep");
  pollyufc_calibration_set_range(start, min_khz, max_khz);
  unsigned gaps = MIN(all->len, MAX_SWEPT_KNOTS) - 1;
  knot_add(shapes, min_khz);
  for (unsigned i = 0; i <= gaps; i++)
    knot_add(shapes, g_array_index(all, uint32_t, (all->len - 1) * i / gaps));
  knot_add(shapes, max_khz);
}

unsigned pollyufc_shapes_unknown_count(const struct pollyufc_shapes *shapes) {
  return POLLYUFC_SHAPE_COUNT * shapes->knot_count + SCALE_COUNT;
}

static double factor_of(double unknown) { return exp(CLAMP(unknown, -20, 20)); }

/* The step between knot i and the next, for a curve of the given size. */
static double step_fit(const struct pollyufc_shapes *shapes, unsigned i, double old_step,
                       double size, double unknown) {
  double ghz = (shapes->knots_khz[i + 1] - shapes->knots_khz[i]) * 1e-6;
  return fmax(old_step, least_slope * ghz * size) * factor_of(unknown);
}

/* A sweep tells how a bandwidth falls, but not how high it is at the top. That stays. */
static void bandwidth_apply(const struct pollyufc_shapes *shapes, const struct pollyufc_curve *old,
                            const double *unknowns, struct pollyufc_curve *curve) {
  double top = pollyufc_curve_seconds_per_byte(old, shapes->start.uncore_max_khz), delay = top;
  curve->count = shapes->knot_count;
  for (unsigned i = curve->count; i-- > 0;) {
    curve->khz[i] = shapes->knots_khz[i];
    if (i + 1 < curve->count)
      delay += step_fit(shapes, i,
                        pollyufc_curve_seconds_per_byte(old, curve->khz[i]) -
                            pollyufc_curve_seconds_per_byte(old, curve->khz[i + 1]),
                        top, unknowns[i]);
    curve->values[i] = fmax(1 / delay, 1e6);
  }
}

static void power_apply(const struct pollyufc_shapes *shapes, const struct pollyufc_curve *old,
                        const double *unknowns, double scale, struct pollyufc_curve *curve) {
  double size = fmax(pollyufc_curve_watts(old, shapes->start.uncore_max_khz), 1);
  double watts = pollyufc_curve_watts(old, shapes->knots_khz[0]) * factor_of(unknowns[0]);
  curve->count = shapes->knot_count;
  for (unsigned i = 0; i < curve->count; i++) {
    curve->khz[i] = shapes->knots_khz[i];
    if (i > 0)
      watts += step_fit(shapes, i - 1,
                        pollyufc_curve_watts(old, curve->khz[i]) -
                            pollyufc_curve_watts(old, curve->khz[i - 1]),
                        size, unknowns[i]);
    curve->values[i] = watts * scale;
  }
}

static size_t shape_offset(enum pollyufc_shape shape) {
  static const size_t offsets[] = {
      offsetof(struct pollyufc_machine, speeds[POLLYUFC_DRAM].core_bytes_per_second),
      offsetof(struct pollyufc_machine, speeds[POLLYUFC_DRAM].socket_bytes_per_second),
      offsetof(struct pollyufc_machine, power.uncore_idle_watts),
      offsetof(struct pollyufc_machine, power.uncore_busy_watts),
  };
  return offsets[shape];
}

void pollyufc_shapes_apply(const struct pollyufc_shapes *shapes, const double *unknowns,
                           struct pollyufc_machine *machine) {
  const double *scales = unknowns + POLLYUFC_SHAPE_COUNT * shapes->knot_count;
  const struct pollyufc_power *old_power = &shapes->start.power;
  double scale = factor_of(scales[ALL_POWER]);
  if (shapes->is_free[POLLYUFC_SHAPE_IDLE_POWER]) {
    machine->power = *old_power;
    machine->power.constant_watts *= scale * factor_of(scales[CONSTANT_POWER]);
    machine->power.cores_watts *= scale;
    pollyufc_curve_scale(&machine->power.uncore_busy_watts, scale);
  }
  for (unsigned shape = 0; shape < POLLYUFC_SHAPE_COUNT; shape++, unknowns += shapes->knot_count) {
    const void *old = (const char *)&shapes->start + shape_offset(shape);
    void *curve = (char *)machine + shape_offset(shape);
    if (shapes->is_free[shape] && shape < POLLYUFC_SHAPE_IDLE_POWER)
      bandwidth_apply(shapes, old, unknowns, curve);
    else if (shapes->is_free[shape])
      power_apply(shapes, old, unknowns, scale, curve);
  }
}

void pollyufc_shapes_restrain(const struct pollyufc_shapes *shapes, const double *unknowns,
                              double *residuals) {
  unsigned curves_end = POLLYUFC_SHAPE_COUNT * shapes->knot_count;
  for (unsigned i = 0; i < curves_end; i++) {
    double previous = i % shapes->knot_count ? unknowns[i - 1] : 0;
    residuals[i] = shape_weight * (unknowns[i] - previous / 2);
  }
  residuals[curves_end + ALL_POWER] = scale_weight * unknowns[curves_end + ALL_POWER];
  residuals[curves_end + CONSTANT_POWER] = shape_weight * unknowns[curves_end + CONSTANT_POWER];
}

void pollyufc_shapes_mark(const struct pollyufc_shapes *shapes, const char *source,
                          struct pollyufc_machine *machine) {
  for (unsigned shape = 0; shape < POLLYUFC_SHAPE_COUNT; shape++)
    if (shapes->is_free[shape])
      pollyufc_machine_mark(machine, (char *)machine + shape_offset(shape), POLLYUFC_BASIS_DERIVED,
                            source);
  if (!shapes->is_free[POLLYUFC_SHAPE_IDLE_POWER])
    return;
  struct pollyufc_power *power = &machine->power;
  pollyufc_machine_mark(machine, &power->constant_watts, POLLYUFC_BASIS_DERIVED, source);
  pollyufc_machine_mark(machine, &power->cores_watts, POLLYUFC_BASIS_DERIVED, source);
  if (!shapes->is_free[POLLYUFC_SHAPE_BUSY_POWER])
    pollyufc_machine_mark(machine, &power->uncore_busy_watts, POLLYUFC_BASIS_ASSUMED,
                          "scaled with the fitted power");
}
