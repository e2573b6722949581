/* Maxwell's equations on Yee's grid in two dimensions, driven by a source along one edge. */
#include "../harness.h"

#ifndef TMAX
#define TMAX BY_SIZE(20, 40, 100, 500)
#endif
#ifndef NX
#define NX BY_SIZE(20, 60, 200, 1000)
#endif
#ifndef NY
#define NY BY_SIZE(30, 80, 240, 1200)
#endif
SIZE(tmax, TMAX);
SIZE(nx, NX);
SIZE(ny, NY);

KERNEL void kernel_fdtd_2d(SIZES(int tmax, int nx, int ny) double ex[nx][ny], double ey[nx][ny],
                           double hz[nx][ny], double source[tmax]) {
#pragma scop
  for (int t = 0; t < tmax; t++) {
    for (int j = 0; j < ny; j++)
      ey[0][j] = source[t];
    for (int i = 1; i < nx; i++)
      for (int j = 0; j < ny; j++)
        ey[i][j] -= 0.5 * (hz[i][j] - hz[i - 1][j]);
    for (int i = 0; i < nx; i++)
      for (int j = 1; j < ny; j++)
        ex[i][j] -= 0.5 * (hz[i][j] - hz[i][j - 1]);
    for (int i = 0; i < nx - 1; i++)
      for (int j = 0; j < ny - 1; j++)
        hz[i][j] -= 0.7 * (ex[i][j + 1] - ex[i][j] + ey[i + 1][j] - ey[i][j]);
  }
#pragma endscop
}

void harness_case(void) {
  void *ex = DOUBLES(nx, ny);
  void *ey = DOUBLES(nx, ny);
  void *hz = DOUBLES(nx, ny);
  void *source = DOUBLES(tmax);
  RUN(kernel_fdtd_2d(SIZES(tmax, nx, ny) ex, ey, hz, source));
  OUTPUT(ex);
  OUTPUT(ey);
  OUTPUT(hz);
}
