/* The CPUs that a process's job has. */
#ifndef POLLYUFC_GOVERNOR_JOB_H
#define POLLYUFC_GOVERNOR_JOB_H

#include "governor/backend/backend.h"

#include <sys/types.h>

struct pollyufc_job {
  struct pollyufc_cpus affinity; /* Where the process's threads may run. */
  uint64_t domains;              /* A bit for each domain of those CPUs. */
  /* A batch job's cpuset, with the CPUs that the batch system keeps from all jobs. Else a cpuset
   * that the process's own group sets, else its affinity. An inherited cpuset counts for nothing.
   */
  struct pollyufc_cpus cpus;
  bool is_exclusive; /* A batch system gives them to no other job. */
};

/* A process that cannot be seen may run in every domain, and has no CPU. */
void pollyufc_job_read(struct pollyufc_job *job, pid_t pid, const struct pollyufc_backend *backend);

#endif
