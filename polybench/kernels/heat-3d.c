/* The heat equation in three dimensions, by two explicit steps at a time. */
#include "../harness.h"

#ifndef TSTEPS
#define TSTEPS BY_SIZE(20, 40, 100, 500)
#endif
#ifndef N
#define N BY_SIZE(10, 20, 40, 120)
#endif
SIZE(tsteps, TSTEPS);
SIZE(n, N);

KERNEL void kernel_heat_3d(SIZES(int tsteps, int n) double A[n][n][n], double B[n][n][n]) {
#pragma scop
  for (int t = 0; t < tsteps; t++) {
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++)
        for (int k = 1; k < n - 1; k++)
          B[i][j][k] = 0.125 * (A[i + 1][j][k] - 2 * A[i][j][k] + A[i - 1][j][k]) +
                       0.125 * (A[i][j + 1][k] - 2 * A[i][j][k] + A[i][j - 1][k]) +
                       0.125 * (A[i][j][k + 1] - 2 * A[i][j][k] + A[i][j][k - 1]) + A[i][j][k];
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++)
        for (int k = 1; k < n - 1; k++)
          A[i][j][k] = 0.125 * (B[i + 1][j][k] - 2 * B[i][j][k] + B[i - 1][j][k]) +
                       0.125 * (B[i][j + 1][k] - 2 * B[i][j][k] + B[i][j - 1][k]) +
                       0.125 * (B[i][j][k + 1] - 2 * B[i][j][k] + B[i][j][k - 1]) + B[i][j][k];
  }
#pragma endscop
}

void harness_case(void) {
  void *A = DOUBLES(n, n, n);
  void *B = DOUBLES(n, n, n);
  RUN(kernel_heat_3d(SIZES(tsteps, n) A, B));
  OUTPUT(A);
}
