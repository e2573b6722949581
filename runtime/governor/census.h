/* What all the batch jobs on the node have, whether they are clients or not. */
#ifndef POLLYUFC_GOVERNOR_CENSUS_H
#define POLLYUFC_GOVERNOR_CENSUS_H

#include "governor/job.h"

/* Starts zeroed. */
struct pollyufc_census {
  struct pollyufc_job_parent parent;
  int64_t taken_ns;
  struct pollyufc_cpus oversubscribed; /* In the cpusets of several jobs. */
  uint64_t remote_domains;             /* Their memory serves a job that has none of their CPUs. */
};

/* Looks at the jobs under `parent`, unless it has done so in this period. */
void pollyufc_census_take(struct pollyufc_census *census, const struct pollyufc_job_parent *parent,
                          const struct pollyufc_backend *backend, int64_t now_ns);

/* Whether the census is of that job's batch system, and no other job has any of its CPUs. */
bool pollyufc_census_is_exclusive(const struct pollyufc_census *census,
                                  const struct pollyufc_job *job);

#endif
