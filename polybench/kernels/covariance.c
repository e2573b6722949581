/* The sample covariance C of m variables, from the n observations in the rows of X. */
#include "../harness.h"

#ifndef M
#define M BY_SIZE(28, 80, 240, 1200)
#endif
#ifndef N
#define N BY_SIZE(32, 100, 260, 1400)
#endif
SIZE(m, M);
SIZE(n, N);

KERNEL void kernel_covariance(SIZES(int m, int n) double X[n][m], double C[m][m], double mean[m]) {
  const double count = n;
#pragma scop
  for (int j = 0; j < m; j++) {
    mean[j] = 0;
    for (int i = 0; i < n; i++)
      mean[j] += X[i][j];
    mean[j] /= count;
  }
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++)
      X[i][j] -= mean[j];
  for (int i = 0; i < m; i++)
    for (int j = i; j < m; j++) {
      C[i][j] = 0;
      for (int k = 0; k < n; k++)
        C[i][j] += X[k][i] * X[k][j];
      C[i][j] /= count - 1;
      C[j][i] = C[i][j];
    }
#pragma endscop
}

void harness_case(void) {
  void *X = DOUBLES(n, m);
  void *C = DOUBLES(m, m);
  void *mean = DOUBLES(m);
  RUN(kernel_covariance(SIZES(m, n) X, C, mean));
  OUTPUT(C);
}
