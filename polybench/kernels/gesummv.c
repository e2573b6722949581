/* The sum of two matrix-vector products: y = alpha A x + beta B x. */
#include "../harness.h"

#ifndef N
#define N BY_SIZE(30, 90, 250, 1300)
#endif
SIZE(n, N);

KERNEL void kernel_gesummv(SIZES(int n) double alpha, double beta, double A[n][n], double B[n][n],
                           double Ax[n], double x[n], double y[n]) {
#pragma scop
  for (int i = 0; i < n; i++) {
    Ax[i] = 0;
    y[i] = 0;
    for (int j = 0; j < n; j++) {
      Ax[i] += A[i][j] * x[j];
      y[i] += B[i][j] * x[j];
    }
    y[i] = alpha * Ax[i] + beta * y[i];
  }
#pragma endscop
}

void harness_case(void) {
  void *A = DOUBLES(n, n);
  void *B = DOUBLES(n, n);
  void *Ax = DOUBLES(n);
  void *x = DOUBLES(n);
  void *y = DOUBLES(n);
  RUN(kernel_gesummv(SIZES(n) 1.5, 1.25, A, B, Ax, x, y));
  OUTPUT(y);
}
