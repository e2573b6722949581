/* For a stand-in for the runtime that samples nothing and times no mark. */
#ifndef POLLYUFC_TEST_PLUGIN_IDLE_CALLS_H
#define POLLYUFC_TEST_PLUGIN_IDLE_CALLS_H

#include "client/abi.h"
#include "client/sampler.h"

/* With SAMPLES, the real runtime is linked too, and does this. */
#ifndef SAMPLES
// NOLINTNEXTLINE(readability-non-const-parameter): the runtime's own writes them.
uint32_t pollyufc_sample(struct pollyufc_sampler *sampler, int64_t *words, uint32_t step,
                         int64_t key, int64_t operations, uint32_t parts) {
  (void)sampler, (void)words, (void)step, (void)key, (void)operations, (void)parts;
  return 0;
}
#endif

int64_t pollyufc_mark_enter(struct pollyufc_mark *mark, uint32_t threads) {
  (void)mark, (void)threads;
  return 0;
}

void pollyufc_mark_exit(struct pollyufc_mark *mark) { (void)mark; }

int64_t pollyufc_progress(struct pollyufc_site *site) {
  (void)site;
  return INT64_MAX;
}

#endif
