#include "governor/backend/topology.h"

#include "support/sysfs.h"
#include "support/text.h"

#include <dirent.h>
#include <stdlib.h>

static struct pollyufc_die *die_find_or_add(struct pollyufc_topology *topology, uint32_t package,
                                            uint32_t die) {
  for (unsigned i = 0; i < topology->die_count; i++)
    if (topology->dies[i].package == package && topology->dies[i].die == die)
      return &topology->dies[i];
  if (topology->die_count == POLLYUFC_MAX_DOMAINS)
    return NULL;
  topology->dies[topology->die_count] = (struct pollyufc_die){.package = package, .die = die};
  return &topology->dies[topology->die_count++];
}

/* Passes over what is no online CPU. Kernels before 5.3 have no die_id. Fails when full. */
static bool topology_add(struct pollyufc_topology *topology, const char *parent, const char *name) {
  const char *rest = name;
  char folder[PATH_MAX];
  uint32_t cpu, package, die;
  if (!pollyufc_text_skip(&rest, "cpu") || !pollyufc_text_scan_number(&rest, &cpu) ||
      !pollyufc_path_format(folder, "%s/%s/topology", parent, name) ||
      !pollyufc_sysfs_read_number(folder, "physical_package_id", &package))
    return true;
  if (!pollyufc_sysfs_read_number(folder, "die_id", &die))
    die = 0;
  struct pollyufc_die *found = die_find_or_add(topology, package, die);
  if (found)
    pollyufc_cpus_add(&found->cpus, cpu);
  return found != NULL;
}

bool pollyufc_topology_read(struct pollyufc_topology *topology, const char *root,
                            struct pollyufc_error *error) {
  topology->die_count = 0;
  char parent[PATH_MAX];
  struct dirent **entries;
  int count = pollyufc_path_format(parent, "%s/devices/system/cpu", root)
                  ? scandir(parent, &entries, NULL, versionsort)
                  : -1;
  if (count < 0)
    return true;
  bool fits = true;
  for (int i = 0; i < count; i++) {
    fits = fits && topology_add(topology, parent, entries[i]->d_name);
    free(entries[i]);
  }
  free(entries);
  return fits || pollyufc_fail(error, "the machine has more than %d dies", POLLYUFC_MAX_DOMAINS);
}

struct pollyufc_cpus pollyufc_topology_cpus(const struct pollyufc_topology *topology,
                                            uint32_t package, uint32_t die) {
  struct pollyufc_cpus cpus = {0};
  for (unsigned i = 0; i < topology->die_count; i++)
    if ((package == POLLYUFC_ANY_ID || package == topology->dies[i].package) &&
        (die == POLLYUFC_ANY_ID || die == topology->dies[i].die))
      pollyufc_cpus_unite(&cpus, &topology->dies[i].cpus);
  return cpus;
}
