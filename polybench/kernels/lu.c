/* Factors A as L U in place, row by row and without pivoting. L has a unit diagonal. */
#include "../harness.h"

#ifndef N
#define N BY_SIZE(40, 120, 400, 2000)
#endif
SIZE(n, N);

KERNEL void kernel_lu(SIZES(int n) double A[n][n]) {
#pragma scop
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < i; j++) {
      for (int k = 0; k < j; k++)
        A[i][j] -= A[i][k] * A[k][j];
      A[i][j] /= A[j][j];
    }
    for (int j = i; j < n; j++)
      for (int k = 0; k < i; k++)
        A[i][j] -= A[i][k] * A[k][j];
  }
#pragma endscop
}

void harness_case(void) {
  void *A = harness_dominate(DOUBLES(n, n));
  RUN(kernel_lu(SIZES(n) A));
  OUTPUT(A);
}
