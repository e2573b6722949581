// Where both loops carry a recurrence, a few rows of a wavefront overlap their latencies.
// RUN: %expect
// RUN: %tune 2>&1 | FileCheck %s && %same
// CHECK: schedule: jammed

void nest(int n, int m, double a[n][m], void *unused, void *spare) {
  for (int i = 1; i < n; i++)
    for (int j = 1; j < m - 1; j++)
      a[i][j] = (a[i][j - 1] + a[i - 1][j + 1] + a[i][j]) / 3;
}
