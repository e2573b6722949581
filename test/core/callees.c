// A callee's statements are timed from its own code, in full for each call.
// REQUIRES: plugin
// DEFINE: %{run} = %ufc_clang -O3 -march=haswell -mllvm -pollyufc-print-core=skylake -c %s -o %t.o
// RUN: %{run} 2>&1 | FileCheck %s
// RUN: %{run} -flto=thin 2>&1 | FileCheck %s

// Two of the divisions share a vector, and Skylake starts one every 4 cycles.
__attribute__((noinline)) static double ratios(double x, double y) { return x / y + 3 / x + 7 / y; }

// CHECK-LABEL: region 0
// CHECK-COUNT-2: scalar block of 1, {{.*}}: 8.00 cycles
void both(int n, double *restrict a, const double *restrict b) {
  for (int i = 0; i < n; i++)
    a[i] = ratios(a[i], b[i]) * ratios(b[i], a[i]);
}

__attribute__((noinline)) static void scale(int m, double *x) {
  for (int j = 0; j < m; j++)
    x[j] *= 0.3;
}

// CHECK-LABEL: region 1
// CHECK: vector loop of {{16|32|64}}
void rows(int n, int m, double *a) {
  for (long i = 0; i < n; i++)
    scale(m, a + i * m);
}
