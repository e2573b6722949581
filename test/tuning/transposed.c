// A factor that strides in the innermost loop is copied, tile by tile, in a triangular domain too.
// RUN: %expect
// RUN: %tune 2>&1 | FileCheck %s && %same
// RUN: %tune -mllvm -polly-parallel 2>&1 | FileCheck %s && %same
// CHECK: schedule: packed

void nest(int n, int m, double a[n][n], double b[n][m], double c[n][m]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j <= i; j++)
      for (int k = 0; k < m; k++)
        a[i][j] += b[i][k] * c[j][k];
}
