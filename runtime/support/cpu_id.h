/* Which CPU a sysfs tree is of. */
#ifndef POLLYUFC_SUPPORT_CPU_ID_H
#define POLLYUFC_SUPPORT_CPU_ID_H

#include <stdbool.h>

/* From the modalias of the tree's CPUs. The family is 0 if the tree has none. */
struct pollyufc_cpu_id {
  unsigned vendor, family, model;
  bool is_virtual;
};

enum { POLLYUFC_VENDOR_INTEL = 0, POLLYUFC_VENDOR_AMD = 2 }; /* As Linux numbers them. */

struct pollyufc_cpu_id pollyufc_cpu_id_read(const char *root);

#endif
