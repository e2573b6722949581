/* Stands in for the runtime. It prints a mark's first entry and exit, and then turns the mark off,
 * unless the program has set a stride: it then only counts. It also has the calls of steps.h. */
#include "client/abi.h"
#include "client/sampler.h"
#include "steps.h"

#include <stdio.h>

volatile int64_t stride, reports, open_count;

int64_t pollyufc_mark_enter(struct pollyufc_mark *mark, uint32_t threads) {
  static const uint32_t off;
  open_count++;
  if (stride)
    return stride;
  printf("mark %s:%u threads=%u: %s\n", mark->site.function, mark->site.phase_lines[0], threads,
         mark->reason);
  __atomic_store_n(&mark->gate, &off, __ATOMIC_RELAXED);
  return INT64_MAX;
}

void pollyufc_mark_exit(struct pollyufc_mark *mark) {
  open_count--;
  if (!stride)
    printf("leave %s:%u\n", mark->site.function, mark->site.phase_lines[0]);
}

int64_t pollyufc_progress(struct pollyufc_site *site) {
  (void)site;
  reports++;
  return stride;
}

int64_t pollyufc_site_enter(struct pollyufc_site *site, const int64_t *values, uint32_t phase,
                            uint32_t threads) {
  (void)values, (void)phase, (void)threads;
  if (!stride)
    printf("region %s\n", site->function);
  return stride;
}

void pollyufc_site_switch(struct pollyufc_site *site, uint32_t phase) { (void)site, (void)phase; }

void pollyufc_site_exit(struct pollyufc_site *site) { (void)site; }

// NOLINTNEXTLINE(readability-non-const-parameter): the runtime's own writes them.
uint32_t pollyufc_sample(struct pollyufc_sampler *sampler, int64_t *words, uint32_t step,
                         int64_t key, int64_t operations, uint32_t parts) {
  (void)sampler, (void)words, (void)step, (void)key, (void)operations, (void)parts;
  return 0;
}

void pollyufc_unwound(void) { puts("unwound"); }

void pollyufc_library_enter(struct pollyufc_library_call *call) { (void)call; }

void pollyufc_library_exit(struct pollyufc_library_call *call) { (void)call; }

void pollyufc_wait_begin(uint64_t bytes) { (void)bytes; }

void pollyufc_wait_end(void) {}

_Thread_local long step_count, step_sum;

long step(long value) {
  step_count++;
  return step_sum += value;
}

long other_step(long value) { return step(value); }
