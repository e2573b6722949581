// Annotations leave a function alone or fix its cap, also where it would be inlined.
// RUN: %build_recorder
// RUN: %ufc_clang -O3 -g -I%source/runtime/include %s %recorder -o %t %report
// RUN: %regions cap_khz | FileCheck %s --implicit-check-not='cap_khz={{2|1[^8]}}'
// RUN: %t | FileCheck %s --check-prefix=CALLS --implicit-check-not=untouched --implicit-check-not=cap=0
// RUN: not %ufc_clang -O3 -I%source/runtime/include -DCAP=1800 -c %s -o %t.o 2>&1 \
// RUN:   | FileCheck %s --check-prefix=BAD
#include <pollyufc.h>

#ifndef CAP
#define CAP 1800000
#endif

double data[100000];

// This nest would be rescheduled before it is inlined.
static inline void by_columns(void) {
  for (int column = 0; column < 100; column++)
    for (int row = 0; row < 1000; row++)
      data[100 * row + column] += 2;
}

POLLYUFC_OFF static void untouched(void) {
  by_columns();
  for (int i = 0; i < 100000; i++)
    data[i] += 1;
}

// CHECK: cap_khz=1800000
// CHECK: untouched skipped: annotated
// CALLS: enter {{.*}} phase=0 threads=1 cap=1800000
// BAD: error: pollyufc: unknown annotation 'pollyufc:cap_khz=1800' on pinned; choose pollyufc:off, or
POLLYUFC_FIXED_CAP(CAP) static void pinned(void) {
  for (int i = 0; i < 100000; i++)
    data[i] *= 3;
  by_columns();
}

int main(void) {
  untouched();
  pinned();
  return 0;
}
