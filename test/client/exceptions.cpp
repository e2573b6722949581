// An exception ends a scoped region.
//
// RUN: %host_cc -x c++ %s %link_runtime -lstdc++ -o %t
// RUN: %make_mock && %on_mock %t | FileCheck %s
// CHECK: limit 1200000
// CHECK-NEXT: limit 2700000

#include "Inputs/watch.h"

#include <pollyufc.h>

int main() {
  try {
    pollyufc::scoped_region region("throws", 1e12, 0);
    limit_await(1200000);
    throw 1;
  } catch (int) {
    limit_await(2700000);
  }
  return 0;
}
