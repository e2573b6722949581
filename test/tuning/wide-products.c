// With AVX-512, a product gets its micro-kernel also where the panels outgrow L1.
// DEFINE: %{remarks} = %ufc_clang -O3 -Rpass=pollyufc -S -emit-llvm %s -o %t.ll
// RUN: %{remarks} -march=znver4 -mllvm -pollyufc-machine=genoa 2>&1 | FileCheck %s
// RUN: %{remarks} -march=x86-64-v4 -mllvm -pollyufc-machine=sierraforest 2>&1 | FileCheck %s
// CHECK: schedule: packed;

void product(int n, int m, int p, double *c, const double *a, const double *b) {
  for (int i = 0; i < n; i++)
    for (int k = 0; k < p; k++)
      for (int j = 0; j < m; j++)
        c[i * m + j] += a[i * p + k] * b[k * m + j];
}
