#include "governor/job.h"

#include "governor/procfs.h"
#include "protocol/confinement.h"
#include "support/sysfs.h"
#include "support/text.h"

#include <string.h>

/* The hierarchy of control groups that has the cpusets, and a process's group in it. */
struct cpuset_tree {
  const char *root;
  bool is_version_1;
  char group[PATH_MAX];
};

static bool list_read(const char *root, bool is_version_1, const char *group, const char *file,
                      struct pollyufc_cpus *cpus) {
  char list[4 * POLLYUFC_MAX_CPUS];
  return pollyufc_sysfs_read(list, sizeof list, "%s/fs/cgroup%s%s/cpuset.%s", root,
                             is_version_1 ? "/cpuset" : "", group, file) &&
         pollyufc_cpus_parse(list, cpus);
}

/* Under version 2, cpuset.cpus is empty or absent in a group that inherits. */
bool pollyufc_cpuset_read(const char *root, bool is_version_1, const char *group,
                          struct pollyufc_cpus *cpus) {
  return strlen(group) > 1 && list_read(root, is_version_1, group, "cpus", cpus) &&
         list_read(root, is_version_1, group, is_version_1 ? "effective_cpus" : "cpus.effective",
                   cpus);
}

static void group_climb(char *group) { *strrchr(group, '/') = '\0'; }

/* Version 1 admits no process to an empty cpuset, so there a group inherits by a copy. */
static bool own_cpuset_read(struct cpuset_tree *tree, struct pollyufc_cpus *cpus) {
  struct pollyufc_cpus parents;
  if (!pollyufc_cpuset_read(tree->root, tree->is_version_1, tree->group, cpus))
    return false;
  group_climb(tree->group);
  return !tree->is_version_1 ||
         (list_read(tree->root, true, tree->group, "effective_cpus", &parents) &&
          !pollyufc_cpus_cover(cpus, &parents));
}

/* slurmd confines itself to the cores of CoreSpecCount and CpuSpecList: in its own group or, under
 * version 1, in `system` beside the users' groups. Under SlurmdOffSpec it takes the jobs' instead.
 */
static void reserved_add(const char *root, struct pollyufc_job *job) {
  char group[PATH_MAX] = "/system.slice/slurmd.service";
  if (job->parent.is_version_1)
    pollyufc_path_format(group, "%s/system", job->parent.group);
  struct pollyufc_cpus reserved;
  if (list_read(root, job->parent.is_version_1, group, "cpus", &reserved) &&
      !pollyufc_cpus_meet(&reserved, &job->cpus))
    pollyufc_cpus_unite(&job->cpus, &reserved);
}

/* Users may make groups of any name in their own slice. */
static bool batch_cpuset_read(const struct cpuset_tree *tree, struct pollyufc_job *job) {
  char group[PATH_MAX];
  const char *rest = group;
  pollyufc_text_copy(group, pollyufc_cgroup_job_length(tree->group) + 1, tree->group);
  if (pollyufc_text_skip(&rest, "/user.slice/") ||
      !pollyufc_cpuset_read(tree->root, tree->is_version_1, group, &job->cpus))
    return false;
  group_climb(group);
  rest = strrchr(group, '/');
  if (rest && pollyufc_text_skip(&rest, POLLYUFC_USER_GROUP))
    group_climb(group);
  job->parent.is_version_1 = tree->is_version_1;
  return pollyufc_text_copy(job->parent.group, sizeof job->parent.group, group);
}

static bool tree_find(struct cpuset_tree *tree, pid_t pid) {
  char lines[PATH_MAX];
  if (!pollyufc_cgroups_read(tree->root, pid, lines))
    return false;
  tree->is_version_1 = pollyufc_cgroups_find(lines, "cpuset", tree->group);
  return tree->is_version_1 || pollyufc_cgroups_find(lines, "", tree->group);
}

void pollyufc_job_read(struct pollyufc_job *job, pid_t pid,
                       const struct pollyufc_backend *backend) {
  *job = (struct pollyufc_job){0};
  bool is_seen = pollyufc_procfs_cpus(pid, &job->affinity);
  job->domains = pollyufc_backend_domains_of(backend, is_seen ? &job->affinity : NULL);
  if (!is_seen)
    return;
  struct cpuset_tree tree = {.root = backend->root};
  bool has_group = tree_find(&tree, pid);
  job->has_batch_cpuset = has_group && batch_cpuset_read(&tree, job);
  if (job->has_batch_cpuset)
    reserved_add(backend->root, job);
  else if (!has_group || !own_cpuset_read(&tree, &job->cpus))
    job->cpus = job->affinity;
}
