/* B = alpha L' B, for a lower triangular L with a unit diagonal. */
#include "../harness.h"

#ifndef M
#define M BY_SIZE(20, 60, 200, 1000)
#endif
#ifndef N
#define N BY_SIZE(30, 80, 240, 1200)
#endif
SIZE(m, M);
SIZE(n, N);

KERNEL void kernel_trmm(SIZES(int m, int n) double alpha, double L[m][m], double B[m][n]) {
#pragma scop
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      for (int k = i + 1; k < m; k++)
        B[i][j] += L[k][i] * B[k][j];
      B[i][j] *= alpha;
    }
#pragma endscop
}

void harness_case(void) {
  void *L = DOUBLES(m, m);
  void *B = DOUBLES(m, n);
  RUN(kernel_trmm(SIZES(m, n) 1.5, L, B));
  OUTPUT(B);
}
