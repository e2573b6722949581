// A sum for each column is kept in an array, so that the loops can be interchanged. The order of
// its additions stays, and a scalar that is used later keeps its last value.
// RUN: %expect
// RUN: %tune 2>&1 | FileCheck %s && %same
// CHECK: schedule: {{interchanged|jammed|tiled}}

void nest(int n, int m, double a[n][m], double b[n][m], double *c) {
  for (int j = 0; j < m; j++) {
    double sum = 0;
    for (int i = 0; i < n; i++)
      sum += b[i][j];
    for (int i = 0; i < n; i++)
      a[i][j] += b[i][j] / sum;
  }
  double last = 0;
  for (int j = 0; j < m; j++) {
    last = 1;
    for (int i = 0; i < n; i++)
      last += a[i][j];
  }
  c[0] = last;
}
