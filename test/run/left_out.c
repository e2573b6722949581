// The loops that no model fits are ranked by time, with their reasons, in `run` and in its trace.
//
// REQUIRES: plugin
// RUN: pollyufc-clang -O2 -g %s -o %t
// RUN: %on_broadwell pollyufc run --simulate --trace %t.json %t | FileCheck %s --check-prefixes=CHECK,VIEW
// RUN: pollyufc report %t.json 2>&1 | FileCheck %s --implicit-check-not='unknown keys'
//
// CHECK:      Of the wall time, 0% was modelled, {{[1-9][0-9]+}}% learned
// CHECK:      Loops and calls that no model fits
// CHECK-NEXT: {{[1-9][0-9]+}}% {{.*}} spin left_out.c:{{[0-9]+}}: it {{.+}}
// CHECK-NEXT: To change that, {{.+}}
// VIEW:       A 3 {{.*}} - - - - {{.*}} spin left_out.c:{{[0-9]+}} (learned
// VIEW:       time {{[0-9.]+ m?s}} unavailable

#include <time.h>

__attribute__((noinline)) static void spin(void) {
  for (clock_t end = clock() + CLOCKS_PER_SEC / 10; clock() < end;)
    ;
}

int main(void) {
  spin();
  spin();
  spin();
}
