// Counted quotas end this compile, not the limit of CPU time, and the nest stays in the model.
// RUN: timeout 120 %build_it -O3 -c -o %t.o 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not="limit of CPU" --implicit-check-not=failed
// CHECK: remark: region
void f(unsigned long n, unsigned long m, unsigned long p, unsigned long q, double *A, double *B,
       double *C) {
  double s = 1;
  for (unsigned long i = 1; i < n; i++)
    for (unsigned long j = 0; j < m; j++)
      for (unsigned long k = 0; k < p; k += 3) {
        if (k % 4 == 0)
          s = 0.5;
        for (unsigned long l = 1; l < q; l++)
          for (unsigned long h = 0; h < 3; h++)
            s -= B[h * 130 + i] * C[j * 130 + h];
        A[((i + 2) * 130 + j) * 130 + k] = s;
      }
}
