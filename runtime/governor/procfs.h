/* What the kernel tells of a client's process. The client's own word is never taken for it. */
#ifndef POLLYUFC_GOVERNOR_PROCFS_H
#define POLLYUFC_GOVERNOR_PROCFS_H

#include "support/cpus.h"

#include <stdint.h>
#include <sys/types.h>

/* The CPUs that any of its threads may run on. OpenMP and MPI pin each thread to a few. */
bool pollyufc_procfs_cpus(pid_t pid, struct pollyufc_cpus *cpus);

/* The time that each CPU has run processes. A mock tree's proc/stat stands in for the real one. */
bool pollyufc_procfs_busy_ns(const char *sysfs_root, int64_t busy_ns[POLLYUFC_MAX_CPUS]);

typedef bool pollyufc_pid_test(const void *user, pid_t pid);

/* The CPU time, in whole ticks, of a process and its descendants, but for those that are apart. */
int64_t pollyufc_procfs_family_ns(pid_t pid, pollyufc_pid_test *is_apart, const void *user);

/* The CPU time of all its threads, or -1. */
int64_t pollyufc_procfs_cpu_ns(pid_t pid);

/* Whether one of its first threads is running or waits for a CPU. True if that cannot be told. */
bool pollyufc_procfs_is_runnable(pid_t pid);

/* Its first threads that are running or wait for a CPU. */
struct pollyufc_runnable {
  unsigned waiters;
  unsigned others;
};

/* Threads of another namespace have other ids, so a waiter that is not found may be any. */
struct pollyufc_runnable pollyufc_procfs_runnable(pid_t pid, const int32_t *waiters,
                                                  unsigned count);

/* Whether a signal or a debugger has stopped it, or it is frozen, as a paused container is. */
bool pollyufc_procfs_is_stopped(pid_t pid, const char *sysfs_root);

#endif
