/* What the kernel tells of a client's process. The client's own word is never taken for it. */
#ifndef POLLYUFC_GOVERNOR_PROCFS_H
#define POLLYUFC_GOVERNOR_PROCFS_H

#include "support/cpus.h"

#include <sys/types.h>

/* The CPUs that any of its threads may run on. OpenMP and MPI pin each thread to a few. */
bool pollyufc_procfs_cpus(pid_t pid, struct pollyufc_cpus *cpus);

/* The cpuset that a batch system or a container confines it to. Fails if it has none of its own. */
bool pollyufc_procfs_cpuset(pid_t pid, const char *sysfs_root, struct pollyufc_cpus *cpus);

/* The CPUs of the cpuset `name`, under version 2 or 1 of control groups. */
bool pollyufc_cpuset_read(const char *sysfs_root, const char *name, struct pollyufc_cpus *cpus);

/* The CPU time of all its threads, or -1. */
int64_t pollyufc_procfs_cpu_ns(pid_t pid);

/* Whether one of its first threads is running or waits for a CPU. True if that cannot be told. */
bool pollyufc_procfs_is_runnable(pid_t pid);

/* Whether a signal or a debugger has stopped it, or it is frozen, as a paused container is. */
bool pollyufc_procfs_is_stopped(pid_t pid, const char *sysfs_root);

#endif
