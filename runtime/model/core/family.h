/* Families of CPUs: those that share one of LLVM's scheduling models. */
#ifndef POLLYUFC_MODEL_CORE_FAMILY_H
#define POLLYUFC_MODEL_CORE_FAMILY_H

#include "model/core/cost.h"

enum { POLLYUFC_CORE_FAMILIES = 14, POLLYUFC_FAMILY_MAX_CPUS = 12 };

/* The CPUs on which libm was timed. */
enum pollyufc_libm_column { POLLYUFC_LIBM_ZEN3, POLLYUFC_LIBM_ZEN5, POLLYUFC_LIBM_COLUMNS };

struct pollyufc_core_family {
  struct pollyufc_core_cpu cpu;
  double figures[POLLYUFC_CORE_FIGURES];
  enum pollyufc_libm_column libm;
  const char *names[POLLYUFC_FAMILY_MAX_CPUS];
};

/* The number of the family of a CPU, by LLVM's name for it, or -1. */
int pollyufc_core_family_find(const char *cpu);

/* LLVM's name for the first CPU of a family. */
const char *pollyufc_core_family_name(unsigned family);

/* The family of a CPU, or Skylake's for one that has none. */
const struct pollyufc_core_family *pollyufc_core_family_nearest(const char *cpu);

/* The profile's limits, with the family's figure for each that it does not give. */
struct pollyufc_core_limits pollyufc_core_limits_complete(const char *cpu,
                                                          struct pollyufc_core_limits limits);

/* A speed that was found under the family's scheduling model, on a core with the profile's figures.
 * Which port binds is not known, so it takes the mean of loads, stores and arithmetic. */
struct pollyufc_core_speed pollyufc_core_speed_scale(const char *cpu,
                                                     struct pollyufc_core_limits limits,
                                                     struct pollyufc_core_speed speed);

#endif
