// Rows of a constant length are taken not to overlap in a walk down their columns too.
// RUN: %expect
// RUN: %tune 2>&1 | FileCheck %s && %same
// CHECK: schedule: {{interchanged|jammed}}

void nest(int n, int m, double *a, double *b, void *unused) {
  for (int j = 0; j < m; j++)
    for (int i = 0; i < n; i++)
      a[i * 250 + j] += b[i * 250 + j];
}
