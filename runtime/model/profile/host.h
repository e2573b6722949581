/* What the running machine tells of itself. Reading it allocates nothing. */
#ifndef POLLYUFC_MODEL_PROFILE_HOST_H
#define POLLYUFC_MODEL_PROFILE_HOST_H

#include "model/traffic/hierarchy.h"

enum { POLLYUFC_CPUID_BYTES = 32 };

/* What decides a host's profile. */
struct pollyufc_host {
  char cpuid[POLLYUFC_CPUID_BYTES]; /* Vendor, decimal family, hexadecimal model; may be empty. */
  char user_folder[256];            /* Empty for a user without a home. */
  const char *site_folder;
};

struct pollyufc_host pollyufc_host_get(void);

/* Whether a list such as "GenuineIntel-6-55, AuthenticAMD-25-A0..AF" holds a CPU. */
bool pollyufc_cpuids_hold(const char *list, const char *cpuid);

/* The first item of such a list that names no CPU, or NULL. */
const char *pollyufc_cpuids_find_fault(const char *list);

/* What sysfs does not tell is 0. */
struct pollyufc_hardware {
  unsigned sockets;
  unsigned socket_cores;
  struct pollyufc_hierarchy caches; /* Their indexing and inclusion are not known. */
  uint32_t uncore_min_khz;
  uint32_t uncore_max_khz;
};

struct pollyufc_hardware pollyufc_hardware_read(const char *sysfs_root);

#endif
