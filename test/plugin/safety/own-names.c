// A function of the program is not taken for a library's of the same name, nor called in its place.
// RUN: %build_recorder
// RUN: %ufc_clang -O2 -w -fopenmp -mllvm -pollyufc-transform=none %s %recorder -o %t %report
// RUN: %t | FileCheck %s
// RUN: %regions | FileCheck %s --check-prefix=REPORT
int printf(const char *, ...);

enum { N = 10000 };
double a[N];
int calls;

__attribute__((noinline)) int omp_get_thread_num(void) { return calls++; }
__attribute__((noinline)) int omp_get_num_threads(void) { return calls++; }
__attribute__((noinline)) double tanh(double x) { return x + printf("%.0d", calls); }

// REPORT: squash skipped: call
void squash(void) {
  for (int i = 0; i < N; i++)
    a[i] = tanh(a[i]);
}

// CHECK: enter main phase=0 threads=2
// CHECK-NEXT: exit main
// CHECK-NEXT: calls 0
int main(void) {
#pragma omp parallel for num_threads(2)
  for (int i = 0; i < N; i++)
    a[i] += 1;
  printf("calls %d\n", calls);
  return 0;
}
