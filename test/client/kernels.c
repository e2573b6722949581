// From the compiler to the limit: a large triad keeps it high, gemm lowers it, and the limit that
// was found is there at the end. The trace has the sizes and the exact flops.
//
// REQUIRES: plugin
// RUN: %ufc_clang -O3 -g %s %link_runtime -o %t
// RUN: %make_mock && %on_mock POLLYUFC_GUARD=off POLLYUFC_TRACE=%t.json %t | FileCheck %s
// RUN: grep -qx 2700000 %limit
// RUN: %events %t.json | FileCheck %s --check-prefix TRACE
// CHECK: triad {{2[4-7]}}00000
// CHECK: gemm {{1[2-9]|20}}00000
// TRACE: X "triad" {{.*}} sizes={"n": 8000000} threads=1 {{.*}} flops=16000000 {{.*}} bound="bandwidth"
// TRACE: X "gemm" {{.*}} sizes={} threads=1 {{.*}} flops=4194304 {{.*}} warm=false
// TRACE: X "gemm" {{.*}} warm=true

#include "Inputs/watch.h"

enum { LENGTH = 8000000, ORDER = 128 };

__attribute__((noinline)) void triad(long n, double *restrict a, const double *b, const double *c) {
  for (long i = 0; i < n; i++)
    a[i] = b[i] + 3 * c[i];
}

__attribute__((noinline)) void gemm(double (*restrict c)[ORDER], const double (*a)[ORDER],
                                    const double (*b)[ORDER]) {
  for (long i = 0; i < ORDER; i++)
    for (long k = 0; k < ORDER; k++)
      for (long j = 0; j < ORDER; j++)
        c[i][j] += a[i][k] * b[k][j];
}

static long limit_lowest(long khz) {
  long now_khz = limit_read();
  return now_khz && now_khz < khz ? now_khz : khz;
}

int main(void) {
  double *a = calloc(LENGTH, sizeof *a), *b = calloc(LENGTH, sizeof *b);
  double *c = calloc(LENGTH, sizeof *c);
  long khz = limit_read();
  for (double end = seconds_now() + 0.2; seconds_now() < end; khz = limit_lowest(khz))
    triad(LENGTH, a, b, c);
  printf("triad %ld\n", khz);

  double end = seconds_now() + PATIENCE_SECONDS;
  for (int i = 0; i < 6 || (khz > 2000000 && seconds_now() < end); i++, khz = limit_lowest(khz))
    gemm((void *)a, (void *)b, (void *)c);
  printf("gemm %ld\n", khz);
  return 0;
}
