#include "protocol/confinement.h"

#include "support/clock.h"
#include "support/sysfs.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The name before them may hold brackets and spaces. */
const char *pollyufc_stat_field(const char *text, unsigned number) {
  text = strrchr(text, ')');
  for (unsigned field = 2; text && field < number; field++)
    text = strchr(text + 1, ' ');
  return text;
}

bool pollyufc_cgroups_read(const char *root, pid_t pid, char lines[PATH_MAX]) {
  if (strcmp(root, POLLYUFC_REAL_SYSFS_ROOT) != 0 &&
      (pollyufc_sysfs_read(lines, PATH_MAX, "%s/proc/%d/cgroup", root, pid ? pid : getpid()) ||
       pollyufc_sysfs_read(lines, PATH_MAX, "%s/proc/self/cgroup", root)))
    return true;
  return pid ? pollyufc_sysfs_read(lines, PATH_MAX, "/proc/%d/cgroup", pid)
             : pollyufc_sysfs_read(lines, PATH_MAX, "/proc/self/cgroup");
}

/* Whether a list that ends in a colon has `name`. */
static bool controllers_have(const char *list, const char *name) {
  for (;; list++) {
    size_t length = strcspn(list, ",:\n");
    if (length == strlen(name) && strncmp(list, name, length) == 0)
      return true;
    list += length;
    if (*list != ',')
      return false;
  }
}

/* A line is ID:CONTROLLERS:PATH. */
bool pollyufc_cgroups_find(const char *lines, const char *controller, char path[PATH_MAX]) {
  for (const char *line = lines, *end; *line; line = end + (*end != '\0')) {
    end = strchrnul(line, '\n');
    const char *list = memchr(line, ':', end - line);
    const char *start = list ? memchr(list + 1, ':', end - list - 1) : NULL;
    if (start && controllers_have(list + 1, controller))
      return pollyufc_path_format(path, "%.*s", (int)(end - start - 1), start + 1) &&
             path[0] == '/' && !strstr(path, "/..");
  }
  return false;
}

/* Slurm has job_ID or, from 26.05, an opaque name, with the steps below it. PBS has jobid/ID, and
 * LSF job.ID. */
size_t pollyufc_cgroup_job_length(const char *path) {
  const char *step = strstr(path, "/step_");
  if (step)
    return step - path;
  static const char *const starts[] = {"/job_", "/jobid/", "/job."};
  for (size_t i = 0; i < sizeof starts / sizeof *starts; i++) {
    const char *start = strstr(path, starts[i]);
    if (start)
      return strchrnul(start + strlen(starts[i]), '/') - path;
  }
  return 0;
}

/* Each network namespace has a sysfs with inodes, and so locks, of its own. Only the first one has
 * this setting (Linux's net/core/sysctl_net_core.c). */
bool pollyufc_confinement_check_lock(const char *root, struct pollyufc_error *error) {
  char path[PATH_MAX];
  return !pollyufc_device_path(path, root, "proc/sys/net") || access(path, F_OK) != 0 ||
         !pollyufc_device_path(path, root, "proc/sys/net/core/netdev_max_backlog") ||
         access(path, F_OK) == 0 ||
         pollyufc_fail(error, "outside the host's network namespace, a governor would not see "
                              "the lock of the host's");
}

bool pollyufc_process_is_in_batch_job(const char *root) {
  static const char *const variables[] = {"SLURM_JOB_ID", "PBS_JOBID",   "LSB_JOBID",
                                          "FLUX_JOB_ID",  "SGE_TASK_ID", "_CONDOR_SLOT"};
  for (size_t i = 0; i < sizeof variables / sizeof *variables; i++) {
    const char *id = getenv(variables[i]);
    if (id && *id)
      return true;
  }
  char lines[PATH_MAX];
  return pollyufc_cgroups_read(root, 0, lines) && pollyufc_cgroup_job_length(lines) > 0;
}

static bool group_is_foreign(const char *lines, const char *controller) {
  char path[PATH_MAX];
  const char *group = path;
  return pollyufc_cgroups_find(lines, controller, path) && group[1] &&
         !pollyufc_text_skip(&group, "/user.slice") &&
         !pollyufc_text_skip(&group, "/system.slice") && !pollyufc_text_skip(&group, "/init.scope");
}

/* systemd sends SIGTERM before it kills a group. Of other managers nothing is known; under version
 * 1 they keep their processes in the freezer. A mock tree is judged only by a proc/ of its own. */
static bool group_has_unknown_manager(const char *root) {
  char path[PATH_MAX], lines[PATH_MAX];
  return pollyufc_device_path(path, root, "proc/self/cgroup") &&
         pollyufc_sysfs_read(lines, sizeof lines, "%s", path) &&
         (group_is_foreign(lines, "") || group_is_foreign(lines, "freezer"));
}

/* The first namespaces have fixed numbers (Linux's include/linux/proc_ns.h). */
static bool namespace_is_nested(const char *root, const char *file, const char *first) {
  char path[PATH_MAX], name[32] = "";
  return pollyufc_device_path(path, root, file) && readlink(path, name, sizeof name - 1) > 0 &&
         strcmp(name, first) != 0;
}

/* The age of process 1, up to a tick too little; POLLYUFC_NEVER if unknown. */
static int64_t first_process_age_ns(void) {
  enum { START_FIELD = 22 };
  char text[512];
  const char *rest = pollyufc_sysfs_read(text, sizeof text, "/proc/1/stat")
                         ? pollyufc_stat_field(text, START_FIELD)
                         : NULL;
  uint64_t ticks;
  if (!rest || !pollyufc_text_skip(&rest, " ") || !pollyufc_text_scan_number64(&rest, &ticks))
    return POLLYUFC_NEVER;
  return pollyufc_clock_read_ns(CLOCK_BOOTTIME) -
         (int64_t)(ticks + 1) * (POLLYUFC_SECOND / sysconf(_SC_CLK_TCK));
}

/* The kernel ends a PID namespace with its first process. That matters to a mock tree only if it
 * comes from outside: it is older than the namespace, or /proc is still the outer one's. */
static bool tree_outlives_namespace(const char *root) {
  char own[16] = "";
  struct stat tree;
  if (!namespace_is_nested(POLLYUFC_REAL_SYSFS_ROOT, "proc/self/ns/pid", "pid:[4026531836]"))
    return false;
  if (getpid() == 1 ||
      (readlink("/proc/self", own, sizeof own - 1) > 0 && strtol(own, NULL, 10) != getpid()))
    return true;
  return stat(root, &tree) == 0 && pollyufc_clock_read_ns(CLOCK_REALTIME) -
                                           tree.st_ctim.tv_sec * POLLYUFC_SECOND -
                                           tree.st_ctim.tv_nsec >
                                       first_process_age_ns();
}

bool pollyufc_confinement_check_survival(const struct pollyufc_endpoint *endpoint,
                                         struct pollyufc_error *error) {
  const char *root = endpoint->root;
  if (pollyufc_process_is_in_batch_job(root))
    return pollyufc_fail(error,
                         "one started in a batch job would be killed with it, and leave its cap");
  if (namespace_is_nested(root, "proc/self/ns/pid", "pid:[4026531836]") ||
      namespace_is_nested(root, "proc/self/ns/cgroup", "cgroup:[4026531835]") ||
      (endpoint->is_mock && tree_outlives_namespace(root)))
    return pollyufc_fail(error,
                         "one started in a container would be killed with it, and leave its cap");
  if (group_has_unknown_manager(root))
    return pollyufc_fail(
        error, "one started in this control group might be killed with it, and leave its cap");
  return pollyufc_confinement_check_lock(root, error);
}
