// Counted quotas end this compile, not the limit of CPU time, and the nest stays in the model.
// RUN: timeout 120 %build_it -O3 -mllvm -polly-parallel -c -o %t.o 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not="limit of CPU" --implicit-check-not=failed
// CHECK: remark: region
void f(long n, long q, double A[][8], double B[][8]) {
  for (long t = 0; t < q; t++) {
    for (long i = 1; i < n - 1; i++)
      B[i][0] = (A[i - 1][0] + A[i][0] + A[i + 1][0]) / 3;
    for (long i = 1; i < n - 1; i++)
      A[i][0] = B[i][0];
  }
}
