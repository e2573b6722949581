// A packed product takes no stack, so a deep recursion still fits.
// RUN: %build_it -O3 -mllvm -pollyufc-schedule=packed -Wframe-larger-than=1024 -Werror \
// RUN:   %link_runtime -o %t 2>&1 | FileCheck %s
// RUN: %t | grep ok
// CHECK: schedule: packed
#include <stdio.h>
#include <stdlib.h>
void node(int depth, int n, double A[n][n], double B[n][n], double C[n][n]);
void children(int depth, int n, void *A, void *B, void *C) {
  if (depth > 0)
    node(depth - 1, n, A, B, C);
}
void node(int depth, int n, double A[n][n], double B[n][n], double C[n][n]) {
  children(depth, n, A, B, C);
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        A[i][j] += B[i][k] * C[j][k];
}
int main(int argc, char **argv) {
  int n = 3 + argc;
  node(200, n, calloc(n * n, 8), calloc(n * n, 8), calloc(n * n, 8));
  puts("ok");
}
