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

/* Reads a list of CPUs of the group whose path is the first `length` bytes of `group`. */
static bool list_read(const struct cpuset_tree *tree, const char *group, size_t length,
                      const char *file, struct pollyufc_cpus *cpus) {
  char list[4 * POLLYUFC_MAX_CPUS];
  return pollyufc_sysfs_read(list, sizeof list, "%s/fs/cgroup%s%.*s/cpuset.%s", tree->root,
                             tree->is_version_1 ? "/cpuset" : "", (int)length, group, file) &&
         pollyufc_cpus_parse(list, cpus);
}

/* Under version 2, cpuset.cpus is empty or absent in a group that inherits. */
static bool cpuset_read(const struct cpuset_tree *tree, size_t length, struct pollyufc_cpus *cpus) {
  return length > 1 && list_read(tree, tree->group, length, "cpus", cpus) &&
         list_read(tree, tree->group, length,
                   tree->is_version_1 ? "effective_cpus" : "cpus.effective", cpus);
}

/* Version 1 admits no process to an empty cpuset, so there a group inherits by a copy. */
static bool own_cpuset_read(const struct cpuset_tree *tree, struct pollyufc_cpus *cpus) {
  struct pollyufc_cpus parents;
  size_t parent_length = strrchr(tree->group, '/') - tree->group;
  return cpuset_read(tree, strlen(tree->group), cpus) &&
         (!tree->is_version_1 ||
          (list_read(tree, tree->group, parent_length, "effective_cpus", &parents) &&
           !pollyufc_cpus_cover(cpus, &parents)));
}

/* slurmd confines itself to the cores of CoreSpecCount and CpuSpecList: in its own group or, under
 * version 1, in `system` beside the users' groups. Under SlurmdOffSpec it takes the jobs' instead.
 */
static void reserved_add(const struct cpuset_tree *tree, struct pollyufc_cpus *cpus) {
  char group[PATH_MAX] = "/system.slice/slurmd.service";
  if (tree->is_version_1)
    pollyufc_path_format(group, "/%.*s/system", (int)strcspn(tree->group + 1, "/"),
                         tree->group + 1);
  struct pollyufc_cpus reserved;
  if (list_read(tree, group, strlen(group), "cpus", &reserved) &&
      !pollyufc_cpus_meet(&reserved, cpus))
    pollyufc_cpus_unite(cpus, &reserved);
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
  for (unsigned i = 0; i < backend->domain_count; i++)
    if (!is_seen || backend->domains[i].is_everywhere ||
        pollyufc_cpus_meet(&job->affinity, &backend->domains[i].cpus))
      job->domains |= UINT64_C(1) << i;
  if (!is_seen)
    return;
  struct cpuset_tree tree = {.root = backend->root};
  bool has_group = tree_find(&tree, pid);
  const char *group = tree.group; /* Users may make groups of any name in their own slice. */
  job->is_exclusive = has_group && !pollyufc_text_skip(&group, "/user.slice/") &&
                      cpuset_read(&tree, pollyufc_cgroup_job_length(tree.group), &job->cpus);
  if (job->is_exclusive)
    reserved_add(&tree, &job->cpus);
  else if (!has_group || !own_cpuset_read(&tree, &job->cpus))
    job->cpus = job->affinity;
}
