// Marked regions are capped, nested ones too, and the limit that was found comes back. The static
// library does the same, and both show only their public names.
//
// RUN: %host_cc %s %link_runtime -o %t
// RUN: %make_mock && %on_mock %t | FileCheck %s && grep -qx 2700000 %limit
// RUN: %host_cc %s %build/lib/libPollyUFCRuntime.a -lm -o %t
// RUN: %make_mock && %on_mock %t | FileCheck %s && grep -qx 2700000 %limit
// CHECK: limit 1200000
// CHECK-NEXT: limit 2700000
// CHECK-NEXT: limit 1200000
// CHECK-NEXT: limit 2700000
// CHECK-NEXT: limit 1200000
//
// RUN: llvm-nm -gj --defined-only %build/lib/libPollyUFCRuntime.a \
// RUN:   | not grep -Ev '^(pollyufc|___asan|__odr_asan|$)'
// RUN: llvm-nm -Dj --defined-only %build/lib/libPollyUFCRuntime.so | not grep -v ^pollyufc_

#include "Inputs/watch.h"

#include <pollyufc.h>

int main(void) {
  pollyufc_region computes = pollyufc_region_begin("computes", 1e12, 1e6, 1);
  limit_await(1200000);
  pollyufc_region streams = pollyufc_region_begin("streams", 1e6, 1e12, 1);
  limit_await(2700000);
  pollyufc_region_end(streams);
  limit_await(1200000);
  pollyufc_region_end(computes);
  limit_await(2700000);

  pollyufc_region_begin("is never ended", 1e12, 1e6, 1);
  limit_await(1200000);
  return 0;
}
