/* Factors A as Q R by the modified Gram-Schmidt process, which overwrites A. */
#include "../harness.h"

#include <math.h>

#ifndef M
#define M BY_SIZE(20, 60, 200, 1000)
#endif
#ifndef N
#define N BY_SIZE(30, 80, 240, 1200)
#endif
SIZE(m, M);
SIZE(n, N);

KERNEL void kernel_gramschmidt(SIZES(int m, int n) double A[m][n], double R[n][n], double Q[m][n]) {
  double square;
#pragma scop
  for (int k = 0; k < n; k++) {
    square = 0;
    for (int i = 0; i < m; i++)
      square += A[i][k] * A[i][k];
    R[k][k] = sqrt(square);
    for (int i = 0; i < m; i++)
      Q[i][k] = A[i][k] / R[k][k];
    for (int j = k + 1; j < n; j++) {
      R[k][j] = 0;
      for (int i = 0; i < m; i++)
        R[k][j] += Q[i][k] * A[i][j];
      for (int i = 0; i < m; i++)
        A[i][j] -= Q[i][k] * R[k][j];
    }
  }
#pragma endscop
}

void harness_case(void) {
  void *A = harness_dominate(DOUBLES(m, n));
  void *R = harness_zero(DOUBLES(n, n));
  void *Q = DOUBLES(m, n);
  RUN(kernel_gramschmidt(SIZES(m, n) A, R, Q));
  /* A has rank m at most. Further columns of Q are rounding errors scaled to unit length. */
  harness_zero_columns(Q, m);
  OUTPUT(R);
  OUTPUT(Q);
}
