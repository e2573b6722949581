/* A rank-two update and two products: A += u1 v1' + u2 v2', x += beta A' y + z, w += alpha A x. */
#include "../harness.h"

#ifndef N
#define N BY_SIZE(40, 120, 400, 2000)
#endif
SIZE(n, N);

KERNEL void kernel_gemver(SIZES(int n) double alpha, double beta, double A[n][n], double u1[n],
                          double v1[n], double u2[n], double v2[n], double w[n], double x[n],
                          double y[n], double z[n]) {
#pragma scop
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      A[i][j] = A[i][j] + u1[i] * v1[j] + u2[i] * v2[j];
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      x[i] += beta * A[j][i] * y[j];
  for (int i = 0; i < n; i++)
    x[i] += z[i];
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      w[i] += alpha * A[i][j] * x[j];
#pragma endscop
}

void harness_case(void) {
  void *A = DOUBLES(n, n);
  void *u1 = DOUBLES(n);
  void *v1 = DOUBLES(n);
  void *u2 = DOUBLES(n);
  void *v2 = DOUBLES(n);
  void *w = DOUBLES(n);
  void *x = DOUBLES(n);
  void *y = DOUBLES(n);
  void *z = DOUBLES(n);
  RUN(kernel_gemver(SIZES(n) 1.5, 1.25, A, u1, v1, u2, v2, w, x, y, z));
  OUTPUT(x);
  OUTPUT(w);
}
