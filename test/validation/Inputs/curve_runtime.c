/* Preloaded over the runtime, which then only samples: adds up the model's time and energy of all
 * regions at each uncore frequency, from cold caches, and prints them on stderr at the end. */
#include "client/abi.h"
#include "model/roofline/plan.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_STEPS = 64 };

struct known_plan {
  int64_t sizes[POLLYUFC_MAX_SIZES];
  unsigned threads;
  struct pollyufc_summary *summary;
  struct pollyufc_plan *plan;
  struct known_plan *next;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct pollyufc_machine machine;
static struct pollyufc_prediction totals[MAX_STEPS];
static unsigned step_count;
static double flops, dram_bytes;

__attribute__((constructor)) static void start(void) {
  struct pollyufc_error error;
  if (!pollyufc_machine_load(getenv("POLLYUFC_MACHINE"), &machine, &error))
    abort();
  for (uint32_t khz = machine.uncore_min_khz;
       khz <= machine.uncore_max_khz && step_count < MAX_STEPS; khz += machine.uncore_step_khz)
    totals[step_count++].uncore_khz = khz;
}

static const struct known_plan *plan_find(struct pollyufc_site *site, const int64_t *sizes,
                                          unsigned threads) {
  size_t size_bytes = site->size_count * sizeof *sizes;
  for (struct known_plan *known = site->state; known; known = known->next)
    if (known->threads == threads && memcmp(known->sizes, sizes, size_bytes) == 0)
      return known;
  struct pollyufc_error error;
  struct pollyufc_policy policy = pollyufc_policy_default();
  struct known_plan *known = calloc(1, sizeof *known);
  if (!known)
    abort();
  *known = (struct known_plan){
      .threads = threads,
      .next = site->state,
      .summary = pollyufc_summary_read(site->summary, site->summary_bytes, &error)};
  memcpy(known->sizes, sizes, size_bytes);
  if (known->summary)
    known->plan = pollyufc_plan_make(
        known->summary, (struct pollyufc_core_table){site->core_table, site->core_table_bytes},
        &(struct pollyufc_execution){.sizes = sizes, .threads = threads}, &machine, &policy);
  if (!known->plan)
    abort();
  return site->state = known;
}

static void work_add(const struct pollyufc_work *work) {
  struct pollyufc_class roofline = pollyufc_classify(&machine, work, 1);
  flops += roofline.flops;
  dram_bytes += roofline.dram_bytes;
  for (struct pollyufc_prediction *total = totals; total < totals + step_count; total++) {
    struct pollyufc_prediction prediction = pollyufc_predict(&machine, work, 1, total->uncore_khz);
    total->seconds += prediction.seconds;
    total->joules += prediction.joules;
  }
}

int64_t pollyufc_site_enter(struct pollyufc_site *site, const int64_t *values, uint32_t phase,
                            uint32_t threads) {
  pthread_mutex_lock(&lock);
  const struct known_plan *known = plan_find(site, values, threads ? threads : 1);
  unsigned end = phase + 1;
  while (end < POLLYUFC_MAX_PHASES && !(site->entry_phases >> end & 1))
    end++;
  for (unsigned i = 0; i < pollyufc_summary_statement_count(known->summary); i++) {
    unsigned own = pollyufc_summary_statement_phase(known->summary, i);
    if (own >= phase && own < end)
      work_add(&known->plan->statements[i]);
  }
  pthread_mutex_unlock(&lock);
  return 0;
}

void pollyufc_site_switch(struct pollyufc_site *site, uint32_t phase) {
  (void)site;
  (void)phase;
}

void pollyufc_site_exit(struct pollyufc_site *site) { (void)site; }

__attribute__((destructor)) static void finish(void) {
  struct pollyufc_policy policy = pollyufc_policy_default();
  const struct pollyufc_prediction *top = &totals[step_count - 1], *best = top;
  if (!(top->seconds > 0))
    return;
  fprintf(stderr, "flops %.6g, DRAM bytes %.6g, seconds %.4g, watts %.0f\n", flops, dram_bytes,
          top->seconds, top->joules / top->seconds);
  for (const struct pollyufc_prediction *total = totals; total <= top; total++) {
    fprintf(stderr, "%.1f GHz: time %.3f, energy %.3f\n", total->uncore_khz * 1e-6,
            total->seconds / top->seconds, total->joules / top->joules);
    if (pollyufc_policy_prefers(&policy, top->seconds, total, best))
      best = total;
  }
  fprintf(stderr, "cap %.1f GHz\n", best->uncore_khz * 1e-6);
}
