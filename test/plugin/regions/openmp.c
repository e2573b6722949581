// A parallel loop is one region for its whole team, under every schedule.
// RUN: %build_recorder
// DEFINE: %{schedule} = static
// DEFINE: %{check} = %ufc_clang -O2 -g -fopenmp '-DSCHEDULE=%{schedule}' %s %recorder -o %t %report \
// DEFINE:   -mllvm -pollyufc-params=n=1000,m=500 -mllvm -pollyufc-threads=4 && \
// DEFINE:   %regions flops threads per_thread.flops | FileCheck %s && \
// DEFINE:   env OMP_NUM_THREADS=3 %t | FileCheck %s --check-prefix=CALLS
// RUN: %{check}
// REDEFINE: %{schedule} = static, 7
// RUN: %{check}
// REDEFINE: %{schedule} = monotonic : dynamic, 1
// RUN: %{check}
#include <stdio.h>

#ifndef SCHEDULE
#define SCHEDULE static
#endif

// CHECK: relax flops=1000000 threads=4 per_thread.flops=250000
// CALLS: enter relax phase=0 threads=3
// CALLS-NEXT: exit relax
// CALLS-NEXT: relaxed
__attribute__((noinline)) void relax(int n, int m, double *a, const double *b) {
#pragma omp parallel for schedule(SCHEDULE)
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++)
      a[i * m + j] += 0.5 * b[j];
}

// CHECK-NEXT: smooth flops=3976032 threads=4
void smooth(long n, long m, double (*a)[n][m], double (*b)[n][m]) {
#pragma omp parallel for collapse(3)
  for (long k = 0; k < m / 125; k++)
    for (long i = 1; i < n - 1; i++)
      for (long j = 1; j < m - 1; j++)
        a[k][i][j] = b[k][i - 1][j] + b[k][i + 1][j] + b[k][0][j];
}

// Stores of bytes make each thread load its own bounds again and again.
// CHECK-NEXT: brighten flops=500000 threads=4 per_thread.flops=125000
void brighten(int n, int m, unsigned char *pixels, float gain) {
#pragma omp parallel for schedule(SCHEDULE)
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++)
      pixels[i * m + j] = (unsigned char)(gain * (float)pixels[i * m + j]);
}

// CHECK-NEXT: total flops=500000 threads=4
// CHECK-NEXT: end
// CALLS-NEXT: enter total phase=0 threads=2
// CALLS-NEXT: exit total
// CALLS-NEXT: sum 0
__attribute__((noinline)) double total(int n, int m, const double *a) {
  double sum = 0;
#pragma omp parallel for collapse(2) reduction(+ : sum) num_threads(2)
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++)
      sum += a[i * m + j];
  return sum;
}

static double grid[1000 * 500], row[500];
static volatile int rows = 1000;

int main(void) {
  relax(rows, rows / 2, grid, row);
  puts("relaxed");
  printf("sum %g\n", total(rows, rows / 2, grid));
  return 0;
}
