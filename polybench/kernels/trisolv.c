/* Solves L x = b by forward substitution, for a lower triangular L. */
#include "../harness.h"

#ifndef N
#define N BY_SIZE(40, 120, 400, 2000)
#endif
SIZE(n, N);

KERNEL void kernel_trisolv(SIZES(int n) double L[n][n], double x[n], double b[n]) {
#pragma scop
  for (int i = 0; i < n; i++) {
    x[i] = b[i];
    for (int j = 0; j < i; j++)
      x[i] -= L[i][j] * x[j];
    x[i] /= L[i][i];
  }
#pragma endscop
}

void harness_case(void) {
  void *L = harness_dominate(DOUBLES(n, n));
  void *x = DOUBLES(n);
  void *b = DOUBLES(n);
  RUN(kernel_trisolv(SIZES(n) L, x, b));
  OUTPUT(x);
}
