#include "governor/procfs.h"

#include "protocol/confinement.h"
#include "support/clock.h"
#include "support/sysfs.h"
#include "support/text.h"

#include <dirent.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* These bound the time that one client can cost. A thread's state is ten times as dear to read as
 * its CPUs, and a later thread that runs still shows in the process's CPU time. */
enum { MAX_THREADS = 4096, MAX_THREAD_STATES = 128, MAX_FAMILY = 256 };

/* Returns false to end the walk. */
typedef bool thread_visitor(pid_t pid, pid_t thread, void *user);

/* Returns whether every thread was visited. */
static bool threads_walk(pid_t pid, thread_visitor *visit, void *user) {
  char path[32];
  snprintf(path, sizeof path, "/proc/%d/task", pid);
  DIR *folder = pid > 0 ? opendir(path) : NULL;
  if (!folder)
    return false;
  bool goes_on = true;
  unsigned count = 0;
  for (struct dirent *entry; goes_on && (entry = readdir(folder));) {
    const char *name = entry->d_name;
    uint32_t thread;
    if (pollyufc_text_scan_number(&name, &thread))
      goes_on = count++ < MAX_THREADS && visit(pid, thread, user);
  }
  closedir(folder);
  return goes_on;
}

static bool affinity_add(pid_t pid, pid_t thread, void *cpus) {
  (void)pid;
  struct pollyufc_cpus own = {0};
  if (sched_getaffinity(thread, sizeof own, (cpu_set_t *)&own) == 0)
    pollyufc_cpus_unite(cpus, &own);
  return true;
}

bool pollyufc_procfs_cpus(pid_t pid, struct pollyufc_cpus *cpus) {
  *cpus = (struct pollyufc_cpus){0};
  return threads_walk(pid, affinity_add, cpus) && pollyufc_cpus_first(cpus) >= 0;
}

static int64_t ticks_sum_ns(const char *fields, unsigned count) {
  uint64_t sum = 0, ticks;
  while (count-- > 0 && pollyufc_text_skip(&fields, " ") &&
         pollyufc_text_scan_number64(&fields, &ticks))
    sum += ticks;
  return (int64_t)sum * (POLLYUFC_SECOND / sysconf(_SC_CLK_TCK));
}

/* A line gives the time in user mode, at low priority and in the kernel first. */
bool pollyufc_procfs_busy_ns(const char *sysfs_root, int64_t busy_ns[POLLYUFC_MAX_CPUS]) {
  char line[PATH_MAX];
  FILE *file = pollyufc_device_path(line, sysfs_root, "proc/stat") ? fopen(line, "re") : NULL;
  if (!file)
    file = fopen("/proc/stat", "re");
  if (!file)
    return false;
  uint32_t cpu;
  for (const char *rest;
       (rest = fgets(line, sizeof line, file)) && pollyufc_text_skip(&rest, "cpu");)
    if (pollyufc_text_scan_number(&rest, &cpu) && cpu < POLLYUFC_MAX_CPUS)
      busy_ns[cpu] = ticks_sum_ns(rest, 3);
  fclose(file);
  return true;
}

/* Linux's CPUCLOCK_PROF, which counts as /proc/stat does. The usual clock and /proc/PID/stat follow
 * the scheduler's count, which on a tickless CPU moves only once a second. */
static int64_t process_ticked_ns(pid_t pid) {
  enum { CLOCK_KIND_BITS = 3 };
  clockid_t clock;
  int64_t spent_ns =
      clock_getcpuclockid(pid, &clock) == 0 ? pollyufc_clock_read_ns(clock & ~CLOCK_KIND_BITS) : 0;
  return spent_ns > 0 ? spent_ns : 0;
}

/* Its own time, and that of the children that it has reaped. */
static int64_t process_spent_ns(pid_t pid) {
  enum { CHILDREN_TIME_FIELD = 16 };
  char text[512];
  const char *fields = pollyufc_sysfs_read(text, sizeof text, "/proc/%d/stat", pid)
                           ? pollyufc_stat_field(text, CHILDREN_TIME_FIELD)
                           : NULL;
  return fields ? process_ticked_ns(pid) + ticks_sum_ns(fields, 2) : 0;
}

int64_t pollyufc_procfs_family_ns(pid_t pid, pollyufc_pid_test *is_apart, const void *user) {
  pid_t family[MAX_FAMILY] = {pid};
  int64_t spent_ns = 0;
  for (unsigned i = 0, count = 1; i < count; i++) {
    spent_ns += process_spent_ns(family[i]);
    char list[8 * MAX_FAMILY] = "";
    pollyufc_sysfs_read(list, sizeof list, "/proc/%d/task/%d/children", family[i], family[i]);
    uint32_t child;
    for (const char *rest = list; count < MAX_FAMILY && pollyufc_text_scan_number(&rest, &child);
         pollyufc_text_skip(&rest, " "))
      if (!is_apart(user, (pid_t)child))
        family[count++] = (pid_t)child;
  }
  return spent_ns;
}

int64_t pollyufc_procfs_cpu_ns(pid_t pid) {
  clockid_t clock;
  return pid > 0 && clock_getcpuclockid(pid, &clock) == 0 ? pollyufc_clock_read_ns(clock) : -1;
}

/* 0 if the thread is gone. */
static char thread_state(pid_t pid, pid_t thread) {
  char text[128];
  if (!pollyufc_sysfs_read(text, sizeof text, "/proc/%d/task/%d/stat", pid, thread))
    return 0;
  const char *state = pollyufc_stat_field(text, 3);
  return state ? state[1] : '\0';
}

static bool thread_is_waiting(pid_t pid, pid_t thread, void *waiting_count) {
  return thread_state(pid, thread) != 'R' && ++*(unsigned *)waiting_count < MAX_THREAD_STATES;
}

bool pollyufc_procfs_is_runnable(pid_t pid) {
  unsigned waiting_count = 0;
  return !threads_walk(pid, thread_is_waiting, &waiting_count) && waiting_count < MAX_THREAD_STATES;
}

struct thread_counts {
  unsigned all;
  unsigned runnable;
};

static bool thread_count(pid_t pid, pid_t thread, void *data) {
  struct thread_counts *counts = data;
  counts->runnable += thread_state(pid, thread) == 'R';
  return ++counts->all < MAX_THREAD_STATES;
}

struct pollyufc_runnable pollyufc_procfs_runnable(pid_t pid, const int32_t *waiters,
                                                  unsigned count) {
  struct thread_counts counts = {0};
  threads_walk(pid, thread_count, &counts);
  unsigned awake = 0;
  for (unsigned i = 0; i < count && awake < counts.runnable; i++) {
    char state = thread_state(pid, waiters[i]);
    awake += state == 'R' || state == 0;
  }
  return (struct pollyufc_runnable){awake, counts.runnable - awake + (counts.all == 0)};
}

static bool groups_are_frozen(const char *root, const char *lines) {
  char path[PATH_MAX], state[128];
  return (pollyufc_cgroups_find(lines, "", path) &&
          pollyufc_sysfs_read(state, sizeof state, "%s/fs/cgroup%s/cgroup.events", root, path) &&
          strstr(state, "frozen 1")) ||
         (pollyufc_cgroups_find(lines, "freezer", path) &&
          pollyufc_sysfs_read(state, sizeof state, "%s/fs/cgroup/freezer%s/freezer.state", root,
                              path) &&
          strcmp(state, "FROZEN") == 0);
}

/* A frozen process looks like one that sleeps, so only its control group can tell. */
bool pollyufc_procfs_is_stopped(pid_t pid, const char *sysfs_root) {
  char state = thread_state(pid, pid);
  if (state == 'T' || state == 't')
    return true;
  char lines[PATH_MAX];
  return state != 'R' && pid > 0 && pollyufc_cgroups_read(sysfs_root, pid, lines) &&
         groups_are_frozen(sysfs_root, lines);
}
