/* Stands in for the runtime under cachegrind, where only the kernel may touch memory. */
#include "../../plugin/Inputs/idle_calls.h"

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
