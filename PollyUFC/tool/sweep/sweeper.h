/* Runs a program under each uncore cap, and as its own runtime caps it. */
#ifndef POLLYUFC_TOOL_SWEEP_SWEEPER_H
#define POLLYUFC_TOOL_SWEEP_SWEEPER_H

#include "client/settings.h"
#include "tool/formats/sweep.h"

struct pollyufc_sweep_request {
  const char *const *argv;
  const struct pollyufc_settings *settings;
  unsigned repeats;  /* Of each point on hardware; the simulated device needs none. */
  uint32_t step_khz; /* 0 for the profile's. */
};

struct pollyufc_sweep_result {
  struct pollyufc_sweep sweep; /* Its name is the request's argv[0]. */
  /* With each region under its own cap. Known only where the sweep has a chosen cap. */
  struct pollyufc_sweep_point as_chosen;
  bool is_choice_unmet; /* A cap was chosen, and none came into force. */
};

/* Progress goes to stderr. The limits are back on return, also after an interrupt. */
bool pollyufc_sweep_measure(const struct pollyufc_sweep_request *request,
                            struct pollyufc_sweep_result *result, struct pollyufc_error *error);

#endif
