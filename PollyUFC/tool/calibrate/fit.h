/* Fits a profile's curves to sweeps of whole programs. */
#ifndef POLLYUFC_TOOL_CALIBRATE_FIT_H
#define POLLYUFC_TOOL_CALIBRATE_FIT_H

#include "tool/formats/sweep.h"

/* A program's split of compute and transfer is fitted with the curves. */
struct pollyufc_program_fit {
  struct pollyufc_work work;
  double transfer_share; /* Of compute and transfer together, at the top frequency. */
  double time_error;     /* Relative, at the median point. */
  double energy_error;   /* NAN without energy. */
};

/* Refuses a sweep that has too few points, or that runs against physics on its face. */
bool pollyufc_fit_check_sweep(const struct pollyufc_sweep *sweep, struct pollyufc_error *error);

/* Changes the curves on which the sweeps bear, and fills one result for each sweep. Fails, and
 * changes nothing, where no physical curves come close. */
bool pollyufc_fit(struct pollyufc_machine *machine, const GPtrArray *sweeps,
                  struct pollyufc_program_fit *programs, struct pollyufc_error *error);

/* What the fitted model gives at the frequencies of a sweep. It shares the sweep's name. */
struct pollyufc_sweep pollyufc_fit_replay(const struct pollyufc_machine *machine,
                                          const struct pollyufc_work *work,
                                          const struct pollyufc_sweep *sweep);

#endif
