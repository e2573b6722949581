// The steps of a stencil are tiled in skewed space, for one thread and in wavefronts for several.
// RUN: %expect
// DEFINE: %{check} = 2>&1 | FileCheck %s && %same
// RUN: %tune -mllvm -pollyufc-schedule=time-tiled %{check}
// RUN: %tune -mllvm -pollyufc-schedule=time-tiled -mllvm -polly-parallel %{check}
// CHECK: schedule: time-tiled

void nest(int n, int m, double a[n][m], double b[n][m], void *unused) {
  for (int t = 0; t < 37; t++) {
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < m - 1; j++)
        b[i][j] = (a[i - 1][j] + a[i][j + 1] + a[i + 1][j]) / 4;
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < m - 1; j++)
        a[i][j] = (b[i - 1][j] + b[i][j - 1] + b[i + 1][j]) / 2;
  }
}
