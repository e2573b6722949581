/* C = alpha A B + beta C, for a symmetric A of which the lower triangle is stored. */
#include "../harness.h"

#ifndef M
#define M BY_SIZE(20, 60, 200, 1000)
#endif
#ifndef N
#define N BY_SIZE(30, 80, 240, 1200)
#endif
SIZE(m, M);
SIZE(n, N);

KERNEL void kernel_symm(SIZES(int m, int n) double alpha, double beta, double C[m][n],
                        double A[m][m], double B[m][n]) {
  double below;
#pragma scop
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      below = 0;
      for (int k = 0; k < i; k++) {
        C[k][j] += alpha * B[i][j] * A[i][k];
        below += B[k][j] * A[i][k];
      }
      C[i][j] = beta * C[i][j] + alpha * B[i][j] * A[i][i] + alpha * below;
    }
#pragma endscop
}

void harness_case(void) {
  void *C = DOUBLES(m, n);
  void *A = DOUBLES(m, m);
  void *B = DOUBLES(m, n);
  RUN(kernel_symm(SIZES(m, n) 1.5, 1.25, C, A, B));
  OUTPUT(C);
}
