// In every build mode, each region is entered and left exactly once.
// RUN: %build_recorder
// DEFINE: %{flags} =
// DEFINE: %{check} = %ufc_clang %{flags} %s %recorder -o %t %report && %t | FileCheck %s && \
// DEFINE:   %regions --sum flops | FileCheck %s --check-prefix=REPORT
// REDEFINE: %{flags} = -O1
// RUN: %{check}
// REDEFINE: %{flags} = -O2 -g -fPIC
// RUN: %{check}
// REDEFINE: %{flags} = -Os
// RUN: %{check}
// REDEFINE: %{flags} = -Oz
// RUN: %{check}
// REDEFINE: %{flags} = -O3 -ffast-math -fopenmp
// RUN: %{check}
// REDEFINE: %{flags} = -O3 -mllvm -polly -mllvm -pollyufc-transform=polly
// RUN: %{check}
// REDEFINE: %{flags} = -O3 -fpass-plugin=%plugin
// RUN: %{check}
// REDEFINE: %{flags} = -O2 -flto -fuse-ld=lld
// RUN: %{check}
// REDEFINE: %{flags} = -O2 -flto=thin -fuse-ld=lld -Wl,--load-pass-plugin=%plugin
// RUN: %{check}
//
// Bitcode that has its calls gets no second set.
// RUN: %ufc_clang -O2 -c -emit-llvm %s -o %t.bc
// RUN: %ufc_clang -O2 %t.bc %recorder -o %t && %t | FileCheck %s
//
// The same input gives the same object, whatever the report is asked for.
// RUN: %ufc_clang -O3 -c %s -o %t.1.o
// RUN: %ufc_clang -O3 -c %s -o %t.2.o -mllvm -pollyufc-report=%t.json -mllvm -pollyufc-params=arg0=9
// RUN: cmp %t.1.o %t.2.o
// REQUIRES: ld.lld
#include <stdio.h>

enum { N = 600 };
double a[N][N], b[N][N], x[N * N];

// REPORT-DAG: columns flops=360000{{$}}
// CHECK-NOT: enter
// CHECK: enter columns
// CHECK-NEXT: exit columns
__attribute__((noinline)) void columns(void) {
  for (int j = 0; j < N; j++)
    for (int i = 0; i < N; i++)
      a[i][j] += b[i][j];
}

// REPORT-DAG: stream flops=360000{{$}}
// CHECK-NEXT: enter stream
// CHECK-NEXT: exit stream
__attribute__((noinline)) void stream(void) {
  for (int i = 0; i < N * N; i++)
    x[i] += 2;
}

// CHECK-NEXT: 5 2
int main(void) {
  b[7][9] = 5;
  columns();
  stream();
  printf("%g %g\n", a[7][9], x[11]);
  return 0;
}
