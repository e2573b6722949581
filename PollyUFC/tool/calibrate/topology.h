/* The cores that this process may run on and their caches, from hwloc. */
#ifndef POLLYUFC_TOOL_CALIBRATE_TOPOLOGY_H
#define POLLYUFC_TOOL_CALIBRATE_TOPOLOGY_H

#include "model/traffic/hierarchy.h"

#include <hwloc.h>

/* The caller ends a loaded topology with hwloc_topology_destroy. */
bool pollyufc_topology_load(hwloc_topology_t *topology, struct pollyufc_error *error);

unsigned pollyufc_topology_core_count(hwloc_topology_t topology);

/* Keeps the calling thread on one core. */
void pollyufc_topology_bind(hwloc_topology_t topology, unsigned core);

/* The data caches above the first core. `fallback` lends what the system does not tell. */
bool pollyufc_topology_read_caches(hwloc_topology_t topology,
                                   const struct pollyufc_hierarchy *fallback,
                                   struct pollyufc_hierarchy *hierarchy,
                                   struct pollyufc_error *error);

#endif
