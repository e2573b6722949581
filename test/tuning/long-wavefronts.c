// Wavefronts of long or steeply skewed tiles are generated at once, and keep the results.
// RUN: %expect
// RUN: %tune -mllvm -pollyufc-schedule=time-tiled -mllvm -polly-parallel 2>&1 | FileCheck %s
// RUN: llvm-nm %t.o | grep GOMP_parallel && %same
// CHECK: schedule: time-tiled

void nest(int n, int m, double a[][2], double b[][2], void *unused) {
  for (int t = 0; t < n; t++) {
    for (int i = 2; i < 20 * m; i++)
      b[i][0] = (a[i - 2][0] + a[i][0] + a[i + 2][0]) / 3;
    for (int i = 2; i < 20 * m; i++)
      a[i][0] = (b[i - 1][0] + b[i + 1][0]) / 2;
  }
}
