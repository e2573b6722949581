// Remarks and the report give a library call's figures, and say that they are an estimate.
// REQUIRES: plugin
// RUN: pollyufc-clang -O2 -g -c %s -o %t.o -Rpass=pollyufc -fno-caret-diagnostics \
// RUN:   -mllvm -pollyufc-machine=broadwell -mllvm -pollyufc-params=n=1000 \
// RUN:   -mllvm -pollyufc-report=%t.json 2>&1 | FileCheck %s --implicit-check-not="library call"
// RUN: FileCheck %s --check-prefix=REPORT < %t.json
// RUN: pollyufc report %t.json -o %t.html 2>&1 | not grep routine
// REPORT:      "source": "library",
// REPORT-NEXT: "routine": "dpotrf_",
// REPORT:      "flops": 333333333,
// REPORT:      "coarse": true,
#include <pollyufc.h>

void dpotrf_(const char *half, int *n, double *a, int *lda, int *info);
void cblas_daxpy(int n, double alpha, const double *x, int incx, double *y, int incy);

void factor(int *n, double *a, int *info) {
  // CHECK: report.c:[[#@LINE+1]]:{{.*}} library call dpotrf_, an estimate: compute-bound, {{.*}} cap 1.
  dpotrf_("L", n, a, n, info);
}

void add(int length, double *x) {
  // CHECK: library call cblas_daxpy, an estimate: {{.*}} -pollyufc-params=length=...
  cblas_daxpy(2 * length, 1, x, 1, x, 1);
}

POLLYUFC_OFF void left_alone(double *x) { cblas_daxpy(100, 1, x, 1, x, 1); }

// The program's own functions, one with other parameters and one defined here.
void dcopy_(double *from, double *to, int n);
__attribute__((noinline)) void dscal_(int *n, double *alpha, double *x, int *incx) {
  x[*incx] = *alpha * *n;
}

void own(int *n, double *x) {
  dcopy_(x, x, 5);
  dscal_(n, x, x, n);
}
