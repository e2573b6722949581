// A chain from one trip to the next sets the pace, whether it runs through registers or memory.
// REQUIRES: plugin
// RUN: %ufc_clang -O3 -march=haswell -mllvm -pollyufc-print-core=skylake -c %s -o %t.o 2>&1 \
// RUN:   | FileCheck %s

// Skylake adds in 4 cycles.
// CHECK-LABEL: in sum on skylake
// CHECK-NEXT: scalar loop {{.*}}: 0.50 cycles, chain 4.00
double sum(int n, const double *a) {
  double total = 0;
  for (int i = 0; i < n; i++)
    total += a[i];
  return total;
}

// The same sum in 16 independent parts.
// CHECK-LABEL: in reordered_sum on skylake
// CHECK-NEXT: vector loop of 16, {{.*}} chain 0.25
double reordered_sum(int n, const double *a) {
#pragma clang fp reassociate(on)
  double total = 0;
  for (int i = 0; i < n; i++)
    total += a[i];
  return total;
}

// As the store to b may change the sum, each trip waits for a store, a load and an addition.
// CHECK-LABEL: in sum_in_memory on skylake
// CHECK-NEXT: scalar loop {{.*}} chain 10.00
void sum_in_memory(int n, double *total, const double *a, double *b) {
#pragma clang loop vectorize(disable)
  for (int i = 0; i < n; i++) {
    *total += a[i];
    b[i] = 1;
  }
}

// Three such chains run side by side.
// CHECK-LABEL: in three_apart on skylake
// CHECK-NEXT: scalar loop {{.*}} chain 3.{{[23]}}
void three_apart(int n, double *restrict a, const double *restrict b) {
#pragma clang loop vectorize(disable) unroll(disable)
  for (int i = 3; i < n; i++)
    a[i] = a[i - 3] * b[i];
}

// A load that comes before the store waits for nothing.
// CHECK-LABEL: in shift_down on skylake
// CHECK-NEXT: scalar loop {{.*}} chain 1.{{[0-9]+}},
void shift_down(int n, double *restrict a, const double *restrict b) {
#pragma clang loop vectorize(disable) unroll(disable)
  for (int i = 0; i < n; i++)
    a[i] = a[i + 3] * b[i];
}
