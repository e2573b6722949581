/* A matrix and its transpose, each times a vector: x += A u and y += A' v. */
#include "../harness.h"

#ifndef N
#define N BY_SIZE(40, 120, 400, 2000)
#endif
SIZE(n, N);

KERNEL void kernel_mvt(SIZES(int n) double x[n], double y[n], double u[n], double v[n],
                       double A[n][n]) {
#pragma scop
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      x[i] += A[i][j] * u[j];
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      y[i] += A[j][i] * v[j];
#pragma endscop
}

void harness_case(void) {
  void *x = DOUBLES(n);
  void *y = DOUBLES(n);
  void *u = DOUBLES(n);
  void *v = DOUBLES(n);
  void *A = DOUBLES(n, n);
  RUN(kernel_mvt(SIZES(n) x, y, u, v, A));
  OUTPUT(x);
  OUTPUT(y);
}
