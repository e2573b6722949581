// A store may give allocated memory another type, so arrays of two types may still overlap.
// RUN: %build_it -O2 %link_runtime -o %t 2>&1 | FileCheck %s
// RUN: %t | FileCheck %s --check-prefix=RESULT
#include <stdio.h>
#include <stdlib.h>
enum { LONG = 100000, N = 300 };

__attribute__((noinline)) void sweeps(long n, float *x, float *y, const float *w, double *out) {
  // CHECK-DAG: :[[@LINE+1]]:{{.*}}schedule: fused
  for (long i = 0; i < n; i++)
    y[i] = x[i] + w[i] * y[i];
  for (long i = 0; i < n; i++)
    out[i] = (double)y[i] * x[i];
}

__attribute__((noinline)) void columns(int n, const long (*in)[n], double (*out)[n]) {
  // CHECK-DAG: :[[@LINE+1]]:{{.*}}schedule: {{interchanged|tiled}}
  for (int j = 0; j < n - 1; j++)
    for (int i = 0; i < n; i++)
      out[i][j] = in[i][j];
}

int main(void) {
  float *x = malloc(LONG * sizeof *x), *y = malloc(LONG * sizeof *y);
  void *work = malloc(LONG * sizeof(double));
  for (long i = 0; i < LONG; i++)
    x[i] = y[i] = ((float *)work)[i] = 2;
  sweeps(LONG, x, y, work, work);
  double sum = 0;
  for (long i = 0; i < LONG; i++)
    sum += ((double *)work)[i];
  // RESULT: {{^}}1200000{{$}}
  printf("%.0f\n", sum);

  // Each element is overwritten one column after it was read, and one row above.
  long *in = work;
  for (long i = 0; i < N * (N + 2); i++)
    in[i] = 1;
  columns(N, (void *)in, (void *)(in + N - 1));
  sum = 0;
  for (long i = 0; i < N; i++)
    sum += ((double *)work)[N - 1 + i * N + 1];
  // RESULT: {{^}}300{{$}}
  printf("%.0f\n", sum);
}
