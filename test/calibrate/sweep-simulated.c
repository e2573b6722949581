// The simulated device answers for an instrumented program, and its sweep refits a profile.
//
// RUN: rm -rf %t && mkdir %t && %host_cc %s -o %t/program %link_runtime
// RUN: export POLLYUFC_BACKEND=simulate POLLYUFC_STATE_DIR=%t POLLYUFC_MACHINE=skylake-sp
// RUN: pollyufc sweep --step 400 -o %t/out.csv -- %t/program | FileCheck %s
// RUN: pollyufc calibrate %t/out.csv -o %t/refit.ini | FileCheck --check-prefix=REFIT %s
//
// CHECK: Sweep of {{.*}}program (simulated)
// CHECK: 1.2 GHz {{.*}} J s best chosen
// CHECK: 2.0 GHz
// CHECK-NEXT: none {{.*}} J s
// CHECK: Best cap: 1.2 GHz, time {{[+-]0.[0-9]}}%, energy -{{[0-9.]+}}%, EDP -
// CHECK: Chosen cap: 1.2 GHz, time {{[+-]0.[0-9]}}%, energy -
// REFIT: Wrote {{.*}} (simulated)
//
// RUN: not pollyufc sweep true 2>&1 | FileCheck --check-prefix=PLAIN %s
// PLAIN: true entered no region, so there is nothing to simulate

#include <pollyufc.h>
#include <unistd.h>

int main(void) {
  pollyufc_region region = pollyufc_region_begin("compute", 2e10, 1e5, 1);
  usleep(300000);
  pollyufc_region_end(region);
  return 0;
}
