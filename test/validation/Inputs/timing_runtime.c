/* Stands in for the runtime: times the evaluation of each region's summary at its first entry, and
 * prints the CPU seconds on stderr. */
#include "client/abi.h"
#include "model/traffic/traffic.h"

#include <stdlib.h>
#include <time.h>

enum { REPETITIONS = 3 };

/* A server's three levels. */
static const struct pollyufc_hierarchy hierarchy = {
    64,
    3,
    {{32 << 10, 8, 1, POLLYUFC_INDEXING_MODULO, POLLYUFC_INCLUSION_INCLUSIVE},
     {1 << 20, 16, 1, POLLYUFC_INDEXING_MODULO, POLLYUFC_INCLUSION_INCLUSIVE},
     {22 << 20, 11, 16, POLLYUFC_INDEXING_HASHED, POLLYUFC_INCLUSION_VICTIM}}};

static double cpu_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static double time_evaluation(const struct pollyufc_site *site,
                              const struct pollyufc_execution *execution) {
  static struct pollyufc_work statements[POLLYUFC_MAX_STATEMENTS];
  struct pollyufc_error error;
  double start = cpu_seconds();
  struct pollyufc_summary *summary =
      pollyufc_summary_read(site->summary, site->summary_bytes, &error);
  if (!summary || !pollyufc_traffic_estimate(summary, execution, &hierarchy, statements))
    abort();
  pollyufc_summary_free(summary);
  return cpu_seconds() - start;
}

void pollyufc_site_enter(struct pollyufc_site *site, const int64_t *values, uint32_t phase,
                         uint32_t threads) {
  (void)phase;
  if (site->state)
    return;
  site->state = site;
  fputs("evaluation", stderr);
  for (unsigned i = 0; i < REPETITIONS; i++)
    fprintf(
        stderr, " %.9f",
        time_evaluation(site, &(struct pollyufc_execution){.sizes = values, .threads = threads}));
  fputc('\n', stderr);
}

void pollyufc_site_switch(struct pollyufc_site *site, uint32_t phase) {
  (void)site;
  (void)phase;
}

void pollyufc_site_exit(struct pollyufc_site *site) { (void)site; }
