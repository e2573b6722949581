/* The frequency that an Intel uncore has chosen within its limits, under POLLYUFC_SYSFS_ROOT. */
#ifndef POLLYUFC_MEASURE_FREQUENCY_H
#define POLLYUFC_MEASURE_FREQUENCY_H

/* That of the fastest compute die, since a die without work idles at its lowest. NAN where the
 * kernel does not tell, and it tells only root. */
double pollyufc_frequency_read_khz(void);

#endif
