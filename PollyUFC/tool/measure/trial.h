/* One measured run of a program. */
#ifndef POLLYUFC_TOOL_MEASURE_TRIAL_H
#define POLLYUFC_TOOL_MEASURE_TRIAL_H

#include "measure/counters.h"
#include "tool/measure/job_cap.h"
#include "tool/measure/meter.h"
#include "tool/support/process.h"

#include <jansson.h>

struct pollyufc_trial_request {
  const char *const *argv;
  const char *const *environment; /* This and the next two are as in pollyufc_command. */
  enum pollyufc_output output;
  const char *input;
  bool traces;      /* Simulated figures come from the trace, so they need this. */
  unsigned counts;  /* The set of hardware counts to take. */
  uint32_t cap_khz; /* One cap for the whole run, or 0. */
};

struct pollyufc_trial {
  struct pollyufc_outcome outcome;
  bool is_simulated; /* The two figures below are the simulated device's. */
  double seconds;
  double joules;     /* NAN where unavailable. */
  double uncore_khz; /* The mean of a sample each second, or at the end of a shorter run; or NAN. */
  struct pollyufc_energy_reading energy;
  const char *energy_source; /* Of `energy`: "rapl", "governor" or NULL. */
  struct pollyufc_error energy_lack;
  struct pollyufc_counts counts;
  struct pollyufc_error count_lacks[POLLYUFC_COUNT_KINDS]; /* Empty for what was counted. */
  struct pollyufc_job_cap cap;                             /* Zeroed if none was asked for. */
  json_t *events;                                          /* Of all its processes' traces. */
  json_t *missing; /* The processes that `events` leaves out, wholly or in part (untraced.h). */
};

/* Fails only if the program could not be started. Clear the trial afterwards, or declare it as
 * `g_auto(pollyufc_trial) trial = {0}`. */
bool pollyufc_trial_run(const struct pollyufc_trial_request *request, struct pollyufc_trial *trial,
                        struct pollyufc_error *error);
void pollyufc_trial_clear(struct pollyufc_trial *trial);

typedef struct pollyufc_trial pollyufc_trial;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(pollyufc_trial, pollyufc_trial_clear)

#endif
