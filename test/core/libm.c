// A call to libm costs what its function does, and a chain through it its whole latency.
// REQUIRES: plugin
// DEFINE: %{run} = %ufc_clang -O3 -march=haswell -mllvm -pollyufc-print-core=skylake -c %s -o %t.o
// RUN: %{run} 2>&1 | FileCheck %s
// RUN: %{run} -fno-math-errno 2>&1 | FileCheck %s
// RUN: %{run} -fno-math-errno -fveclib=libmvec 2>&1 | FileCheck %s --check-prefix=VECTOR
// RUN: %{run} -mllvm -pollyufc-print-core=znver5 2>&1 | FileCheck %s --check-prefix=ZEN5

double exp(double);
double pow(double, double);

// CHECK-LABEL: in exponentials on skylake
// CHECK-NEXT: : 2{{[0-9]}}.{{[0-9]+}} cycles
// ZEN5-LABEL: in exponentials on znver5
// ZEN5-NEXT: : 1{{[0-9]}}.{{[0-9]+}} cycles
// This nest is described after the vectoriser, so an instance has 16 elements.
// VECTOR-LABEL: in exponentials on skylake
// VECTOR-NEXT: vector loop {{.*}}: {{([89]|1[0-3])[0-9]}}.{{[0-9]+}} cycles
void exponentials(int n, double *restrict a, const double *restrict b) {
  for (int i = 0; i < n; i++)
    a[i] = exp(b[i]);
}

// CHECK-LABEL: in powers on skylake
// CHECK-NEXT: : 4{{[0-9]}}.{{[0-9]+}} cycles
void powers(int n, double *restrict a, const double *restrict b) {
  for (int i = 0; i < n; i++)
    a[i] = pow(b[i], 0.3);
}

// CHECK-LABEL: in iterated on skylake
// CHECK-NEXT: chain {{3[3-9]|4[0-9]}}.
double iterated(int n, const double *b) {
  double x = 0;
  for (int i = 0; i < n; i++)
    x = exp(x * b[i]);
  return x;
}
