/* Linux's intel_uncore_frequency: a folder for each die or, with TPMI, for each cluster. */
#include "support/sysfs.h"
#include "governor/backend/backend.h"
#include "governor/backend/topology.h"
#include "support/cpu_id.h"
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

/* Whether a cluster is known to serve cores, caches or memory, and not I/O. Older kernels name no
 * agents. In the dumps of Intel's pepc that do, Granite Rapids and Sierra Forest number their I/O
 * dies from 3, however few compute dies they have. A mock tree that names no CPU is taken for
 * those. */
static bool cluster_is_compute(const char *root, const char *folder, bool has_agents) {
  enum { FIRST_IO_DOMAIN = 3, GRANITE_RAPIDS = 0xAD, SIERRA_FOREST = 0xAF };
  char agents[64];
  if (has_agents)
    return pollyufc_sysfs_read(agents, sizeof agents, "%s/agent_types", folder) &&
           (strstr(agents, "core") || strstr(agents, "cache") || strstr(agents, "memory"));
  struct pollyufc_cpu_id cpu = pollyufc_cpu_id_read(root);
  uint32_t domain;
  if (!pollyufc_sysfs_read_number(folder, "domain_id", &domain))
    return cpu.family == 0 && errno == ENOENT;
  return domain < FIRST_IO_DOMAIN &&
         (cpu.family == 0 ||
          (cpu.family == 6 && (cpu.model == GRANITE_RAPIDS || cpu.model == SIERRA_FOREST)));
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
                       const char *name, bool has_agents, struct pollyufc_error *error) {
  char folder[PATH_MAX];
  if (!folder_locate(backend, name, folder) ||
      (name_is_cluster(name) && !cluster_is_compute(backend->root, folder, has_agents)))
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
  bool fits = true, has_agents = false;
  char agents[64];
  for (int i = 0; i < count; i++)
    has_agents |=
        pollyufc_sysfs_read(agents, sizeof agents, "%s%s/agent_types", parent, entries[i]->d_name);
  for (int i = 0; i < count; i++) {
    if (fits && name_is_cluster(entries[i]->d_name) == has_clusters)
      fits = folder_add(backend, &topology, entries[i]->d_name, has_agents, error);
    free(entries[i]);
  }
  free(entries);
  return fits &&
         (backend->domain_count > 0 ||
          pollyufc_fail(
              error, "no uncore control: %.300s has no domain that is known to be no I/O die%s",
              parent,
              has_clusters && !has_agents ? "; only a kernel that has agent_types tells" : ""));
}

/* The initial_* files are not the state to go back to. */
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
static bool file_write(const char *folder, const char *file, uint32_t to_khz) {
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

static bool limit_write(const char *folder, const char *file, uint32_t from_khz, uint32_t to_khz) {
  return from_khz == to_khz || file_write(folder, file, to_khz);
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

/* Firmware can lock TPMI, which shows only as EPERM on a write. */
static bool sysfs_test(struct pollyufc_backend *backend, unsigned domain,
                       struct pollyufc_limits current) {
  char folder[PATH_MAX];
  const char *name = backend->domains[domain].name;
  return !name_is_cluster(name) || (folder_locate(backend, name, folder) &&
                                    file_write(folder, "max_freq_khz", current.max_khz));
}

static uint32_t sysfs_initial_khz(const struct pollyufc_backend *backend, unsigned domain) {
  char folder[PATH_MAX];
  uint32_t khz;
  return folder_locate(backend, backend->domains[domain].name, folder) &&
                 pollyufc_sysfs_read_number(folder, "initial_max_freq_khz", &khz)
             ? khz
             : 0;
}

const struct pollyufc_driver pollyufc_sysfs_driver = {
    .discover = sysfs_discover,
    .read = sysfs_read,
    .write = sysfs_write,
    .round_up = pollyufc_backend_round_to_ratio,
    .test = sysfs_test,
    .initial_khz = sysfs_initial_khz,
};
