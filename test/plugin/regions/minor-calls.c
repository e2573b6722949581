// A warning, a rare critical section or a brief call of the system's costs a nest no region.
// RUN: %ufc_clang -O2 -g -fopenmp -c %s -o %t.o %report -mllvm -pollyufc-params=n=2000
// RUN: %regions flops | FileCheck %s

int printf(const char *format, ...), rand(void), omp_get_thread_num(void);
long lround(double x);

// CHECK: warned flops=2000
void warned(int n, double *x) {
  for (int i = 0; i < n; i++) {
    x[i] *= 3;
    if (x[i] < 0)
      printf("negative at %d\n", i);
  }
}

// CHECK-NEXT: record flops=2000
void record(int n, double *x, int *last) {
#pragma omp parallel for
  for (int i = 0; i < n; i++)
    if ((x[i] *= 3) < 0) { // NOLINT(bugprone-assignment-in-if-condition)
#pragma omp critical
      *last = i;
    }
}

// CHECK-NEXT: noise flops=2000
void noise(int n, double *x) {
  for (int i = 0; i < n; i++)
    x[i] = 0.5 * (double)(rand() + lround(x[i]));
}

// CHECK-NEXT: partial_sums flops=2000
void partial_sums(int n, const double *x, double *sums) {
#pragma omp parallel for
  for (int i = 0; i < n; i++)
    sums[8 * omp_get_thread_num()] += x[i];
}

// CHECK-NEXT: dump skipped: call
// CHECK-NEXT: end
void dump(int n, const double *x) {
  for (int i = 0; i < n; i++)
    if (x[i] != 0)
      printf("%g\n", x[i]);
}
