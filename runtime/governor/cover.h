/* Whether a cap on a domain would slow anyone but the governor's clients. */
#ifndef POLLYUFC_GOVERNOR_COVER_H
#define POLLYUFC_GOVERNOR_COVER_H

#include "governor/census.h"
#include "governor/config.h"

enum { POLLYUFC_MAX_TENANTS = 2048 };

/* A client, as the cover sees it. Starts zeroed but for the process. */
struct pollyufc_tenant {
  pid_t pid;
  struct pollyufc_job job;
  int64_t read_ns;  /* When its CPU time was last read, or 0. */
  int64_t spent_ns; /* With its descendants'. */
};

/* What other processes do on a domain's CPUs. */
struct pollyufc_neighbours {
  int64_t excess_ns; /* Their CPU time beyond what a system's own work takes, summed and bounded. */
  bool are_idle;
};

/* Starts zeroed. */
struct pollyufc_cover {
  uint64_t exclusive_domains; /* Batch jobs of the tenants have all their CPUs, and alone. */
  uint64_t shared_domains;    /* The tenants have all their CPUs, and others may too. */
  uint64_t remote_domains;    /* A job elsewhere uses their memory. */
  struct pollyufc_census census;
  int64_t read_ns;
  int64_t due_ns;
  struct pollyufc_neighbours neighbours[POLLYUFC_MAX_DOMAINS];
  int64_t busy_ns[POLLYUFC_MAX_CPUS];
};

struct pollyufc_tenants {
  struct pollyufc_tenant *const *items;
  unsigned count;
};

/* Finds the domains that the tenants' jobs cover together. */
void pollyufc_cover_update(struct pollyufc_cover *cover, const struct pollyufc_backend *backend,
                           const struct pollyufc_config *config, struct pollyufc_tenants tenants,
                           int64_t now_ns);

/* Measures the neighbours in the shared domains, if that is due. Returns when it is due next. */
int64_t pollyufc_cover_watch(struct pollyufc_cover *cover, const struct pollyufc_backend *backend,
                             struct pollyufc_tenants tenants, int64_t now_ns);

/* Granted, uncovered, crowded or remote. A shared domain is crowded until it has been measured. */
enum pollyufc_verdict pollyufc_cover_judge(const struct pollyufc_cover *cover, unsigned domain);

/* Takes in that others ran for `spent_ns` on `cpu_count` CPUs. Pure. */
void pollyufc_neighbours_observe(struct pollyufc_neighbours *neighbours, unsigned cpu_count,
                                 int64_t spent_ns, int64_t elapsed_ns);

#endif
