// Polly's SCoP builder takes minutes over these 110 accesses, so it is not asked.
// RUN: timeout 120 %build_it -O3 -c -o %t.o 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not="limit of CPU" --implicit-check-not=failed
// CHECK: remark: region
#define EACH_OF_3(DO, y, z) DO(-1, y, z) DO(0, y, z) DO(1, y, z)
#define EACH_OF_9(DO, z) EACH_OF_3(DO, -1, z) EACH_OF_3(DO, 0, z) EACH_OF_3(DO, 1, z)
#define EACH_DIRECTION(DO) EACH_OF_9(DO, -1) EACH_OF_9(DO, 0) EACH_OF_9(DO, 1)
#define DIRECTION(dx, dy, dz) (13 + (dx) + 3 * (dy) + 9 * (dz))
#define GATHER(dx, dy, dz) r += from[x][y][z][DIRECTION(dx, dy, dz)];
#define STREAM(dx, dy, dz)                                                                         \
  to[x + (dx)][y + (dy)][z + (dz)][DIRECTION(dx, dy, dz)] =                                        \
      r * .1 + from[x][y][z][DIRECTION(dx, dy, dz)];
#define SWEEP(source, target)                                                                      \
  for (int x = 1; x < n - 1; x++)                                                                  \
    for (int y = 1; y < n - 1; y++)                                                                \
      for (int z = 1; z < n - 1; z++) {                                                            \
        double (*from)[n][n][27] = (source), (*to)[n][n][27] = (target), r = 0;                    \
        EACH_DIRECTION(GATHER) EACH_DIRECTION(STREAM)                                              \
      }

void f(int steps, int n, double (*restrict a)[n][n][27], double (*restrict b)[n][n][27]) {
  for (int t = 0; t < steps; t++) {
    SWEEP(b, a)
    SWEEP(a, b)
  }
}
