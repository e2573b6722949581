#include "governor/cover.h"

#include "governor/procfs.h"
#include "support/assert.h"
#include "support/clock.h"

#include <math.h>
#include <string.h>

#define TICK_NS (10 * POLLYUFC_MS)
#define CROWDED_PERIOD_NS (80 * POLLYUFC_MS)
#define IDLE_PERIOD_NS (250 * POLLYUFC_MS)
#define STALE_NS POLLYUFC_SECOND

static bool domain_is_covered(const struct pollyufc_domain *domain,
                              const struct pollyufc_cpus *cpus) {
  return pollyufc_cpus_first(&domain->cpus) >= 0 && pollyufc_cpus_cover(cpus, &domain->cpus);
}

/* Only a tenant's group tells where the batch system keeps its jobs. */
static bool census_take(struct pollyufc_cover *cover, const struct pollyufc_backend *backend,
                        struct pollyufc_tenants tenants, int64_t now_ns) {
  for (unsigned i = 0; i < tenants.count; i++)
    if (tenants.items[i]->job.has_batch_cpuset) {
      pollyufc_census_take(&cover->census, &tenants.items[i]->job.parent, backend, now_ns);
      return true;
    }
  return false;
}

void pollyufc_cover_update(struct pollyufc_cover *cover, const struct pollyufc_backend *backend,
                           const struct pollyufc_config *config, struct pollyufc_tenants tenants,
                           int64_t now_ns) {
  bool has_census = config->require_cover && census_take(cover, backend, tenants, now_ns);
  cover->remote_domains = has_census ? cover->census.remote_domains : 0;
  struct pollyufc_cpus exclusive = config->reserved_cpus, all = config->reserved_cpus;
  for (unsigned i = 0; i < tenants.count; i++) {
    const struct pollyufc_job *job = &tenants.items[i]->job;
    pollyufc_cpus_unite(&all, &job->cpus);
    if (pollyufc_census_is_exclusive(&cover->census, job))
      pollyufc_cpus_unite(&exclusive, &job->cpus);
  }
  cover->exclusive_domains = cover->shared_domains = 0;
  for (unsigned i = 0; i < backend->domain_count; i++) {
    const struct pollyufc_domain *domain = &backend->domains[i];
    if (!config->require_cover || domain->is_everywhere || domain_is_covered(domain, &exclusive))
      cover->exclusive_domains |= UINT64_C(1) << i;
    else if (domain_is_covered(domain, &all))
      cover->shared_domains |= UINT64_C(1) << i;
    if (!(cover->shared_domains >> i & 1))
      cover->neighbours[i] = (struct pollyufc_neighbours){0};
  }
  if (!cover->shared_domains)
    cover->read_ns = cover->due_ns = 0;
}

/* A cumulative sum (CUSUM). Each CPU's time comes in whole ticks, whose errors cancel from one
 * reading to the next, so the sum need only clear those of one reading. */
void pollyufc_neighbours_observe(struct pollyufc_neighbours *neighbours, unsigned cpu_count,
                                 int64_t spent_ns, int64_t elapsed_ns) {
  double allowed_cpus = 1.0 / 3 + 0.002 * cpu_count;
  int64_t bound_ns = (int64_t)((4 + 2 * sqrt(cpu_count)) * TICK_NS);
  int64_t excess_ns =
      neighbours->excess_ns + spent_ns - (int64_t)(allowed_cpus * (double)elapsed_ns);
  neighbours->excess_ns = excess_ns < 0 ? 0 : pollyufc_clock_earlier(excess_ns, bound_ns);
  if (excess_ns <= 0 || excess_ns >= bound_ns)
    neighbours->are_idle = excess_ns <= 0;
}

static bool tenants_have(const void *user, pid_t pid) {
  const struct pollyufc_tenants *tenants = user;
  for (unsigned i = 0; i < tenants->count; i++)
    if (tenants->items[i]->pid == pid)
      return true;
  return false;
}

/* What one reading has found since the one before. */
struct usage {
  int64_t busy_ns[POLLYUFC_MAX_CPUS];
  int64_t spent_ns[POLLYUFC_MAX_TENANTS];
};

/* A tenant that came or went in between counts as a neighbour, which errs towards no cap. */
static bool usage_read(struct usage *usage, struct pollyufc_cover *cover, const char *root,
                       struct pollyufc_tenants tenants, int64_t now_ns) {
  POLLYUFC_ASSERT(tenants.count <= POLLYUFC_MAX_TENANTS);
  memcpy(usage->busy_ns, cover->busy_ns, sizeof usage->busy_ns);
  if (!pollyufc_procfs_busy_ns(root, cover->busy_ns))
    return false;
  for (unsigned cpu = 0; cpu < POLLYUFC_MAX_CPUS; cpu++)
    usage->busy_ns[cpu] = cover->busy_ns[cpu] - usage->busy_ns[cpu];
  for (unsigned i = 0; i < tenants.count; i++) {
    struct pollyufc_tenant *tenant = tenants.items[i];
    int64_t spent_ns = pollyufc_procfs_family_ns(tenant->pid, tenants_have, &tenants);
    usage->spent_ns[i] = tenant->read_ns == cover->read_ns ? spent_ns - tenant->spent_ns : 0;
    tenant->spent_ns = spent_ns;
    tenant->read_ns = now_ns;
  }
  return true;
}

/* The kernel does not tell on which CPUs a process has spent its time. So the domain's CPUs are
 * taken together with all others that its tenants may run on. */
static void domain_observe(struct pollyufc_cover *cover, const struct pollyufc_backend *backend,
                           unsigned domain, struct pollyufc_tenants tenants,
                           const struct usage *usage, int64_t elapsed_ns) {
  struct pollyufc_cpus cpus = backend->domains[domain].cpus;
  for (unsigned i = 0; i < tenants.count; i++)
    if (tenants.items[i]->job.domains >> domain & 1)
      pollyufc_cpus_unite(&cpus, &tenants.items[i]->job.affinity);
  int64_t spent_ns = 0;
  for (int cpu = pollyufc_cpus_first(&cpus); cpu >= 0; cpu = pollyufc_cpus_next(&cpus, cpu))
    spent_ns += usage->busy_ns[cpu];
  for (unsigned i = 0; i < tenants.count; i++)
    if (pollyufc_cpus_cover(&cpus, &tenants.items[i]->job.affinity))
      spent_ns -= usage->spent_ns[i];
  pollyufc_neighbours_observe(&cover->neighbours[domain], pollyufc_cpus_count(&cpus), spent_ns,
                              elapsed_ns);
}

int64_t pollyufc_cover_watch(struct pollyufc_cover *cover, const struct pollyufc_backend *backend,
                             struct pollyufc_tenants tenants, int64_t now_ns) {
  static struct usage usage;
  if (!cover->shared_domains)
    return POLLYUFC_NEVER;
  if (now_ns < cover->due_ns)
    return cover->due_ns;
  int64_t elapsed_ns = now_ns - cover->read_ns;
  bool is_fresh = usage_read(&usage, cover, backend->root, tenants, now_ns) && cover->read_ns &&
                  elapsed_ns < STALE_NS;
  bool are_idle = true;
  for (uint64_t rest = cover->shared_domains; rest; rest &= rest - 1) {
    unsigned domain = __builtin_ctzll(rest);
    if (is_fresh)
      domain_observe(cover, backend, domain, tenants, &usage, elapsed_ns);
    else
      cover->neighbours[domain] = (struct pollyufc_neighbours){0};
    are_idle &= cover->neighbours[domain].are_idle;
  }
  cover->read_ns = now_ns;
  cover->due_ns = now_ns + (are_idle ? IDLE_PERIOD_NS : CROWDED_PERIOD_NS);
  return cover->due_ns;
}

enum pollyufc_verdict pollyufc_cover_judge(const struct pollyufc_cover *cover, unsigned domain) {
  if (cover->exclusive_domains >> domain & 1 || cover->neighbours[domain].are_idle)
    return cover->remote_domains >> domain & 1 ? POLLYUFC_VERDICT_REMOTE : POLLYUFC_VERDICT_GRANTED;
  return cover->shared_domains >> domain & 1 ? POLLYUFC_VERDICT_CROWDED
                                             : POLLYUFC_VERDICT_UNCOVERED;
}
