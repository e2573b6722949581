// Calls to a real BLAS and LAPACK are regions, each counted once however the program was built.
// REQUIRES: plugin, openblas, netlib
// DEFINE: %{libraries} = -llapack -lblas
// DEFINE: %{check} = FileCheck %s --match-full-lines
// RUN: clang -O2 %s -o %t.plain %{libraries} && %t.plain > %t.expected
// RUN: env LD_PRELOAD=%preload %t.plain | diff - %t.expected
// RUN: %regions --preload %t.plain | %{check}
// RUN: pollyufc-clang -O2 -g %s -o %t %{libraries} && %t | diff - %t.expected
// RUN: %regions %t | %{check}
// RUN: %regions --preload %t | %{check}
//
// Netlib's CBLAS and LAPACK call other routines of the table.
// RUN: env LD_LIBRARY_PATH=%system/blas:%system/lapack %regions --preload %t | %{check}
//
// With a runtime of its own in the program, and the preloaded library's beside it.
// RUN: %ufc_clang -O2 %s -o %t.own %build/lib/libPollyUFCRuntime.a -lm %{libraries}
// RUN: %regions --preload %t.own | %{check}
//
// RUN: pollyufc-clang -O2 -flto=thin -fuse-ld=lld %s -o %t.lto %{libraries}
// RUN: %regions %t.lto | %{check}
//
// CHECK:      library cblas_dgemm count=2 m=200 n=100 k=300 threads=1 flops=24000000 {{.*}} compute
// CHECK-NEXT: library cblas_sdot count=50000 n=10 incx=1 incy=2 threads=1 flops=1000000 {{.*}}
// CHECK-NEXT: library cblas_zgemv count=1 m=100 n=50 incx=1 incy=1 {{.*}} flops=40000 bytes=84000 bandwidth
// CHECK-NEXT: library dgeqrf_ count=1 m=90 n=60 threads=1 flops=504000 {{.*}}
// CHECK-NEXT: library dtrsm_ count=1 m=40 n=100 threads=1 flops=400000 {{.*}}
// CHECK-NEXT: total flops=25944000
#include <cblas.h>
#include <stdio.h>

void dtrsm_(const char *side, const char *half, const char *transposed, const char *unit, int *m,
            int *n, double *alpha, double *a, int *lda, double *b, int *ldb, size_t, size_t, size_t,
            size_t);
void dgeqrf_(int *m, int *n, double *a, int *lda, double *tau, double *work, int *size, int *info);

static double a[60000] = {1, 2, 3}, b[60000] = {4, 5, 6}, c[60000];
static float x[20] = {1, 2, 3};

int main(void) {
  for (volatile int i = 0; i < 2; i++)
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, 200, 100, 300, 1.5, a, 300, b, 100, 0.5,
                c, 100);
  cblas_zgemv(CblasColMajor, CblasNoTrans, 100, 50, a, a, 100, b, 1, b, c, 1);
  float sum = 0;
  for (volatile int i = 0; i < 50000; i++)
    sum = cblas_sdot(10, x, 1, x, -2);
  int m = 40, n = 100, info, size = -1;
  dtrsm_("r", "L", "N", "U", &m, &n, a, a, &n, c, &m, 1, 1, 1, 1);

  // Neither a query for the workspace nor an empty call does any work.
  m = 90, n = 60;
  dgeqrf_(&m, &n, c, &m, a, b, &size, &info);
  size = (int)b[0];
  dgeqrf_(&m, &n, c, &m, a, b, &size, &info);
  cblas_daxpy(0, 1, NULL, 1, NULL, 1);
  cblas_daxpy(-5, 1, NULL, 1, NULL, 1);
  printf("%a %a %a %d\n", c[0], c[1], sum, info);
}
