// A division takes the divider for many cycles, and a wide one serves several instances.
// REQUIRES: plugin
// RUN: %ufc_clang -O3 -march=haswell -mllvm -pollyufc-print-core=skylake -c %s -o %t.o 2>&1 \
// RUN:   | FileCheck %s

// One store of four doubles in each cycle.
// CHECK-LABEL: in multiply on skylake
// CHECK-NEXT: vector loop of 16, span 16, {{.*}}: 0.25 cycles
void multiply(int n, double *restrict a, const double *restrict b) {
  for (int i = 0; i < n; i++)
    a[i] *= b[i];
}

// Skylake divides four doubles in 8 cycles.
// CHECK-LABEL: in divide on skylake
// CHECK-NEXT: vector loop of 4, span 4, {{.*}}: 2.00 cycles{{.*}} then span 1, 4.0 times slower
void divide(int n, double *restrict a, const double *restrict b) {
  for (int i = 0; i < n; i++)
    a[i] /= b[i];
}
