/* The machine's energy: from RAPL where this user may read it, else coarsely from the governor. */
#ifndef POLLYUFC_TOOL_MEASURE_METER_H
#define POLLYUFC_TOOL_MEASURE_METER_H

#include "measure/energy.h"

struct pollyufc_energy_meter {
  struct pollyufc_energy *rapl;
  struct pollyufc_control *governor;
  const char *source;         /* "rapl", "governor", or NULL if there is none. */
  struct pollyufc_error lack; /* Why there is none. */
  bool lacks_permission;
};

void pollyufc_meter_open(struct pollyufc_energy_meter *meter);
void pollyufc_meter_close(struct pollyufc_energy_meter *meter);

/* As pollyufc_energy_read. */
struct pollyufc_energy_reading pollyufc_meter_read(struct pollyufc_energy_meter *meter);

#endif
