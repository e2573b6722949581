/* Why a program that this process starts would get no cap, and what mends that. */
#ifndef POLLYUFC_GOVERNOR_DIAGNOSIS_H
#define POLLYUFC_GOVERNOR_DIAGNOSIS_H

#include "protocol/kind.h"

struct pollyufc_finding {
  const char *name; /* Of what was checked: device, limits, governor, room or cpus. */
  bool is_fine;
  struct pollyufc_error detail;
  struct pollyufc_error step; /* Empty if there is nothing to do. */
};

struct pollyufc_diagnosis {
  unsigned count;
  struct pollyufc_finding findings[6];
};

/* Checks the device, the governor and the job, but not the profile. Starts no governor, changes no
 * limit, and may watch the neighbours for a quarter of a second. Returns the first finding that
 * prevents a cap, or NULL. */
const struct pollyufc_finding *pollyufc_diagnose(enum pollyufc_backend_kind kind,
                                                 struct pollyufc_diagnosis *diagnosis);

#endif
