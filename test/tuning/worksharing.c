// Each thread's chunk gets new loops, under any schedule, and the team is one region.
// RUN: %expect
// DEFINE: %{clauses} =
// DEFINE: %{check} = %tune -fopenmp '-DCLAUSES=%{clauses}' -mllvm -pollyufc-report=%t.json \
// DEFINE:   -mllvm -pollyufc-params=arg0=100,arg1=200 -mllvm -pollyufc-threads=4 2>&1 | FileCheck %s && \
// DEFINE:   clang -fopenmp %t.o %S/Inputs/driver.c %link_runtime -o %t && \
// DEFINE:   env OMP_NUM_THREADS=7 OMP_WAIT_POLICY=passive %t | diff %t.expected -
// RUN: %{check}
// RUN: %regions flops threads | FileCheck %s --check-prefix=TEAM
// REDEFINE: %{clauses} = collapse(2)
// RUN: %{check}
// REDEFINE: %{clauses} = schedule(dynamic, 20)
// RUN: %{check}
// CHECK: schedule: {{interchanged|jammed|tiled|packed}}
// TEAM: nest flops=4000000 threads=4

#ifndef CLAUSES
#define CLAUSES
#endif

void nest(int n, int m, double *a, double *b, double *c) {
  if (c - a < 1000) // Threads would race on overlapping arrays.
    return;
  long count = 0;
#pragma omp parallel for reduction(+ : count) CLAUSES
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) {
      double sum = 0;
      for (int k = 0; k < n; k++)
        sum += a[i * n + k] * b[k * m + j];
      c[i * m + j] = sum;
      count += 2;
    }
  a[0] = count;
}
