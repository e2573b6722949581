// No thread of a team enters the region of a callee whose work the team's region counts.
// RUN: %build_recorder
// DEFINE: %{run} = %ufc_clang -O2 -g -fopenmp -fverify-intermediate-code %s %recorder -o %t
// DEFINE: %{check} = env OMP_NUM_THREADS=2 %t | FileCheck %s --implicit-check-not=enter
// RUN: %{run} -DKIND=static && %{check}
// RUN: %{run} -DKIND=dynamic && %{check}
#include <stdio.h>

#ifndef KIND
#define KIND static
#endif

__attribute__((noinline)) void shift(int m, double *x) {
  for (int j = 0; j < m; j++)
    x[j] += 1;
}

// CHECK: enter rows phase=0 threads=2
// CHECK-NEXT: exit rows
__attribute__((noinline)) void rows(int n, int m, double *a) {
#pragma omp parallel for schedule(KIND)
  for (long i = 0; i < n; i++)
    shift(m, a + i * m);
}

static double data[80000];
static volatile int eight = 8, width = 10000;

// CHECK-NEXT: enter shift
// CHECK: 2 1
int main(void) {
  rows(eight, width, data);
  shift(width, data);
  printf("%g %g\n", data[0], data[79999]);
  return 0;
}
