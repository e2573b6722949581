/* Stands in for the runtime under cachegrind, where only the kernel may touch memory. */
#include "client/abi.h"
#include "client/sampler.h"

int64_t pollyufc_site_enter(struct pollyufc_site *site, const int64_t *values, uint32_t phase,
                            uint32_t threads) {
  (void)site;
  (void)values;
  (void)phase;
  (void)threads;
  return 0;
}

void pollyufc_site_switch(struct pollyufc_site *site, uint32_t phase) {
  (void)site;
  (void)phase;
}

void pollyufc_site_exit(struct pollyufc_site *site) { (void)site; }

// NOLINTNEXTLINE(readability-non-const-parameter): the runtime's own writes them.
uint32_t pollyufc_sample(struct pollyufc_sampler *sampler, int64_t *words, uint32_t step,
                         int64_t key, int64_t operations, uint32_t parts) {
  (void)sampler, (void)words, (void)step, (void)key, (void)operations, (void)parts;
  return 0;
}

int64_t pollyufc_mark_enter(struct pollyufc_mark *mark, uint32_t threads) {
  (void)mark, (void)threads;
  return 0;
}

void pollyufc_mark_exit(struct pollyufc_mark *mark) { (void)mark; }

int64_t pollyufc_progress(struct pollyufc_site *site) {
  (void)site;
  return INT64_MAX;
}
