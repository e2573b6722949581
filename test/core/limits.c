// The report names what really limits a nest.
// REQUIRES: plugin
// DEFINE: %{run} = %ufc_clang -O3 -march=haswell -c %s -o %t.o -mllvm -pollyufc-transform=none \
// DEFINE:   -mllvm -pollyufc-report=%t.json
// RUN: %{run} -mllvm -pollyufc-machine=skylake-sp
// RUN: FileCheck %s --check-prefixes=CHECK,NO-TLB < %t.json
// RUN: printf '[tlb]\nentries = 1536\nmiss_ns = 8\n' \
// RUN:   | cat %source/runtime/machines/skylake-sp.ini - > %t.ini
// RUN: %{run} -mllvm -pollyufc-machine=%t.ini
// RUN: FileCheck %s --check-prefixes=CHECK,TLB < %t.json

// CHECK-LABEL: "function":{{ *}}"divide"
// CHECK: "limit":{{ *}}"core"
void divide(double *restrict a, const double *restrict b) {
  for (int t = 0; t < 10000; t++)
    for (int i = 0; i < 1024; i++)
      a[i] /= b[i];
}

// CHECK-LABEL: "function":{{ *}}"add_in_cache"
// CHECK: "limit":{{ *}}"L3"
void add_in_cache(double *restrict a, const double *restrict b) {
  for (int t = 0; t < 100; t++)
    for (int i = 0; i < 400000; i++)
      a[i] += b[i];
}

// CHECK-LABEL: "function":{{ *}}"stream"
// CHECK: "limit":{{ *}}"dram-bandwidth"
void stream(double *restrict a, const double *restrict b) {
  for (int i = 0; i < 40000000; i++)
    a[i] += b[i];
}

// Each load takes a new line, and the 500 rows lie on as many pages.
// CHECK-LABEL: "function":{{ *}}"few_rows"
// CHECK: "limit":{{ *}}"dram-latency"
void few_rows(double *restrict sums, const double a[500][5001][8]) {
  for (int j = 0; j < 5001; j++)
    for (int i = 0; i < 500; i++)
      sums[i] += a[i][j][0];
}

// Eight columns share their lines, which stay in L2, but the TLB cannot hold 4000 pages.
// CHECK-LABEL: "function":{{ *}}"many_rows"
// NO-TLB: "limit":{{ *}}"{{L2|dram-latency}}"
// TLB: "limit":{{ *}}"tlb-latency"
void many_rows(double *restrict sums, const double a[4000][1000]) {
  for (int j = 0; j < 1000; j++)
    for (int i = 0; i < 4000; i++)
      sums[i] += a[i][j];
}
