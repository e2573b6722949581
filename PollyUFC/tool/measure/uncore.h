/* The uncore frequency, set through the governor, which restores it however the command ends. */
#ifndef POLLYUFC_TOOL_MEASURE_UNCORE_H
#define POLLYUFC_TOOL_MEASURE_UNCORE_H

#include "model/profile/machine.h"
#include "protocol/kind.h"

/* A way to set the uncore frequency. */
struct pollyufc_uncore {
  uint32_t min_khz;
  uint32_t max_khz;
  bool (*hold)(struct pollyufc_uncore *uncore, uint32_t khz, uint32_t *applied_khz,
               struct pollyufc_error *error);
  bool is_nominal; /* The frequencies only stand for a fabric's three states, as under HSMP. */
};

/* NULL, with the reason, where the uncore cannot be set. `machine` gives the range of a device that
 * reports none. With `pin` the minimum is raised too, if the governor allows it. */
struct pollyufc_uncore *pollyufc_uncore_open(enum pollyufc_backend_kind kind,
                                             const struct pollyufc_machine *machine, bool pin,
                                             struct pollyufc_error *error);

/* Returns once the limits are back. Accepts NULL. */
void pollyufc_uncore_close(struct pollyufc_uncore *uncore);

#endif
