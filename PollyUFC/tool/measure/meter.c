#include "tool/measure/meter.h"

#include "protocol/control.h"

#include <errno.h>
#include <glib.h>
#include <math.h>

void pollyufc_meter_open(struct pollyufc_energy_meter *meter) {
  *meter = (struct pollyufc_energy_meter){0};
  meter->rapl = pollyufc_energy_open(&meter->lack);
  if (meter->rapl) {
    meter->source = "rapl";
    return;
  }
  meter->lacks_permission = errno == EACCES;
  struct pollyufc_error ignored;
  meter->governor = pollyufc_control_open(POLLYUFC_BACKEND_AUTO, &ignored);
  if (!isnan(pollyufc_meter_read(meter).package_joules))
    meter->source = "governor";
  else
    pollyufc_meter_close(meter);
}

void pollyufc_meter_close(struct pollyufc_energy_meter *meter) {
  g_clear_pointer(&meter->rapl, pollyufc_energy_close);
  g_clear_pointer(&meter->governor, pollyufc_control_close);
}

struct pollyufc_energy_reading pollyufc_meter_read(struct pollyufc_energy_meter *meter) {
  struct pollyufc_coarse_energy coarse;
  struct pollyufc_error ignored;
  if (meter->governor && pollyufc_control_energy(meter->governor, &coarse, &ignored))
    return (struct pollyufc_energy_reading){coarse.package_joules, coarse.dram_joules};
  return pollyufc_energy_read(meter->rapl);
}
