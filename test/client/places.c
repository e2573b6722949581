// Each phase of a region has the name of its own function in the trace.
//
// REQUIRES: plugin
// RUN: %ufc_clang -O3 -g -mllvm -pollyufc-transform=none %s %link_runtime -o %t
// RUN: %on_broadwell POLLYUFC_TRACE=%t.json %t && %events %t.json | FileCheck %s

#include <stdlib.h>

enum { SIZE = 100000 };

// CHECK: X "first" {{.*}}phase=0 {{.*}}line=[[@LINE+2]]
static void first(long n, double *restrict a) {
  for (long i = 0; i < n; i++)
    a[i] += 1;
}

// CHECK: X "second" {{.*}}phase=1 {{.*}}line=[[@LINE+3]]
__attribute__((noinline)) void second(double *restrict a, double *restrict b) {
  first(SIZE, a);
  for (long i = 0; i < SIZE; i++)
    b[i] += 2.5;
}

int main(void) {
  double *a = calloc(SIZE, sizeof *a), *b = calloc(SIZE, sizeof *b);
  second(a, b);
  return 0;
}
