// However the calls are placed around a function's nests, and however few entries are timed, the
// trace's flops add up.
//
// REQUIRES: plugin
// RUN: %ufc_clang -O3 %s %link_runtime -o %t
// RUN: %on_broadwell POLLYUFC_TRACE=%t.json %t && %events %t.json | FileCheck %s
// RUN: %ufc_clang -O3 -mllvm -pollyufc-transform=none %s %link_runtime -o %t
// RUN: %on_broadwell POLLYUFC_TRACE=%t.json %t && %events %t.json | FileCheck %s
// CHECK: total "alternate" count={{[0-9]+}} flops=54000000{{$}}
// CHECK: total "sequence" count={{[0-9]+}} flops=30000000{{$}}

#include <stdlib.h>

__attribute__((noinline)) void sequence(long n, double *restrict a, double *restrict b) {
  for (long i = 0; i < n; i++)
    a[i] += b[i];
  for (long i = 0; i < n; i++)
    b[i] += 2.5 * a[n - 1 - i];
}

__attribute__((noinline)) void alternate(long steps, long n, double *restrict a,
                                         double *restrict b) {
  for (long step = 0; step < steps; step++) {
    for (long i = 0; i < n; i++)
      a[i] += b[i];
    for (long i = 0; i < n; i++)
      b[i] += 2.5 * a[n - 1 - i];
  }
}

int main(void) {
  double *a = calloc(4000000, sizeof *a), *b = calloc(4000000, sizeof *b);
  for (int i = 0; i < 1000; i++)
    sequence(10000, a, b);
  alternate(1000, 2000, a, b);
  alternate(4, 4000000, a, b);
  return 0;
}
