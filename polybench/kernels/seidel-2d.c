/* The Gauss-Seidel iteration with a nine-point stencil, in place. */
#include "../harness.h"

#ifndef TSTEPS
#define TSTEPS BY_SIZE(20, 40, 100, 500)
#endif
#ifndef N
#define N BY_SIZE(40, 120, 400, 2000)
#endif
SIZE(tsteps, TSTEPS);
SIZE(n, N);

KERNEL void kernel_seidel_2d(SIZES(int tsteps, int n) double A[n][n]) {
#pragma scop
  for (int t = 0; t < tsteps; t++)
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++)
        A[i][j] = (A[i - 1][j - 1] + A[i - 1][j] + A[i - 1][j + 1] + A[i][j - 1] + A[i][j] +
                   A[i][j + 1] + A[i + 1][j - 1] + A[i + 1][j] + A[i + 1][j + 1]) /
                  9;
#pragma endscop
}

void harness_case(void) {
  void *A = DOUBLES(n, n);
  RUN(kernel_seidel_2d(SIZES(tsteps, n) A));
  OUTPUT(A);
}
