/* One cap for a whole run, held through the governor, and a record of how it fared. */
#ifndef POLLYUFC_TOOL_MEASURE_JOB_CAP_H
#define POLLYUFC_TOOL_MEASURE_JOB_CAP_H

#include "protocol/control.h"

struct pollyufc_job_cap {
  uint32_t asked_khz;
  uint32_t applied_khz; /* The last that was in force, or 0 if none ever was. */
  bool is_below_top;
  double in_force_seconds;
  struct pollyufc_error reason; /* Why the limit was another at some time; or empty. */

  struct pollyufc_control *control;
  int64_t seen_ns;
  bool is_in_force;
};

/* Reads "1.8GHz", "1800 MHz" or "1800000kHz". Without a unit, the size tells which is meant. */
bool pollyufc_frequency_parse(const char *text, uint32_t *khz, struct pollyufc_error *error);

/* Returns once the cap is in force or has been refused. A refused one goes on being asked for. */
void pollyufc_job_cap_start(struct pollyufc_job_cap *cap, uint32_t khz);

/* Looks at the limits, if that is due. This and the next do nothing with a zeroed `cap`. */
void pollyufc_job_cap_watch(struct pollyufc_job_cap *cap);
void pollyufc_job_cap_stop(struct pollyufc_job_cap *cap);

#endif
