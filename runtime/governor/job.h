/* The CPUs that a process's job has. */
#ifndef POLLYUFC_GOVERNOR_JOB_H
#define POLLYUFC_GOVERNOR_JOB_H

#include "governor/backend/backend.h"
#include "support/clock.h"

#include <sys/types.h>

/* How soon a change of a job's CPUs is noticed. */
#define POLLYUFC_LOCATE_PERIOD_NS (250 * POLLYUFC_MS)

/* Under version 1, Slurm puts each user's jobs in a group whose name starts so. */
#define POLLYUFC_USER_GROUP "/uid_"

/* The control group under which a batch system keeps all its jobs. */
struct pollyufc_job_parent {
  bool is_version_1;
  char group[256];
};

struct pollyufc_job {
  struct pollyufc_cpus affinity; /* Where the process's threads may run. */
  uint64_t domains;              /* A bit for each domain of those CPUs. */
  /* A batch job's cpuset, with the CPUs that the batch system keeps from all jobs. Else a cpuset
   * that the process's own group sets, else its affinity. An inherited cpuset counts for nothing.
   */
  struct pollyufc_cpus cpus;
  bool has_batch_cpuset;
  struct pollyufc_job_parent parent; /* If it has. */
};

/* A process that cannot be seen may run in every domain, and has no CPU. */
void pollyufc_job_read(struct pollyufc_job *job, pid_t pid, const struct pollyufc_backend *backend);

/* The CPUs of a control group that sets any. */
bool pollyufc_cpuset_read(const char *root, bool is_version_1, const char *group,
                          struct pollyufc_cpus *cpus);

#endif
