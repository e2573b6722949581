// The profile says that this region loses nothing at 1.2 GHz. On the simulated device its memory is
// far slower, so it does. The guard finds that out and raises the cap.
//
// RUN: %host_cc -O2 %s %link_runtime -o %t && %make_mock
// RUN: sed 's/^core_gb_per_s = 1.2:9, 2.8:15/core_gb_per_s = 1.2:0.3, 2.8:0.5/' \
// RUN:   %source/runtime/machines/broadwell.ini > %t.ini && grep -q 1.2:0.3 %t.ini
// RUN: %on_broadwell POLLYUFC_SIMULATED_MACHINE=%t.ini POLLYUFC_TRACE=%t.json %t
// RUN: %events %t.json | FileCheck %s
// CHECK: M "pollyufc" {{.*}} backend="simulate" simulated=true
// CHECK: X "a" {{.*}} cap_khz=1200000 model_cap_khz=1200000
// CHECK: X "a" {{.*}} cap_khz=2800000 model_cap_khz=1200000
// CHECK: i "guard" {{.*}} from_khz=1200000 to_khz=[[RAISED:2[0-7]00000]] slowdown_percent=
// CHECK: X "a" {{.*}} cap_khz=[[RAISED]] model_cap_khz=1200000
// CHECK-NOT: " cap_khz=1

#include "Inputs/watch.h"

#include <pollyufc.h>
#include <string.h>

static void regions_run(void) {
  for (int i = 0; i < 500; i++) {
    pollyufc_region region = pollyufc_region_begin("a", 1e9, 1e7, 1);
    seconds_spin(200e-6);
    pollyufc_region_end(region);
  }
}

static int trace_has_raise(void) {
  FILE *trace = fopen(getenv("POLLYUFC_TRACE"), "r");
  char line[1024];
  int found = 0;
  while (!found && fgets(line, sizeof line, trace))
    found = strstr(line, "\"name\":\"guard\"") != NULL;
  fclose(trace);
  return found;
}

int main(void) {
  double end = seconds_now() + PATIENCE_SECONDS;
  do
    regions_run();
  while (!trace_has_raise() && seconds_now() < end);
  regions_run();
  return 0;
}
