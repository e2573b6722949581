// The guard works through a governor too. This region reads its mock device, and takes 40% longer
// under 2 GHz, of which the profile knows nothing.
//
// RUN: %host_cc -O2 -D_GNU_SOURCE %s %link_runtime -o %t && %make_mock
// RUN: %on_mock POLLYUFC_TRACE=%t.json %t && grep -qx 2700000 %limit
// RUN: %events %t.json | FileCheck %s
// CHECK: i "guard" {{.*}} from_khz=1200000 to_khz={{[0-9]+}} slowdown_percent=

#include "Inputs/steady.h"
#include "Inputs/watch.h"

enum { KNEE_KHZ = 2000000, PLAIN_NS = 8000000, SLOWED_NS = 11200000, STEADY_COUNT = 40 };

static int region_is_slowed(void) {
  pollyufc_region region = pollyufc_region_begin("a", 1e9, 1e7, 1);
  int is_slowed = limit_read() < KNEE_KHZ;
  region_end_after(region, is_slowed ? SLOWED_NS : PLAIN_NS);
  return is_slowed;
}

/* Ends once the cap has been raised, and has cost nothing for far longer than a probe lasts. */
int main(void) {
  double end = seconds_now() + PATIENCE_SECONDS;
  for (int count = 0; count < STEADY_COUNT || !trace_has_raise();) {
    count = region_is_slowed() ? 0 : count + 1;
    if (seconds_now() > end)
      return 1;
  }
  return 0;
}
