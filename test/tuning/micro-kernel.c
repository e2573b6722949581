// A product keeps a block of sums in the widest registers, scales its factor while packing it, and
// has loops for the last columns. Its bits are the source's.
// RUN: %expect
// RUN: %tune 2>&1 | FileCheck %s --check-prefix=REMARK && %same
// REMARK-COUNT-3: schedule: packed;

// DEFINE: %{code} = %ufc_clang -O3 -mllvm -pollyufc-machine=icelake-sp -DDOUBLES_ONLY -S %s -o -
// DEFINE: %{loops} = awk -f %S/Inputs/sums.awk
// RUN: %{code} -march=icelake-server | %{loops} | FileCheck %s --check-prefix=AVX512
// RUN: %{code} -march=haswell | %{loops} | FileCheck %s --check-prefix=AVX2
// RUN: %{code} -march=icelake-server -mprefer-vector-width=256 | not grep zmm
// The panels, a factor that is read in place, and short rows of two vectors and of one:
// AVX512-DAG: 24 sums in zmm, 0 others, 3 fetches
// AVX512-DAG: 24 sums in zmm, 0 others, 3 fetches
// AVX512-DAG: 16 sums in zmm, 0 others
// AVX512-DAG: 8 sums in zmm, 0 others
// AVX2-DAG: 12 sums in ymm, 0 others, {{[1-9]}} fetches
// AVX2-DAG: 12 sums in ymm, 0 others, {{[1-9]}} fetches
// AVX2-DAG: 8 sums in ymm, 0 others
// AVX2-DAG: 4 sums in ymm, 0 others

static void doubles(int n, int m, double alpha, double a[n][m], double b[n][n], double c[n][m]) {
  for (int i = 0; i < n; i++)
    for (int k = 0; k < n; k++)
      for (int j = 0; j < m; j++)
        a[i][j] += alpha * b[i][k] * c[k][j];
}

static void float_triangle(int n, int m, float a[n][n], float b[m][n], float c[n][m]) {
  for (int i = 0; i < n; i++)
    for (int j = i; j < n; j++)
      for (int k = 0; k < m; k++)
        a[i][j] -= b[k][i] * 0.001f * c[j][k];
}

static void least_sums(int n, int m, unsigned a[n][m], unsigned b[n][n], unsigned c[n][m]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++)
      for (int k = 0; k < n; k++)
        a[i][j] = __builtin_elementwise_min(a[i][j], b[i][k] * 5 + c[k][j] * 4);
}

void nest(int n, int m, double *a, void *b, void *c) {
#ifndef DOUBLES_ONLY
  float_triangle(n, m, (void *)(a + 30000), b, c);
  least_sums(n, m, (void *)(a + 75000), b, c);
#endif
  doubles(n, m, 1.0 / (n + 3), (void *)a, b, c);
}
