// A chunk of three collapsed loops has its whole planes rescheduled.
// RUN: %expect
// RUN: %tune -fopenmp 2>&1 | FileCheck %s
// RUN: clang -fopenmp %t.o %S/Inputs/driver.c %link_runtime -o %t
// RUN: env OMP_NUM_THREADS=3 OMP_WAIT_POLICY=passive %t | diff %t.expected -
// CHECK: schedule: {{interchanged|jammed|tiled|packed}}

void nest(int n, int m, double *a, double *b, double *c) {
  if (c - a < 1000) // Threads would race on overlapping arrays.
    return;
  int rows = n / 8;
#pragma omp parallel for collapse(3)
  for (int h = 0; h < 8; h++)
    for (int i = 0; i < rows; i++)
      for (int j = 0; j < m; j++)
        for (int k = 0; k < n; k++)
          c[(h * rows + i) * m + j] += a[(h * rows + i) * n + k] * b[k * m + j];
}
