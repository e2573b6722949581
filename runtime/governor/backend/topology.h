/* Which online CPUs lie on which die, from the same sysfs as the limits. */
#ifndef POLLYUFC_GOVERNOR_BACKEND_TOPOLOGY_H
#define POLLYUFC_GOVERNOR_BACKEND_TOPOLOGY_H

#include "protocol/kind.h"
#include "protocol/status.h"
#include "support/cpus.h"

#define POLLYUFC_ANY_ID UINT32_MAX

struct pollyufc_die {
  uint32_t package;
  uint32_t die;
  struct pollyufc_cpus cpus;
};

/* No die at all means that the tree has no topology. The dies are in the order of their CPUs. */
struct pollyufc_topology {
  unsigned die_count;
  struct pollyufc_die dies[POLLYUFC_MAX_DOMAINS];
};

bool pollyufc_topology_read(struct pollyufc_topology *topology, const char *root,
                            struct pollyufc_error *error);

/* The CPUs of a die. Either number may be POLLYUFC_ANY_ID. */
struct pollyufc_cpus pollyufc_topology_cpus(const struct pollyufc_topology *topology,
                                            uint32_t package, uint32_t die);

#endif
