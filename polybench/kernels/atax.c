/* The product of the normal equations: y = A' (A x). */
#include "../harness.h"

#ifndef M
#define M BY_SIZE(38, 116, 390, 1900)
#endif
#ifndef N
#define N BY_SIZE(42, 124, 410, 2100)
#endif
SIZE(m, M);
SIZE(n, N);

KERNEL void kernel_atax(SIZES(int m, int n) double A[m][n], double x[n], double y[n],
                        double Ax[m]) {
#pragma scop
  for (int j = 0; j < n; j++)
    y[j] = 0;
  for (int i = 0; i < m; i++) {
    Ax[i] = 0;
    for (int j = 0; j < n; j++)
      Ax[i] += A[i][j] * x[j];
    for (int j = 0; j < n; j++)
      y[j] += A[i][j] * Ax[i];
  }
#pragma endscop
}

void harness_case(void) {
  void *A = DOUBLES(m, n);
  void *x = DOUBLES(n);
  void *y = DOUBLES(n);
  void *Ax = DOUBLES(m);
  RUN(kernel_atax(SIZES(m, n) A, x, y, Ax));
  OUTPUT(y);
}
