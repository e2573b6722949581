/* The measurements over the uncore's range. */
#include "tool/calibrate/calibration.h"
#include "tool/support/interrupt.h"
#include "tool/support/units.h"

#include <glib.h>
#include <math.h>

enum { QUICK_POINTS = 13, SWEPT_LEVELS = 2 };

/* If nothing slows down by this share over the whole range, the limit does not reach the clock. */
static const double least_effect = 0.15;

/* Raw figures; those of latency are loads a second, so that all rise with the frequency. */
struct readings {
  struct pollyufc_level_speed speeds[SWEPT_LEVELS];
  /* Of one core. All cores would drown the uncore's share, or sit at the package's power limit. */
  struct pollyufc_curve computing_watts;
  struct pollyufc_curve streaming_watts;
};

/* The last cache and DRAM run on the uncore clock. */
static unsigned swept_level(const struct pollyufc_machine *machine, unsigned index) {
  return index == 0 ? machine->hierarchy.level_count - 1 : POLLYUFC_DRAM;
}

static void curve_append(struct pollyufc_curve *curve, uint32_t khz, double value) {
  curve->khz[curve->count] = khz;
  curve->values[curve->count++] = value;
}

static void point_measure(struct pollyufc_calibration *calibration, struct readings *readings) {
  uint32_t khz = calibration->uncore_khz;
  struct pollyufc_sample all = {0};
  for (unsigned i = 0; i < SWEPT_LEVELS; i++) {
    struct pollyufc_level_speed *speed = &readings->speeds[i];
    struct pollyufc_microbench microbench = {.kind = POLLYUFC_MICROBENCH_CHASE,
                                             .level = swept_level(calibration->machine, i)};
    curve_append(&speed->latency_seconds, khz,
                 pollyufc_calibration_sample(calibration, microbench, 1).per_second);
    microbench.kind = POLLYUFC_MICROBENCH_LOAD;
    curve_append(&speed->core_bytes_per_second, khz,
                 pollyufc_calibration_sample(calibration, microbench, 1).per_second);
    microbench.on_all_cores = true;
    all = pollyufc_calibration_sample(calibration, microbench,
                                      microbench.level == POLLYUFC_DRAM ? 3 : 1);
    curve_append(&speed->socket_bytes_per_second, khz, all.per_second);
  }
  curve_append(&readings->streaming_watts, khz, all.watts);
  struct pollyufc_microbench flops = {.kind = POLLYUFC_MICROBENCH_FLOPS};
  if (calibration->has_power)
    curve_append(&readings->computing_watts, khz,
                 pollyufc_calibration_sample(calibration, flops, 3).watts);
  pollyufc_calibration_tell(
      calibration, "uncore at %s: DRAM %s, power %s", pollyufc_frequency(khz).text,
      pollyufc_quantity(all.per_second, "B/s").text, pollyufc_quantity(all.watts, "W").text);
}

static bool readings_take(struct pollyufc_calibration *calibration, struct pollyufc_uncore *uncore,
                          struct readings *readings, struct pollyufc_error *error) {
  uint32_t step_khz = calibration->machine->uncore_step_khz, previous_khz = 0;
  unsigned steps = (uncore->max_khz - uncore->min_khz) / step_khz;
  unsigned gaps =
      MIN(steps, (calibration->is_quick ? QUICK_POINTS : POLLYUFC_MAX_CURVE_POINTS) - 1);
  for (unsigned i = 0; i <= gaps && gaps > 0 && !pollyufc_interrupted(); i++) {
    uint32_t khz = i == gaps ? uncore->max_khz : uncore->min_khz + steps * i / gaps * step_khz;
    if (!uncore->hold(uncore, khz, &calibration->uncore_khz, error))
      return false;
    if (calibration->uncore_khz > previous_khz)
      point_measure(calibration, readings);
    previous_khz = MAX(previous_khz, calibration->uncore_khz);
  }
  return readings->streaming_watts.count >= 2 ||
         pollyufc_fail(error, "the uncore can be set to only one frequency");
}

/* The closest curve that never falls: each run that does is replaced by its mean. */
static void curve_make_rising(struct pollyufc_curve *curve) {
  for (unsigned last = 1; last < curve->count; last++) {
    unsigned first = last;
    double sum = curve->values[last];
    while (first > 0 && curve->values[first - 1] > sum / (last - first + 1))
      sum += curve->values[--first];
    for (unsigned i = first; i <= last; i++)
      curve->values[i] = sum / (last - first + 1);
  }
}

/* Makes all speeds rise, and returns the largest gain from the lowest frequency to the highest. */
static double readings_smooth(struct readings *readings) {
  double effect = 0;
  for (unsigned i = 0; i < SWEPT_LEVELS; i++) {
    struct pollyufc_level_speed *speed = &readings->speeds[i];
    struct pollyufc_curve *curves[] = {&speed->core_bytes_per_second,
                                       &speed->socket_bytes_per_second, &speed->latency_seconds};
    double least = INFINITY;
    for (size_t c = 0; c < G_N_ELEMENTS(curves); c++) {
      curve_make_rising(curves[c]);
      least = fmin(least, curves[c]->values[curves[c]->count - 1] / curves[c]->values[0] - 1);
    }
    effect = fmax(effect, least);
  }
  return effect;
}

static void curve_take(struct pollyufc_calibration *calibration, struct pollyufc_curve *field,
                       const struct pollyufc_curve *curve) {
  *field = *curve;
  pollyufc_calibration_mark(calibration, field);
}

static void speeds_take(struct pollyufc_calibration *calibration, struct readings *readings) {
  for (unsigned i = 0; i < SWEPT_LEVELS; i++) {
    struct pollyufc_level_speed *raw = &readings->speeds[i];
    struct pollyufc_level_speed *speed =
        &calibration->machine->speeds[swept_level(calibration->machine, i)];
    for (unsigned point = 0; point < raw->latency_seconds.count; point++)
      raw->latency_seconds.values[point] = 1 / raw->latency_seconds.values[point];
    curve_take(calibration, &speed->core_bytes_per_second, &raw->core_bytes_per_second);
    curve_take(calibration, &speed->socket_bytes_per_second, &raw->socket_bytes_per_second);
    curve_take(calibration, &speed->latency_seconds, &raw->latency_seconds);
  }
}

static bool curve_is_known(const struct pollyufc_curve *curve) {
  for (unsigned i = 0; i < curve->count; i++)
    if (!(curve->values[i] > 0))
      return false;
  return curve->count > 0;
}

/* No measurement parts the idle uncore at its lowest frequency from the constant, and no choice of
 * cap depends on it, so the constant takes it all. */
static void power_take(struct pollyufc_calibration *calibration, struct readings *readings) {
  struct pollyufc_machine *machine = calibration->machine;
  struct pollyufc_power *power = &machine->power;
  struct pollyufc_curve *idle = &readings->computing_watts, *busy = &readings->streaming_watts;
  curve_make_rising(idle);
  curve_make_rising(busy);
  double lowest = idle->values[0];
  power->constant_watts = fmax(lowest - power->cores_watts / machine->cores, 0);
  for (unsigned i = 0; i < idle->count; i++)
    idle->values[i] -= lowest;
  curve_take(calibration, &power->uncore_idle_watts, idle);
  for (unsigned i = 0; i < busy->count; i++)
    busy->values[i] = pollyufc_calibration_busy_watts(machine, busy->values[i], busy->khz[i]);
  curve_take(calibration, &power->uncore_busy_watts, busy);
}

bool pollyufc_calibration_sweep(struct pollyufc_calibration *calibration,
                                struct pollyufc_uncore *uncore, struct pollyufc_error *error) {
  struct readings readings = {0};
  if (!readings_take(calibration, uncore, &readings, error))
    return false;
  if (readings_smooth(&readings) < least_effect)
    return pollyufc_fail(error,
                         "lowering the uncore's limit slowed neither the last cache nor DRAM");
  speeds_take(calibration, &readings);
  calibration->machine->uncalibrated = false;
  if (curve_is_known(&readings.computing_watts) && curve_is_known(&readings.streaming_watts))
    power_take(calibration, &readings);
  return true;
}
