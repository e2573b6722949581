// Where LLVM's models of AMD's CPUs are known to be wrong, they are corrected.
// REQUIRES: plugin
// DEFINE: %{run} = %ufc_clang -O3 -march=znver4 -c %s -o %t.o
// RUN: %{run} -mllvm -pollyufc-print-core=znver4 2>&1 | FileCheck %s --check-prefixes=CHECK,ZEN4
// RUN: %{run} -mllvm -pollyufc-print-core=znver5 2>&1 | FileCheck %s --check-prefixes=CHECK,ZEN5

// CHECK-LABEL: in divide on
// ZEN4-NEXT: vector loop {{.*}}: 1.25 cycles
// ZEN5-NEXT: vector loop {{.*}}: 0.62 cycles
void divide(int n, double *restrict a, const double *restrict b) {
  for (int i = 0; i < n; i++)
    a[i] /= b[i];
}

// CHECK-LABEL: in sum on
// ZEN4-NEXT: chain 3.00
// ZEN5-NEXT: chain 2.00
double sum(int n, const double *a) {
  double total = 0;
  for (int i = 0; i < n; i++)
    total += a[i];
  return total;
}

// CHECK-LABEL: in gather on
// CHECK-NEXT: vector loop {{.*}}: 1.{{[0-4][0-9]}} cycles{{.*}}, 0.1{{[23]}} gathers
void gather(int n, double *restrict a, const double (*restrict b)[100]) {
#pragma clang loop vectorize_width(8)
  for (int i = 0; i < n; i++)
    a[i] += b[i][0];
}
