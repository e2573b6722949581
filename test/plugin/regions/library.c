// The shapes of numerical libraries: run-time strides, tests on data, and calls between the loops.
// RUN: %build_recorder
// RUN: %ufc_clang -O3 -g -c %s -o %t.o %report -mllvm -pollyufc-params=n=100,step=2,pitch=128
// RUN: %regions flops estimate | FileCheck %s
// RUN: %ufc_clang -O3 -g %s %recorder -o %t && %t | FileCheck %s --check-prefix=CALLS
#include <math.h>
#include <stdio.h>

// A test on data does not break the nest, so the calls are outside all its loops.
// CHECK: rank_one flops=10000 estimate=true
// CALLS: enter rank_one
// CALLS-NEXT: exit rank_one
__attribute__((noinline)) void rank_one(int n, const double *x, int step, double *a, int pitch) {
  for (int row = 0; row < n; row++) {
    double factor = x[row * step];
    if (factor != 0)
      for (int column = 0; column < n; column++)
        a[row * pitch + column] += factor * x[column * step];
  }
}

// CHECK-NEXT: norms flops=20200 estimate=false
// CALLS-NEXT: enter norms
// CALLS-NEXT: exit norms
__attribute__((noinline)) void norms(int n, const double *a, double *restrict out, int pitch) {
  for (int row = 0; row < n; row++) {
    double sum = 0;
    for (int column = 0; column < n; column++)
      sum += a[row * pitch + column] * a[row * pitch + column];
    out[row] = exp(sqrt(sum));
  }
}

// The calls stay inside a loop that may block, and the short runs skip them.
// CHECK-NEXT: sweep flops={{[0-9]+}}
// CHECK: sweep skipped: call
// CALLS-NEXT: enter sweep
// CALLS-NEXT: exit sweep
// CALLS-NEXT: row 0
// CALLS-NEXT: row 9900
// CALLS-NOT: sweep
__attribute__((noinline)) void sweep(int n, double *x) {
  for (int row = 0; row < n; row += n - 100) {
    for (int column = row; column < n; column++)
      x[column] *= 0.5;
    printf("row %d\n", row);
  }
}

static double data[20000], results[100];
static volatile int hundred = 100;

int main(void) {
  rank_one(hundred, data, 2, data + 200, 128);
  norms(hundred, data, results, 128);
  sweep(100 * hundred, data);
  return 0;
}
