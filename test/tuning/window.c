// A product whose sum is a scalar gets a micro-kernel too. The sums lie in a window of one tile,
// here of 48 by 48, so that no size is too large.
// RUN: %expect
// DEFINE: %{small} = %tune -mllvm -pollyufc-buffer-bytes=32768
// RUN: %{small} -mllvm -pollyufc-debug-tuning 2>&1 | FileCheck %s && %same
// RUN: %{small} -mllvm -pollyufc-schedule=jammed -mllvm -polly-parallel && %same
// CHECK: packed:
// CHECK: i0/48 i1/48 i0/48 i2/{{[0-9]+}} i1/{{.*}} [i2] i0;
// CHECK: chose packed

void nest(int n, int m, double a[n][m], double b[n][n], double c[n][m]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) {
      double sum = 0;
      for (int k = 0; k < n; k++)
        sum += b[i][k] * c[k][j];
      a[i][j] = 0.003 * sum + 0.5 * a[i][j];
    }
}
