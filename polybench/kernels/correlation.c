/* Pearson's correlation R of m variables, from the n observations in the rows of X. */
#include "../harness.h"

#include <math.h>

#ifndef M
#define M BY_SIZE(28, 80, 240, 1200)
#endif
#ifndef N
#define N BY_SIZE(32, 100, 260, 1400)
#endif
SIZE(m, M);
SIZE(n, N);

KERNEL void kernel_correlation(SIZES(int m, int n) double X[n][m], double R[m][m], double mean[m],
                               double spread[m]) {
  const double count = n;
  const double least_spread = 0.1; /* a variable that varies less is not scaled */
#pragma scop
  for (int j = 0; j < m; j++) {
    mean[j] = 0;
    for (int i = 0; i < n; i++)
      mean[j] += X[i][j];
    mean[j] /= count;
  }
  for (int j = 0; j < m; j++) {
    spread[j] = 0;
    for (int i = 0; i < n; i++)
      spread[j] += (X[i][j] - mean[j]) * (X[i][j] - mean[j]);
    spread[j] /= count;
    spread[j] = sqrt(spread[j]);
    spread[j] = spread[j] <= least_spread ? 1 : spread[j];
  }
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) {
      X[i][j] -= mean[j];
      X[i][j] /= sqrt(count) * spread[j];
    }
  for (int i = 0; i < m - 1; i++) {
    R[i][i] = 1;
    for (int j = i + 1; j < m; j++) {
      R[i][j] = 0;
      for (int k = 0; k < n; k++)
        R[i][j] += X[k][i] * X[k][j];
      R[j][i] = R[i][j];
    }
  }
  R[m - 1][m - 1] = 1;
#pragma endscop
}

void harness_case(void) {
  void *X = DOUBLES(n, m);
  void *R = DOUBLES(m, m);
  void *mean = DOUBLES(m);
  void *spread = DOUBLES(m);
  RUN(kernel_correlation(SIZES(m, n) X, R, mean, spread));
  OUTPUT(R);
}
