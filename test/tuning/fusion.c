// Neighbouring sweeps run row by row, or strip by strip, each as far behind as its stencil needs.
// RUN: %expect
// RUN: %tune -mllvm -pollyufc-caches=8K:8,512K:16 -mllvm -pollyufc-debug-tuning 2>&1 | FileCheck %s
// RUN: %same

// CHECK-LABEL: tuning a nest
// CHECK:      S0: i1; lags by 0
// CHECK-NEXT: S1: i1; lags by 1
// CHECK-NEXT: S2: i1; lags by 3
// CHECK:      chose fused
__attribute__((noinline)) void rows(int n, int m, double *a, double *b, double *c) {
  for (int i = 1; i < n - 1; i++)
    for (int j = 1; j < m - 1; j++)
      b[i * m + j] = (a[(i - 1) * m + j] + a[i * m + j + 1] + a[(i + 1) * m + j]) / 4;
  for (int i = 1; i < n - 1; i++)
    for (int j = 1; j < m - 1; j++)
      a[i * m + j] += b[i * m + j] / 8;
  for (int i = 0; i < n - 3; i++)
    for (int j = 0; j < m; j++)
      c[i * m + j] = a[(i + 3) * m + j] - b[i * m + j];
}

// A sum keeps its order, and is complete after the last strip.
// CHECK-LABEL: tuning a nest
// CHECK:      S0: i1/128; lags by 0
// CHECK:      chose fused
__attribute__((noinline)) double vectors(int n, double *x, double *y, double *z) {
  double sum = 0;
  for (int i = 0; i < n; i++)
    y[i] += x[i] / 2;
  for (int i = 0; i < n; i++)
    z[i] -= y[i] * x[i];
  for (int i = 0; i < n; i++)
    sum += z[i] * y[i];
  return sum;
}

// Rows of a constant length, of which a part is used.
// CHECK-LABEL: tuning a nest
// CHECK:      S1: i1; lags by 1
// CHECK:      chose fused
__attribute__((noinline)) void fixed(int n, int m, double a[][256], double b[][256]) {
  for (int i = 1; i < n - 1; i++)
    for (int j = 0; j < m; j++)
      b[i][j] = a[i - 1][j] + a[i + 1][j];
  for (int i = 1; i < n - 1; i++)
    for (int j = 0; j < m; j++)
      a[i][j] -= b[i][j] / 2;
}

void nest(int n, int m, void *a, void *b, void *c) {
  rows(n, m, a, b, c);
  *(double *)a = vectors(n * m, a, b, c);
  fixed(n, m, a, b);
}
