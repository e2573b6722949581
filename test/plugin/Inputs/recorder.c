/* Stands in for the runtime, and prints each call that the plugin emitted. */
#include "idle_calls.h"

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

/* Library calls and waits have a recorder of their own. */
void pollyufc_library_enter(struct pollyufc_library_call *call) { (void)call; }

void pollyufc_library_exit(struct pollyufc_library_call *call) { (void)call; }

void pollyufc_wait_begin(uint64_t bytes) { (void)bytes; }

void pollyufc_wait_end(void) {}
