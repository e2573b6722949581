// A short run takes the source's loops before any other test.
// One of few rows reads its scaled factor in place.
// RUN: %expect
// RUN: %tune && %same
// RUN: %ufc_clang -O3 -mllvm -pollyufc-machine=broadwell -S -emit-llvm %s -o - | FileCheck %s
// CHECK-LABEL: define {{.*}} @nest(
// CHECK-NOT: {{icmp|call}}
// CHECK: icmp ult i64 %{{.*}}, 1024
// CHECK-NEXT: br i1

void nest(int n, int m, double *a, double *b, double *c) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++)
      for (int k = 0; k < m; k++)
        a[i * m + j] += b[i * m + k] * (c[k * m + j] * 0.3);
}
