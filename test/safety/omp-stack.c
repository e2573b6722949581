// Threads with small stacks run a function of three packed products.
// RUN: %build_it -O3 -fopenmp -mllvm -pollyufc-schedule=packed %link_runtime -o %t 2>&1 \
// RUN:   | FileCheck %s
// RUN: env OMP_NUM_THREADS=2 OMP_STACKSIZE=64K %t | grep ok
// CHECK: schedule: packed
#include <stdio.h>
#include <stdlib.h>
#define MM(A, B, C)                                                                                \
  for (int i = 0; i < n; i++)                                                                      \
    for (int j = 0; j < n; j++)                                                                    \
      for (int k = 0; k < n; k++)                                                                  \
        (A)[i][j] += (B)[i][k] * (C)[j][k];
__attribute__((noinline)) void three(int n, double A[n][n], double B[n][n], double C[n][n],
                                     double D[n][n]) {
  MM(B, A, A) MM(C, B, A) MM(D, C, B)
}
int main(int argc, char **argv) {
  int n = 3 + argc; // too small for the packed code to run
#pragma omp parallel
  three(n, calloc(n * n, 8), calloc(n * n, 8), calloc(n * n, 8), calloc(n * n, 8));
  puts("ok");
}
