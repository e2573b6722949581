// A stencil on a cube runs in blocks of whole rows, also in a thread's chunk and when it is fused.
// With restrict, LLVM keeps the elements of a row in registers.
// RUN: %expect
// DEFINE: %{flags} = -mllvm -pollyufc-caches=32K:8,256K:8,20M:20 -mllvm -pollyufc-debug-tuning 2>&1
// DEFINE: %{team} = clang -fopenmp %t.o %S/Inputs/driver.c %link_runtime -o %t && \
// DEFINE:   env OMP_NUM_THREADS=3 OMP_WAIT_POLICY=passive %t | diff %t.expected -
// RUN: %tune %{flags} | FileCheck %s --check-prefixes=CHECK,ALONE && %same
// RUN: %tune -fopenmp %{flags} | FileCheck %s --check-prefix=TEAM && %{team}
// RUN: %tune -fopenmp -DCOLLAPSED=2 %{flags} | FileCheck %s --check-prefix=TEAM && %{team}
// TEAM: chose blocked

#ifndef COLLAPSED
#define COLLAPSED 1
#endif
#define AT(i, j, k) (((long)(i) * n + (j)) * m + (k))
#define STENCIL(a)                                                                                 \
  ((a)[AT(i - 1, j, k)] + (a)[AT(i + 1, j, k)] + (a)[AT(i, j - 1, k)] + (a)[AT(i, j + 1, k)] +     \
   (a)[AT(i, j, k - 1)] + (a)[AT(i, j, k)] + (a)[AT(i, j, k + 1)])
#define INSIDE                                                                                     \
  for (int i = 1; i < l - 1; i++)                                                                  \
    for (int j = 1; j < n - 1; j++)                                                                \
      for (int k = 1; k < m - 1; k++)

// ALONE: S0: i1/{{[0-9]+}} i0; lags by 0
// ALONE: chose blocked
__attribute__((noinline)) void smooth(int l, int n, int m, double *restrict a, double *restrict b) {
#pragma omp parallel for collapse(COLLAPSED)
  INSIDE b[AT(i, j, k)] = STENCIL(a) / 8;
}

// CHECK:      S0: i2/{{[0-9]+}} i1; lags by 0
// CHECK-NEXT: S1: i2/{{[0-9]+}} i1; lags by 1
// CHECK:      chose fused
__attribute__((noinline)) void step(int l, int n, int m, double *a, double *b) {
  INSIDE b[AT(i, j, k)] = STENCIL(a) / 8;
  INSIDE a[AT(i, j, k)] += b[AT(i, j, k)];
}

void nest(int n, int m, double *a, double *b, double *c) {
  int l = (int)((b - a) / (n * m + 1));
  smooth(l, n, m, a, b);
  step(l < 3 ? 9 : l, n, m, b, c);
}
