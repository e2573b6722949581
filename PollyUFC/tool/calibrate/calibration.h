/* From the samples of a back end to the figures of a profile. */
#ifndef POLLYUFC_TOOL_CALIBRATE_CALIBRATION_H
#define POLLYUFC_TOOL_CALIBRATE_CALIBRATION_H

#include "model/work.h"
#include "protocol/status.h"
#include "tool/calibrate/microbench.h"
#include "tool/measure/uncore.h"

struct pollyufc_calibration {
  struct pollyufc_microbench_backend *backend;
  struct pollyufc_machine *machine; /* Starts as the profile that lends what is not measured. */
  bool is_quick;
  FILE *progress; /* May be NULL. */
  uint32_t uncore_khz;
  unsigned sample_count;
  unsigned noisy_count;
  double issued_instructions, issue_seconds; /* Over the samples of the core's width so far. */
  bool has_power;                            /* Whether energy could be read. */
};

/* Measures all that can be measured without setting the uncore. Curves keep their shapes, and are
 * scaled to the figure at the top. Returns early on an interrupt. */
void pollyufc_calibration_survey(struct pollyufc_calibration *calibration);

/* The survey's part that finds the job's share of the last cache, and the TLB. It needs the levels'
 * speeds. */
void pollyufc_calibration_survey_capacities(struct pollyufc_calibration *calibration);

/* One thread's work for some lines of a walk that goes round and round a working set. */
struct pollyufc_work pollyufc_work_of_walk(const struct pollyufc_machine *machine, double set_bytes,
                                           double lines, bool is_strided);

/* After the survey, measures the curves over the uncore's range. On failure they stay as they were.
 */
bool pollyufc_calibration_sweep(struct pollyufc_calibration *calibration,
                                struct pollyufc_uncore *uncore, struct pollyufc_error *error);

/* Gives a profile another uncore range, and stretches the shapes of its curves over it. */
void pollyufc_calibration_set_range(struct pollyufc_machine *machine, uint32_t min_khz,
                                    uint32_t max_khz);

/* The same for the device's range, which is marked as measured unless it is nominal (uncore.h). */
void pollyufc_calibration_take_range(struct pollyufc_calibration *calibration,
                                     struct pollyufc_limits range, bool is_nominal);

/* Runs a microbenchmark for the calibration's usual time, `weight` times over, and notes any noise.
 */
struct pollyufc_sample pollyufc_calibration_sample(struct pollyufc_calibration *calibration,
                                                   struct pollyufc_microbench microbench,
                                                   double weight);

/* Marks a field of the machine as measured or, on a simulated device, as derived from that. */
void pollyufc_calibration_mark(struct pollyufc_calibration *calibration, const void *field);

__attribute__((format(printf, 2, 3))) void
pollyufc_calibration_tell(const struct pollyufc_calibration *calibration, const char *format, ...);

/* What the uncore adds when all cores stream from DRAM and draw `watts`, given the other parts. */
double pollyufc_calibration_busy_watts(const struct pollyufc_machine *machine, double watts,
                                       uint32_t uncore_khz);

#endif
