// A region's remark has its line, class, intensity, cap and predicted effect.
// RUN: %ufc_clang -O2 -c %s -o %t.o -mllvm -pollyufc-machine=broadwell -Rpass=pollyufc \
// RUN:   -Rpass-analysis=pollyufc -fno-caret-diagnostics 2>&1 | FileCheck %s
// RUN: %ufc_clang -O0 -Werror -c %s -o %t.o %report 2>&1 | FileCheck %s --check-prefix=IDLE
// RUN: %regions | FileCheck %s --check-prefix=IDLE-REPORT
// IDLE: pollyufc: note: nothing is done at -O0
// IDLE-REPORT: iterate skipped: not-optimized

// CHECK: remarks.c:[[@LINE+3]]:3: remark: region: compute-bound, intensity {{.*}} flop/byte; cap 1.2 GHz on broadwell, predicted +0.0% time and -{{.*}}% energy
// CHECK: remarks.c:[[@LINE+2]]:3: remark: predicted: 2 Gflop, {{.*}}B of DRAM traffic, {{.*}}s, limited by core
void iterate(double *x) {
  for (int round = 0; round < 1000000; round++)
    for (int i = 0; i < 1000; i++)
      x[i] = x[i] * x[i] + 0.25;
}

// CHECK: remarks.c:[[@LINE+2]]:3: remark: region: its intensity, class and cap are decided at run time, from arg0; -pollyufc-params=arg0=...
void scale(int n, double *x) {
  for (int i = 0; i < n; i++)
    x[i] *= 3;
}
