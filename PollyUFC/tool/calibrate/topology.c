#include "tool/calibrate/topology.h"

#include <errno.h>
#include <string.h>

bool pollyufc_topology_load(hwloc_topology_t *topology, struct pollyufc_error *error) {
  if (hwloc_topology_init(topology) != 0)
    return pollyufc_fail(error, "cannot read the topology: %s", strerror(errno));
  hwloc_topology_set_flags(*topology, HWLOC_TOPOLOGY_FLAG_IS_THISSYSTEM |
                                          HWLOC_TOPOLOGY_FLAG_RESTRICT_TO_CPUBINDING);
  if (hwloc_topology_load(*topology) == 0)
    return true;
  pollyufc_fail(error, "cannot read the topology: %s", strerror(errno));
  hwloc_topology_destroy(*topology);
  return false;
}

static int core_depth(hwloc_topology_t topology) {
  return hwloc_get_type_or_below_depth(topology, HWLOC_OBJ_CORE);
}

unsigned pollyufc_topology_core_count(hwloc_topology_t topology) {
  return hwloc_get_nbobjs_by_depth(topology, core_depth(topology));
}

void pollyufc_topology_bind(hwloc_topology_t topology, unsigned core) {
  hwloc_obj_t object = hwloc_get_obj_by_depth(topology, core_depth(topology), core);
  hwloc_set_cpubind(topology, object->cpuset, HWLOC_CPUBIND_THREAD);
}

/* From L3 on, CPUs hash addresses, and a cache that does not include the level above takes its
 * victims. */
static struct pollyufc_cache cache_describe(hwloc_topology_t topology, hwloc_obj_t object,
                                            unsigned line_bytes, unsigned fallback_ways) {
  const struct hwloc_cache_attr_s *attributes = &object->attr->cache;
  const char *inclusive = hwloc_obj_get_info_by_name(object, "Inclusive");
  bool is_outer = attributes->depth >= 3;
  struct pollyufc_cache cache = {
      .ways = attributes->associativity > 0 ? (unsigned)attributes->associativity : fallback_ways,
      .cores =
          hwloc_get_nbobjs_inside_cpuset_by_depth(topology, object->cpuset, core_depth(topology)),
      .indexing = is_outer ? POLLYUFC_INDEXING_HASHED : POLLYUFC_INDEXING_MODULO,
      .inclusion = is_outer && !(inclusive && strcmp(inclusive, "1") == 0)
                       ? POLLYUFC_INCLUSION_VICTIM
                       : POLLYUFC_INCLUSION_INCLUSIVE,
  };
  cache.bytes = attributes->size - attributes->size % ((uint64_t)cache.ways * line_bytes);
  return cache;
}

bool pollyufc_topology_read_caches(hwloc_topology_t topology,
                                   const struct pollyufc_hierarchy *fallback,
                                   struct pollyufc_hierarchy *hierarchy,
                                   struct pollyufc_error *error) {
  *hierarchy = (struct pollyufc_hierarchy){.line_bytes = fallback->line_bytes};
  for (hwloc_obj_t object = hwloc_get_obj_by_type(topology, HWLOC_OBJ_PU, 0);
       object && hierarchy->level_count < POLLYUFC_MAX_LEVELS; object = object->parent) {
    if (!hwloc_obj_type_is_dcache(object->type) || object->attr->cache.size == 0)
      continue;
    unsigned level = hierarchy->level_count++;
    if (level == 0 && object->attr->cache.linesize)
      hierarchy->line_bytes = object->attr->cache.linesize;
    unsigned like = level < fallback->level_count ? level : fallback->level_count - 1;
    hierarchy->levels[level] =
        cache_describe(topology, object, hierarchy->line_bytes, fallback->levels[like].ways);
  }
  struct pollyufc_error cause;
  return pollyufc_hierarchy_check(hierarchy, &cause) ||
         pollyufc_fail(error, "the system's account of its caches is of no use: %s", cause.message);
}
