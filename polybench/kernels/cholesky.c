/* Factors a positive definite matrix as L L', row by row. L replaces the lower triangle. */
#include "../harness.h"

#include <math.h>

#ifndef N
#define N BY_SIZE(40, 120, 400, 2000)
#endif
SIZE(n, N);

KERNEL void kernel_cholesky(SIZES(int n) double A[n][n]) {
#pragma scop
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < i; j++) {
      for (int k = 0; k < j; k++)
        A[i][j] -= A[i][k] * A[j][k];
      A[i][j] /= A[j][j];
    }
    for (int k = 0; k < i; k++)
      A[i][i] -= A[i][k] * A[i][k];
    A[i][i] = sqrt(A[i][i]);
  }
#pragma endscop
}

void harness_case(void) {
  void *A = harness_dominate(DOUBLES(n, n));
  RUN(kernel_cholesky(SIZES(n) A));
  OUTPUT(A);
}
