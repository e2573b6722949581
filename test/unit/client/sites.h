/* Made-up regions for the fake traffic model, on the profile broadwell. */
#ifndef POLLYUFC_TEST_UNIT_CLIENT_SITES_H
#define POLLYUFC_TEST_UNIT_CLIENT_SITES_H

#include "fakes.h"

#include "client/abi.h"

#include <stdbool.h>
#include <string.h>

enum { LOWEST_KHZ = 1200000, HIGHEST_KHZ = 2800000, SHORT = 10000, US = 1000, MS = 1000 * US };
static const int64_t LONG = INT64_C(1) << 32;

/* Sites with different functions are different regions. */
static inline struct pollyufc_site site_make(const char *function, const char *phases) {
  return (struct pollyufc_site){.version = POLLYUFC_SITE_VERSION,
                                .max_slowdown_percent = 5,
                                .summary = (const uint8_t *)phases,
                                .summary_bytes = strlen(phases),
                                .function = function,
                                .size_count = FAKE_SIZES,
                                .address_count = 2};
}

/* Runs one execution, and returns the request that stood in it. */
static inline uint32_t site_run_on(struct pollyufc_site *site, const int64_t *values, int64_t ns) {
  pollyufc_site_enter(site, values, 0, 1);
  uint32_t request_khz = fake.request_khz;
  fake.now_ns += ns;
  pollyufc_site_exit(site);
  return request_khz;
}

static inline uint32_t site_run(struct pollyufc_site *site, int64_t operations, int64_t ns) {
  return site_run_on(site, (int64_t[]){0, operations, 0, 0}, ns);
}

#endif
