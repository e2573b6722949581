/* The symmetric rank-k update of a lower triangle: C = alpha A A' + beta C. */
#include "../harness.h"

#ifndef M
#define M BY_SIZE(20, 60, 200, 1000)
#endif
#ifndef N
#define N BY_SIZE(30, 80, 240, 1200)
#endif
SIZE(m, M);
SIZE(n, N);

KERNEL void kernel_syrk(SIZES(int m, int n) double alpha, double beta, double C[n][n],
                        double A[n][m]) {
#pragma scop
  for (int i = 0; i < n; i++) {
    for (int j = 0; j <= i; j++)
      C[i][j] *= beta;
    for (int k = 0; k < m; k++)
      for (int j = 0; j <= i; j++)
        C[i][j] += alpha * A[i][k] * A[j][k];
  }
#pragma endscop
}

void harness_case(void) {
  void *C = DOUBLES(n, n);
  void *A = DOUBLES(n, m);
  RUN(kernel_syrk(SIZES(m, n) 1.5, 1.25, C, A));
  OUTPUT(C);
}
