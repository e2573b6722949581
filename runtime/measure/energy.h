/* RAPL energy through powercap, under POLLYUFC_SYSFS_ROOT. */
#ifndef POLLYUFC_MEASURE_ENERGY_H
#define POLLYUFC_MEASURE_ENERGY_H

#include "support/error.h"

struct pollyufc_energy;

/* Of the whole machine, since the meter was opened. NAN where there is no such zone, and once a
 * counter has been reset. */
struct pollyufc_energy_reading {
  double package_joules;
  double dram_joules; /* Not a part of the package figure. */
};

/* NULL, with the reason, where energy cannot be read; errno is then EACCES if only the permission
 * is lacking. The caller closes the result. */
struct pollyufc_energy *pollyufc_energy_open(struct pollyufc_error *error);
void pollyufc_energy_close(struct pollyufc_energy *energy);

/* Call it at least once a minute, or a counter may wrap unseen. NULL reads as NAN. */
struct pollyufc_energy_reading pollyufc_energy_read(struct pollyufc_energy *energy);

/* What was used between two readings. A counter that did not move measures nothing: NAN. */
struct pollyufc_energy_reading pollyufc_energy_between(struct pollyufc_energy_reading before,
                                                       struct pollyufc_energy_reading after);

/* The packages, plus DRAM where it is known. */
double pollyufc_energy_total_joules(struct pollyufc_energy_reading reading);

#endif
