// A vector that straddles two lines takes its port again.
// REQUIRES: plugin
// RUN: %ufc_clang -O3 -march=haswell -mllvm -pollyufc-print-core=skylake -c %s -o %t.o 2>&1 \
// RUN:   | FileCheck %s

// CHECK-LABEL: in aligned on skylake
// CHECK-NEXT: vector loop {{.*}}: 0.25 cycles
void aligned(int n, double *restrict a, const double *restrict b) {
  for (int i = 0; i < n; i++)
    a[i + 4] = 2 * b[i];
}

// Every other store of four doubles counts three times.
// CHECK-LABEL: in shifted on skylake
// CHECK-NEXT: vector loop {{.*}}: 0.50 cycles
void shifted(int n, double *restrict a, const double *restrict b) {
  for (int i = 0; i < n; i++)
    a[i + 1] = 2 * b[i];
}
