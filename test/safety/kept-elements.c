// An element that a loop keeps in a variable is not loaded again once a store of another type may
// have replaced it.
// RUN: %build_it -O2 -fopenmp %link_runtime -o %t 2>&1 | FileCheck %s
// RUN: %t | FileCheck %s --check-prefix=RESULT
#include <stdio.h>
#include <stdlib.h>
enum { N = 400 };

__attribute__((noinline)) void smooth(long n, void *cells) {
  // CHECK: :[[@LINE+1]]:{{.*}}schedule: {{[^o]}}
#pragma omp for
  for (long j = 0; j < n; j++) {
    const long *counts = cells;
    double *sums = cells;
    long above = counts[j], here = counts[N + j];
    for (long i = 1; i < N - 1; i++) {
      long below = counts[(i + 1) * N + j];
      sums[i * N + j] = above + here + below;
      above = here, here = below;
    }
  }
}

int main(void) {
  void *cells = malloc(N * N * sizeof(double));
  for (int i = 0; i < N * N; i++)
    ((long *)cells)[i] = 1;
  smooth(N, cells);
  double sum = 0;
  for (int i = N; i < N * (N - 1); i++)
    sum += ((double *)cells)[i];
  // RESULT: {{^}}477600{{$}}
  printf("%g\n", sum);
}
