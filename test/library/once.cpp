// Work is counted once: in a library that was itself rebuilt, in a marked region, and in a copy
// that the plugin has modelled. A call that an exception has left hides no later one.
// REQUIRES: plugin
// RUN: pollyufc-clang -O2 -fexceptions -shared -fPIC %S/Inputs/blas.c -o %t.so
// RUN: pollyufc-clang++ -O2 -g %s %t.so -o %t
// RUN: %regions %t | FileCheck %s
// RUN: %regions --preload %t | FileCheck %s
// CHECK:      library daxpy_ count=1 n=3000000 {{.*}} threads=2 flops=6000000
// CHECK-NEXT: library daxpy_ count=1 n=3000000 {{.*}} flops=6000000
// CHECK-NEXT: library dscal_64_ count=1 n=8589934592 incx=1 {{.*}} flops=8589934592
// CHECK-NEXT: marked mine count=1 {{.*}} flops=7000000
// CHECK-NEXT: total flops=8608934592
//
// RUN: clang++ -O2 %s %t.so -o %t.plain -I%source/runtime/include %link_runtime
// RUN: %regions --preload %t.plain | FileCheck %s --check-prefix=COPIES
// COPIES: library memcpy count=1 bytes=24000000 threads=1 flops=0 bytes=48000000 bandwidth
#include <cstdint>
#include <cstring>
#include <pollyufc.h>

extern "C" {
extern void (*blas_fail)();
void daxpy_(const int *, const double *, const double *, const int *, double *, const int *);
void dscal_64_(const int64_t *, const double *, double *, const int64_t *);
}

static const int n = 3000000, one = 1;
static const double alpha = 2;
static double x[n], y[n];

[[gnu::noinline]] static void deeper() { daxpy_(&n, &alpha, x, &one, y, &one); }

int main(int argc, char **) {
  const int64_t huge = INT64_C(1) << 33, step = 1;
  dscal_64_(&huge, &alpha, x, &step);
  std::memcpy(y, x, sizeof x * argc);
  {
    pollyufc::scoped_region mine("mine", 7e6, 72e6, 1);
    daxpy_(&n, &alpha, x, &one, y, &one);
  }
  try {
    blas_fail = [] { throw 1; };
    daxpy_(&n, &alpha, x, &one, y, &one);
  } catch (int) {
    blas_fail = nullptr;
  }
  deeper();
  return y[0] == 5 * 0x1p34 ? 0 : 1;
}
