/* Jacobi's iteration with a three-point stencil, two sweeps at a time. */
#include "../harness.h"

#ifndef TSTEPS
#define TSTEPS BY_SIZE(20, 40, 100, 500)
#endif
#ifndef N
#define N BY_SIZE(30, 120, 400, 2000)
#endif
SIZE(tsteps, TSTEPS);
SIZE(n, N);

KERNEL void kernel_jacobi_1d(SIZES(int tsteps, int n) double A[n], double B[n]) {
#pragma scop
  for (int t = 0; t < tsteps; t++) {
    for (int i = 1; i < n - 1; i++)
      B[i] = (1.0 / 3) * (A[i - 1] + A[i] + A[i + 1]);
    for (int i = 1; i < n - 1; i++)
      A[i] = (1.0 / 3) * (B[i - 1] + B[i] + B[i + 1]);
  }
#pragma endscop
}

void harness_case(void) {
  void *A = DOUBLES(n);
  void *B = DOUBLES(n);
  RUN(kernel_jacobi_1d(SIZES(tsteps, n) A, B));
  OUTPUT(A);
}
