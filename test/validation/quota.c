// Past the quota a region keeps its flops and first touches, and the report marks it as coarse.
//
// REQUIRES: plugin
// DEFINE: %{report} = %ufc_clang -O3 -g -c %s -o %t.o -mllvm -pollyufc-report=%t.json \
// DEFINE:   -mllvm -pollyufc-transform=none -mllvm -pollyufc-caches=32K:8 \
// DEFINE:   -mllvm -pollyufc-params=n=80000
// RUN: %{report}
// RUN: FileCheck %s --check-prefixes=CHECK,FINE < %t.json
// RUN: %{report} -mllvm -pollyufc-analysis-quota=1
// RUN: FileCheck %s --check-prefixes=CHECK,COARSE < %t.json
//
// CHECK-DAG: "flops": 800000,
// CHECK-DAG: "misses": 100000,
// FINE-DAG: "coarse": false
// COARSE-DAG: "coarse": true

void halve(long n, double *x) {
#pragma clang loop unroll(disable)
  for (int t = 0; t < 10; t++)
    for (long i = 0; i < n; i++)
      x[i] *= 0.5;
}
