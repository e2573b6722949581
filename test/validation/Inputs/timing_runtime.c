/* Stands in for the runtime: evaluates each region's summary at its first entry, as the runtime
 * does, and prints the CPU seconds on stderr. */
#include "../../plugin/Inputs/idle_calls.h"
#include "model/roofline/plan.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

/* The program ends once it has run this many times as long as its evaluations. */
#ifndef PATIENCE
#define PATIENCE 200
#endif

static double cpu_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static double time_evaluation(const struct pollyufc_site *site,
                              const struct pollyufc_execution *execution) {
  static struct pollyufc_machine machine;
  struct pollyufc_policy policy = pollyufc_policy_default();
  struct pollyufc_core_table core = {site->core_table, site->core_table_bytes};
  struct pollyufc_error error;
  if (!pollyufc_machine_parse(site->machine, site->file, &machine, &error))
    abort();
  double start = cpu_seconds();
  struct pollyufc_summary *summary =
      pollyufc_summary_read(site->summary, site->summary_bytes, &error);
  struct pollyufc_plan *plan =
      summary ? pollyufc_plan_make(summary, core, execution, &machine, &policy) : NULL;
  double seconds = cpu_seconds() - start;
  if (!plan)
    abort();
  free(plan);
  pollyufc_summary_free(summary);
  return seconds;
}

static void stop(int signal_number) {
  (void)signal_number;
  _exit(0);
}

int64_t pollyufc_site_enter(struct pollyufc_site *site, const int64_t *values, uint32_t phase,
                            uint32_t threads) {
  static double all_seconds;
  (void)phase;
  if (site->state)
    return 0;
  site->state = site;
  double seconds =
      time_evaluation(site, &(struct pollyufc_execution){.sizes = values, .threads = threads});
  fprintf(stderr, "evaluation %.9f\n", seconds);
  all_seconds += seconds;
  long microseconds = (long)(1e6 * PATIENCE * all_seconds);
  signal(SIGPROF, stop);
  setitimer(ITIMER_PROF,
            &(struct itimerval){.it_value = {microseconds / 1000000, microseconds % 1000000}},
            NULL);
  return 0;
}

void pollyufc_site_switch(struct pollyufc_site *site, uint32_t phase) {
  (void)site;
  (void)phase;
}

void pollyufc_site_exit(struct pollyufc_site *site) { (void)site; }
