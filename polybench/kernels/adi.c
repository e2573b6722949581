/* Heat flow on a square by Peaceman and Rachford's alternating directions. Each half step solves a
 * tridiagonal system for each line; p and q are the coefficients of its forward sweep. */
#include "../harness.h"

#ifndef TSTEPS
#define TSTEPS BY_SIZE(20, 40, 100, 500)
#endif
#ifndef N
#define N BY_SIZE(20, 60, 200, 1000)
#endif
SIZE(tsteps, TSTEPS);
SIZE(n, N);

KERNEL void kernel_adi(SIZES(int tsteps, int n) double u[n][n], double v[n][n], double p[n][n],
                       double q[n][n]) {
  /* Half the mesh ratio along each axis, for diffusivities of 2 and 1. */
  const double rx = (double)n * n / tsteps, ry = rx / 2;
  /* The diagonals of the implicit and of the explicit operators. */
  const double dx = 1 + 2 * rx, dy = 1 + 2 * ry, ex = 1 - 2 * rx, ey = 1 - 2 * ry;
#pragma scop
  for (int t = 0; t < tsteps; t++) {
    for (int i = 1; i < n - 1; i++) {
      v[0][i] = 1;
      p[i][0] = 0;
      q[i][0] = v[0][i];
      for (int j = 1; j < n - 1; j++) {
        p[i][j] = rx / (dx - rx * p[i][j - 1]);
        q[i][j] = (ry * u[j][i - 1] + ey * u[j][i] + ry * u[j][i + 1] + rx * q[i][j - 1]) /
                  (dx - rx * p[i][j - 1]);
      }
      v[n - 1][i] = 1;
      for (int j = n - 2; j >= 1; j--)
        v[j][i] = p[i][j] * v[j + 1][i] + q[i][j];
    }
    for (int i = 1; i < n - 1; i++) {
      u[i][0] = 1;
      p[i][0] = 0;
      q[i][0] = u[i][0];
      for (int j = 1; j < n - 1; j++) {
        p[i][j] = ry / (dy - ry * p[i][j - 1]);
        q[i][j] = (rx * v[i - 1][j] + ex * v[i][j] + rx * v[i + 1][j] + ry * q[i][j - 1]) /
                  (dy - ry * p[i][j - 1]);
      }
      u[i][n - 1] = 1;
      for (int j = n - 2; j >= 1; j--)
        u[i][j] = p[i][j] * u[i][j + 1] + q[i][j];
    }
  }
#pragma endscop
}

void harness_case(void) {
  void *u = DOUBLES(n, n);
  void *v = DOUBLES(n, n);
  void *p = DOUBLES(n, n);
  void *q = DOUBLES(n, n);
  RUN(kernel_adi(SIZES(tsteps, n) u, v, p, q));
  OUTPUT(u);
}
