/* Linux's intel_uncore_frequency: a folder for each die or, with TPMI, for each cluster. */
#include "support/sysfs.h"
#include "governor/backend/backend.h"
#include "governor/backend/topology.h"
#include "support/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool folder_locate(const struct pollyufc_backend *backend, const char *name,
                          char path[PATH_MAX]) {
  return pollyufc_path_format(path, "%s/" POLLYUFC_UNCORE_FOLDER "/%s", backend->root, name);
}

static bool name_is_cluster(const char *name) {
  uint32_t number;
  return pollyufc_text_skip(&name, "uncore") && pollyufc_text_scan_number(&name, &number) && !*name;
}

static bool name_parse_die(const char *name, uint32_t *package, uint32_t *die) {
  return pollyufc_text_skip(&name, "package_") && pollyufc_text_scan_number(&name, package) &&
         pollyufc_text_skip(&name, "_die_") && pollyufc_text_scan_number(&name, die) && !*name;
}

static int entry_is_domain(const struct dirent *entry) {
  uint32_t package, die;
  return strlen(entry->d_name) < POLLYUFC_DOMAIN_NAME_BYTES &&
         (name_is_cluster(entry->d_name) || name_parse_die(entry->d_name, &package, &die));
}

static bool cpu_is_granite_rapids_or_sierra_forest(const char *root) {
  char alias[64];
  return pollyufc_sysfs_read(alias, sizeof alias, "%s/devices/system/cpu/modalias", root) &&
         (strstr(alias, "ven0000fam0006mod00AD") || strstr(alias, "ven0000fam0006mod00AF"));
}

/* Older kernels do not name a cluster's agents. In the dumps of Intel's pepc that do, these two
 * CPUs number their I/O dies from 3, however few compute dies they have. */
static bool cluster_is_io(const char *root, const char *folder) {
  enum { FIRST_IO_DOMAIN = 3 };
  char agents[64];
  uint32_t domain;
  if (pollyufc_sysfs_read(agents, sizeof agents, "%s/agent_types", folder))
    return strcmp(agents, "io") == 0;
  return pollyufc_sysfs_read_number(folder, "domain_id", &domain) && domain >= FIRST_IO_DOMAIN &&
         cpu_is_granite_rapids_or_sierra_forest(root);
}

/* A cluster serves cache and memory to its whole package. A die whose number the topology lacks,
 * and a cluster whose package cannot be read, get more CPUs than they have: covering them is then
 * harder, which errs towards no cap. */
static struct pollyufc_cpus folder_cpus(const struct pollyufc_topology *topology,
                                        const char *folder, const char *name) {
  uint32_t package, die = POLLYUFC_ANY_ID;
  if (!name_parse_die(name, &package, &die) &&
      !pollyufc_sysfs_read_number(folder, "package_id", &package))
    package = POLLYUFC_ANY_ID;
  struct pollyufc_cpus cpus = pollyufc_topology_cpus(topology, package, die);
  if (pollyufc_cpus_first(&cpus) >= 0)
    return cpus;
  return pollyufc_topology_cpus(topology, package, POLLYUFC_ANY_ID);
}

static bool folder_add(struct pollyufc_backend *backend, const struct pollyufc_topology *topology,
                       const char *name, struct pollyufc_error *error) {
  char folder[PATH_MAX];
  if (!folder_locate(backend, name, folder) || cluster_is_io(backend->root, folder))
    return true;
  struct pollyufc_domain *domain = pollyufc_backend_add_domain(backend, name, error);
  if (!domain)
    return false;
  snprintf(domain->file, sizeof domain->file, POLLYUFC_UNCORE_FOLDER "/%.31s/max_freq_khz", name);
  domain->is_everywhere = topology->die_count == 0;
  domain->cpus = folder_cpus(topology, folder, name);
  return true;
}

/* Where there are clusters, the package folders are left alone: a write there overwrites the I/O
 * dies too, and sets a hidden bound past which later cluster writes fail. Clusters sort last. */
static bool sysfs_discover(struct pollyufc_backend *backend, struct pollyufc_error *error) {
  struct pollyufc_topology topology;
  if (!pollyufc_topology_read(&topology, backend->root, error))
    return false;
  char parent[PATH_MAX];
  struct dirent **entries;
  int count = folder_locate(backend, "", parent)
                  ? scandir(parent, &entries, entry_is_domain, versionsort)
                  : -1;
  if (count < 0)
    return pollyufc_fail(error, "no uncore control: %.400s: %s", parent, strerror(errno));
  bool has_clusters = count > 0 && name_is_cluster(entries[count - 1]->d_name);
  bool fits = true;
  for (int i = 0; i < count; i++) {
    if (fits && name_is_cluster(entries[i]->d_name) == has_clusters)
      fits = folder_add(backend, &topology, entries[i]->d_name, error);
    free(entries[i]);
  }
  free(entries);
  return fits && (backend->domain_count > 0 ||
                  pollyufc_fail(error, "no uncore control: %.400s has no domain", parent));
}

/* The initial_* files are never read: they are not the state to go back to. */
static bool sysfs_read(const struct pollyufc_backend *backend, unsigned domain,
                       struct pollyufc_limits *limits) {
  char folder[PATH_MAX];
  limits->min_khz = 0;
  return folder_locate(backend, backend->domains[domain].name, folder) &&
         pollyufc_sysfs_read_number(folder, "max_freq_khz", &limits->max_khz) &&
         (pollyufc_sysfs_read_number(folder, "min_freq_khz", &limits->min_khz) || errno == ENOENT);
}

/* The file is cut after the write, and not before, so that in a mock tree neither a reader nor a
 * crash finds it empty. sysfs ignores the cut. */
static bool limit_write(const char *folder, const char *file, uint32_t from_khz, uint32_t to_khz) {
  if (from_khz == to_khz)
    return true;
  char path[PATH_MAX], text[16];
  if (!pollyufc_path_format(path, "%s/%s", folder, file))
    return false;
  int fd = open(path, O_WRONLY | O_NONBLOCK | O_CLOEXEC);
  if (fd < 0)
    return false;
  int length = snprintf(text, sizeof text, "%u\n", to_khz);
  bool is_written = write(fd, text, length) == length;
  if (is_written && lseek(fd, 0, SEEK_END) > length)
    (void)!ftruncate(fd, length);
  return pollyufc_backend_close_file(fd, is_written);
}

/* The kernel does not check that min <= max, so the order of the writes keeps it true. */
static bool sysfs_write(struct pollyufc_backend *backend, unsigned domain,
                        struct pollyufc_limits from, struct pollyufc_limits to) {
  char folder[PATH_MAX];
  if (!folder_locate(backend, backend->domains[domain].name, folder))
    return false;
  if (to.max_khz < from.max_khz)
    return limit_write(folder, "min_freq_khz", from.min_khz, to.min_khz) &&
           limit_write(folder, "max_freq_khz", from.max_khz, to.max_khz);
  return limit_write(folder, "max_freq_khz", from.max_khz, to.max_khz) &&
         limit_write(folder, "min_freq_khz", from.min_khz, to.min_khz);
}

const struct pollyufc_driver pollyufc_sysfs_driver = {
    .discover = sysfs_discover,
    .read = sysfs_read,
    .write = sysfs_write,
    .round_up = pollyufc_backend_round_to_ratio,
};
