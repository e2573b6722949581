// Rows of a constant length, with a run-time number of columns, are taken not to overlap. Where
// they do, the source's version runs.
// RUN: %expect
// RUN: %tune 2>&1 | FileCheck %s && %same
// CHECK: schedule: packed

void nest(int n, int m, double *a, double *b, double *c) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++)
      for (int k = 0; k < n; k++)
        a[i * 256 + j] += b[i * 300 + k] * c[k * 300 + j];
}
