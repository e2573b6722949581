/* What the survey and the sweep share. */
#include "tool/calibrate/calibration.h"

#include "model/roofline/roofline.h"
#include "tool/support/interrupt.h"

#include <math.h>

/* A sample is noisy above the first share, and a calibration when the second share of them is. */
static const double noise_limit = 0.1, noisy_samples_limit = 0.1;

/* A thread on the same core, as another tenant's, takes half of its width while it runs. It comes
 * and goes, so a short sample follows each microbenchmark. */
static void issue_sample(struct pollyufc_calibration *calibration, double microbench_seconds) {
  struct pollyufc_microbench microbench = {.kind = POLLYUFC_MICROBENCH_ISSUE,
                                           .seconds = microbench_seconds / 10};
  struct pollyufc_microbench_backend *backend = calibration->backend;
  calibration->issued_instructions +=
      backend->run(backend, microbench, calibration->uncore_khz).per_second * microbench.seconds;
  calibration->issue_seconds += microbench.seconds;
}

struct pollyufc_sample pollyufc_calibration_sample(struct pollyufc_calibration *calibration,
                                                   struct pollyufc_microbench microbench,
                                                   double weight) {
  if (pollyufc_interrupted())
    return (struct pollyufc_sample){1, NAN, 0};
  microbench.seconds = weight * (calibration->is_quick ? 0.12 : 0.7);
  struct pollyufc_microbench_backend *backend = calibration->backend;
  struct pollyufc_sample sample = backend->run(backend, microbench, calibration->uncore_khz);
  issue_sample(calibration, microbench.seconds);
  calibration->sample_count++;
  calibration->noisy_count += sample.noise > noise_limit;
  calibration->machine->noisy =
      calibration->noisy_count > noisy_samples_limit * calibration->sample_count;
  return sample;
}

void pollyufc_calibration_mark(struct pollyufc_calibration *calibration, const void *field) {
  if (calibration->backend->is_simulated)
    pollyufc_machine_mark(calibration->machine, field, POLLYUFC_BASIS_DERIVED,
                          "calibrated on a simulated device");
  else
    pollyufc_machine_mark(calibration->machine, field, POLLYUFC_BASIS_MEASURED, "");
}

void pollyufc_calibration_tell(const struct pollyufc_calibration *calibration, const char *format,
                               ...) {
  if (!calibration->progress || pollyufc_interrupted())
    return;
  va_list arguments;
  va_start(arguments, format);
  vfprintf(calibration->progress, format, arguments);
  va_end(arguments);
  fputc('\n', calibration->progress);
}

struct pollyufc_work pollyufc_work_of_walk(const struct pollyufc_machine *machine, double set_bytes,
                                           double lines, bool is_strided) {
  struct pollyufc_hierarchy caches = pollyufc_machine_usable_caches(machine);
  struct pollyufc_work work = {.threads = 1};
  for (unsigned level = 0;
       level < caches.level_count && set_bytes > (double)caches.levels[level].bytes; level++)
    work.caches[level] =
        (struct pollyufc_level_traffic){.misses = lines, .strided_misses = is_strided ? lines : 0};
  return work;
}

double pollyufc_calibration_busy_watts(const struct pollyufc_machine *machine, double watts,
                                       uint32_t uncore_khz) {
  struct pollyufc_machine idle = *machine;
  idle.power.uncore_busy_watts.count = 0;
  struct pollyufc_work stream = pollyufc_work_from_counts(machine, 0, 1, machine->cores);
  return fmax(watts - pollyufc_predict(&idle, &stream, 1, uncore_khz).watts, 0);
}

/* Of points that come to lie on one megahertz, the last is kept. */
static void curve_stretch(struct pollyufc_curve *curve, const struct pollyufc_machine *old,
                          uint32_t min_khz, uint32_t max_khz) {
  if (curve->count < 2)
    return;
  unsigned count = 0;
  for (unsigned i = 0; i < curve->count; i++) {
    double place = ((double)curve->khz[i] - old->uncore_min_khz) /
                   fmax(old->uncore_max_khz - old->uncore_min_khz, 1);
    uint32_t khz =
        (uint32_t)lround((min_khz + fmin(fmax(place, 0), 1) * (max_khz - min_khz)) / 1e3);
    count -= count > 0 && curve->khz[count - 1] == khz * 1000;
    curve->khz[count] = khz * 1000;
    curve->values[count++] = curve->values[i];
  }
  curve->count = count;
}

void pollyufc_calibration_set_range(struct pollyufc_machine *machine, uint32_t min_khz,
                                    uint32_t max_khz) {
  for (unsigned level = 0; level <= POLLYUFC_DRAM; level++) {
    curve_stretch(&machine->speeds[level].core_bytes_per_second, machine, min_khz, max_khz);
    curve_stretch(&machine->speeds[level].socket_bytes_per_second, machine, min_khz, max_khz);
    curve_stretch(&machine->speeds[level].latency_seconds, machine, min_khz, max_khz);
  }
  curve_stretch(&machine->power.uncore_idle_watts, machine, min_khz, max_khz);
  curve_stretch(&machine->power.uncore_busy_watts, machine, min_khz, max_khz);
  machine->uncore_min_khz = min_khz;
  machine->uncore_max_khz = max_khz;
}

void pollyufc_calibration_take_range(struct pollyufc_calibration *calibration,
                                     struct pollyufc_limits range, bool is_nominal) {
  struct pollyufc_machine *machine = calibration->machine;
  pollyufc_calibration_set_range(machine, range.min_khz, range.max_khz);
  if (!is_nominal) {
    pollyufc_calibration_mark(calibration, &machine->uncore_min_khz);
    pollyufc_calibration_mark(calibration, &machine->uncore_max_khz);
    return;
  }
  machine->uncore_step_khz = (range.max_khz - range.min_khz) / 2;
  const void *fields[] = {&machine->uncore_min_khz, &machine->uncore_max_khz,
                          &machine->uncore_step_khz};
  for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
    pollyufc_machine_mark(machine, fields[i], POLLYUFC_BASIS_ASSUMED,
                          "it stands for a P-state of the fabric, whose clock was not read");
}
