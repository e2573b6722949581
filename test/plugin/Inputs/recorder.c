/* Stands in for the runtime, and prints each call that the plugin emitted. */
#include "client/abi.h"
#include "client/sampler.h"

#include <inttypes.h>
#include <stdio.h>

int64_t pollyufc_site_enter(struct pollyufc_site *site, const int64_t *values, uint32_t phase,
                            uint32_t threads) {
  printf("enter %s phase=%u threads=%u cap=%u", site->function, phase, threads,
         site->fixed_cap_khz);
  for (uint32_t i = 0; i < site->size_count; i++)
    printf(" %s=%" PRId64, site->size_names[i], values[i]);
  printf("\n");
  return 0;
}

void pollyufc_site_switch(struct pollyufc_site *site, uint32_t phase) {
  printf("switch %s phase=%u\n", site->function, phase);
}

void pollyufc_site_exit(struct pollyufc_site *site) { printf("exit %s\n", site->function); }

/* With SAMPLES, the real runtime is linked too, and does this. */
#ifndef SAMPLES
// NOLINTNEXTLINE(readability-non-const-parameter): the runtime's own writes them.
uint32_t pollyufc_sample(struct pollyufc_sampler *sampler, int64_t *words, uint32_t step,
                         int64_t key, int64_t operations, uint32_t parts) {
  (void)sampler, (void)words, (void)step, (void)key, (void)operations, (void)parts;
  return 0;
}
#endif

/* Library calls and waits have a recorder of their own. */
void pollyufc_library_enter(struct pollyufc_library_call *call) { (void)call; }

void pollyufc_library_exit(struct pollyufc_library_call *call) { (void)call; }

void pollyufc_wait_begin(uint64_t bytes) { (void)bytes; }

void pollyufc_wait_end(void) {}

int64_t pollyufc_mark_enter(struct pollyufc_mark *mark, uint32_t threads) {
  (void)mark, (void)threads;
  return 0;
}

void pollyufc_mark_exit(struct pollyufc_mark *mark) { (void)mark; }

int64_t pollyufc_progress(struct pollyufc_site *site) {
  (void)site;
  return INT64_MAX;
}
