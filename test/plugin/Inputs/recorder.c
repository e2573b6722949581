/* Stands in for the runtime, and prints each call that the plugin emitted. */
#include "client/abi.h"

#include <inttypes.h>
#include <stdio.h>

void pollyufc_site_enter(struct pollyufc_site *site, const int64_t *values, uint32_t phase,
                         uint32_t threads) {
  printf("enter %s phase=%u threads=%u cap=%u", site->function, phase, threads,
         site->fixed_cap_khz);
  for (uint32_t i = 0; i < site->size_count; i++)
    printf(" %s=%" PRId64, site->size_names[i], values[i]);
  printf("\n");
}

void pollyufc_site_switch(struct pollyufc_site *site, uint32_t phase) {
  printf("switch %s phase=%u\n", site->function, phase);
}

void pollyufc_site_exit(struct pollyufc_site *site) { printf("exit %s\n", site->function); }
