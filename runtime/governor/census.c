#include "governor/census.h"

#include "support/sysfs.h"
#include "support/text.h"

#include <dirent.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* Memory is dearer to count than CPUs, and slower to move. */
#define MEMORY_PERIOD_NS (4 * POLLYUFC_LOCATE_PERIOD_NS)

/* A job depends on a NUMA node that has this part of its memory, and more than its launcher and
 * its libraries may have left there. */
enum { REMOTE_PART_DIVISOR = 10, REMOTE_BYTES = 64 << 20 };

struct walk {
  struct pollyufc_census *census;
  const struct pollyufc_backend *backend;
  bool counts_memory;
  struct pollyufc_cpus taken;
};

static uint64_t node_domains(const struct pollyufc_backend *backend, uint32_t node) {
  char list[4 * POLLYUFC_MAX_CPUS];
  struct pollyufc_cpus cpus;
  return pollyufc_sysfs_read(list, sizeof list, "%s/devices/system/node/node%u/cpulist",
                             backend->root, node) &&
                 pollyufc_cpus_parse(list, &cpus)
             ? pollyufc_backend_domains_of(backend, &cpus)
             : 0;
}

static bool node_scan(const char **line, uint32_t *node, uint64_t *amount) {
  return pollyufc_text_skip(line, " N") && pollyufc_text_scan_number(line, node) &&
         pollyufc_text_skip(line, "=") && pollyufc_text_scan_number64(line, amount);
}

/* The domains that a group's anonymous memory lies in. Version 2 has the line `anon N0=BYTES ...`,
 * and version 1 `hierarchical_anon=PAGES N0=PAGES ...`. */
static uint64_t memory_domains(const struct walk *walk, const char *group) {
  bool is_version_1 = walk->census->parent.is_version_1;
  char text[4096];
  if (!pollyufc_sysfs_read(text, sizeof text, "%s/fs/cgroup%s%s/memory.numa_stat",
                           walk->backend->root, is_version_1 ? "/memory" : "", group))
    return 0;
  const char *line = strstr(text, is_version_1 ? "hierarchical_anon=" : "anon ");
  line = line ? strchrnul(line, ' ') : "";
  uint64_t least = REMOTE_BYTES / (is_version_1 ? sysconf(_SC_PAGESIZE) : 1);
  uint64_t total = 0, domains = 0, amount;
  uint32_t node;
  for (const char *rest = line; node_scan(&rest, &node, &amount);)
    total += amount;
  while (node_scan(&line, &node, &amount))
    if (amount >= least && amount >= total / REMOTE_PART_DIVISOR)
      domains |= node_domains(walk->backend, node);
  return domains;
}

static void job_count(struct walk *walk, const char *group) {
  const struct pollyufc_backend *backend = walk->backend;
  struct pollyufc_cpus cpus;
  if (!pollyufc_cpuset_read(backend->root, walk->census->parent.is_version_1, group, &cpus))
    return;
  for (int cpu = pollyufc_cpus_first(&cpus); cpu >= 0; cpu = pollyufc_cpus_next(&cpus, cpu))
    pollyufc_cpus_add(
        pollyufc_cpus_has(&walk->taken, cpu) ? &walk->census->oversubscribed : &walk->taken, cpu);
  uint64_t own = pollyufc_backend_domains_of(backend, &cpus);
  if (walk->counts_memory && (unsigned)__builtin_popcountll(own) < backend->domain_count)
    walk->census->remote_domains |= memory_domains(walk, group) & ~own;
}

typedef void group_visitor(struct walk *walk, const char *group);

static void children_visit(struct walk *walk, const char *parent, group_visitor *visit) {
  char path[PATH_MAX];
  DIR *folder = pollyufc_path_format(path, "%s/fs/cgroup%s%s", walk->backend->root,
                                     walk->census->parent.is_version_1 ? "/cpuset" : "", parent)
                    ? opendir(path)
                    : NULL;
  if (!folder)
    return;
  for (struct dirent *entry; (entry = readdir(folder));)
    if (entry->d_type != DT_REG && entry->d_name[0] != '.' &&
        pollyufc_path_format(path, "%s/%s", parent, entry->d_name))
      visit(walk, path);
  closedir(folder);
}

/* Beside the jobs or their users, Slurm keeps its daemons in `system`. */
static void child_count(struct walk *walk, const char *group) {
  const char *name = strrchr(group, '/');
  if (pollyufc_text_skip(&name, POLLYUFC_USER_GROUP))
    children_visit(walk, group, job_count);
  else if (strcmp(name, "/system") != 0)
    job_count(walk, group);
}

static bool parents_equal(const struct pollyufc_job_parent *a,
                          const struct pollyufc_job_parent *b) {
  return a->is_version_1 == b->is_version_1 && strcmp(a->group, b->group) == 0;
}

void pollyufc_census_take(struct pollyufc_census *census, const struct pollyufc_job_parent *parent,
                          const struct pollyufc_backend *backend, int64_t now_ns) {
  bool is_new = census->taken_ns == 0 || !parents_equal(&census->parent, parent);
  if (!is_new && now_ns / POLLYUFC_LOCATE_PERIOD_NS == census->taken_ns / POLLYUFC_LOCATE_PERIOD_NS)
    return;
  struct walk walk = {.census = census,
                      .backend = backend,
                      .counts_memory = is_new || now_ns / MEMORY_PERIOD_NS !=
                                                     census->taken_ns / MEMORY_PERIOD_NS};
  *census =
      (struct pollyufc_census){.parent = *parent,
                               .taken_ns = now_ns,
                               .remote_domains = walk.counts_memory ? 0 : census->remote_domains};
  children_visit(&walk, parent->group, child_count);
}

bool pollyufc_census_is_exclusive(const struct pollyufc_census *census,
                                  const struct pollyufc_job *job) {
  return job->has_batch_cpuset && parents_equal(&census->parent, &job->parent) &&
         !pollyufc_cpus_meet(&census->oversubscribed, &job->cpus);
}
