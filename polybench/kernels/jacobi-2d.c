/* Jacobi's iteration with a five-point stencil, two sweeps at a time. */
#include "../harness.h"

#ifndef TSTEPS
#define TSTEPS BY_SIZE(20, 40, 100, 500)
#endif
#ifndef N
#define N BY_SIZE(30, 90, 250, 1300)
#endif
SIZE(tsteps, TSTEPS);
SIZE(n, N);

KERNEL void kernel_jacobi_2d(SIZES(int tsteps, int n) double A[n][n], double B[n][n]) {
#pragma scop
  for (int t = 0; t < tsteps; t++) {
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++)
        B[i][j] = 0.2 * (A[i][j] + A[i][j - 1] + A[i][j + 1] + A[i + 1][j] + A[i - 1][j]);
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++)
        A[i][j] = 0.2 * (B[i][j] + B[i][j - 1] + B[i][j + 1] + B[i + 1][j] + B[i - 1][j]);
  }
#pragma endscop
}

void harness_case(void) {
  void *A = DOUBLES(n, n);
  void *B = DOUBLES(n, n);
  RUN(kernel_jacobi_2d(SIZES(tsteps, n) A, B));
  OUTPUT(A);
}
