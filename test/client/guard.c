// The profile says that this region loses nothing at 1.2 GHz. On the simulated device its memory is
// far slower, so it does. The guard finds that out and raises the cap until the limit of 5% holds.
//
// RUN: %host_cc -O2 -D_GNU_SOURCE %s %link_runtime -o %t && %make_mock
// RUN: sed 's/^core_gb_per_s = 1.2:9, 2.8:15/core_gb_per_s = 1.2:0.45, 2.8:0.5/' \
// RUN:   %source/runtime/machines/broadwell.ini > %t.ini && grep -q 1.2:0.45 %t.ini
// RUN: %on_broadwell POLLYUFC_SIMULATED_MACHINE=%t.ini POLLYUFC_TRACE=%t.json %t
// RUN: %events %t.json | FileCheck %s
// RUN: %python -c 'import json, statistics, sys; events = json.load(sys.stdin)["traceEvents"]; \
// RUN:   capped = [e for e in events if e["ph"] == "X" and e["args"]["applied_khz"] < 2800000]; \
// RUN:   ratios = [e["args"]["simulated_seconds"] * 1e6 / e["dur"] for e in capped]; \
// RUN:   assert max(ratios) > 1.08 and statistics.median(ratios[-200:]) < 1.05, ratios' < %t.json
// CHECK: M "pollyufc" {{.*}} backend="simulate" simulated=true
// CHECK: X "a" {{.*}} cap_khz=1200000 model_cap_khz=1200000
// CHECK: X "a" {{.*}} cap_khz=2800000 model_cap_khz=1200000
// CHECK: i "guard" {{.*}} from_khz=1200000 to_khz={{(1[6-9]|2[0-7])00000}} slowdown_percent=
// CHECK: X "a" {{.*}} cap_khz={{(1[6-9]|2[0-7])00000}} model_cap_khz=1200000
// CHECK: i "curve" {{.*}} confidence="measured" cap_khz={{(1[6-9]|2[0-7])00000}}

#include "Inputs/steady.h"
#include "Inputs/watch.h"

static void regions_run(void) {
  for (int i = 0; i < 500; i++)
    region_end_after(pollyufc_region_begin("a", 1e9, 1e7, 1), 200000);
}

int main(void) {
  double end = seconds_now() + PATIENCE_SECONDS;
  do
    regions_run();
  while (!trace_has_raise() && seconds_now() < end);
  for (int i = 0; i < 5; i++)
    regions_run();
  return 0;
}
