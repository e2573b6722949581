// A routine on small blocks is versioned, and computes the same at every overlap of its blocks.
// RUN: %ufc_clang -O3 -g -fverify-intermediate-code -Rpass=pollyufc %s -o %t %link_runtime 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=versioned
// RUN: clang -O3 %s -o %t.stock && %t.stock > %t.expected && %t | diff - %t.expected
// RUN: %ufc_clang -O3 -S -emit-llvm %s -o - | FileCheck %s --check-prefix=IR
// IR: call void @multiply.noalias(
// IR: define internal void @multiply.noalias(ptr noalias {{.*}}, ptr noalias {{.*}}, ptr noalias
// IR: <2 x double>
#include <stdio.h>

enum { N = 6, CELLS = 8 * N * N };
double memory[CELLS];

#define TERM(i, j, k) c[i][j] -= memory[N * N] * a[i][k] * b[k][j];
#define CELL(i, j) TERM(i, j, 0) TERM(i, j, 1) TERM(i, j, 2) TERM(i, j, 3) TERM(i, j, 5)
#define ROW(i) CELL(i, 0) CELL(i, 1) CELL(i, 2) CELL(i, 3) CELL(i, 5)

// CHECK: block-versions.c:[[@LINE+1]]:{{.*}} function versioned
__attribute__((noinline)) void multiply(double (*c)[N], double (*a)[N], double (*b)[N]) {
  ROW(0) ROW(1) ROW(2) ROW(5)
}

// The test would cost more than it can save.
__attribute__((noinline)) void small(double (*c)[N], double (*a)[N], double (*b)[N]) { CELL(0, 0) }

// Its blocks have no known end.
__attribute__((noinline)) void strided(double (*c)[N], double (*a)[N], double (*b)[N], long i) {
  ROW(0) ROW(1) ROW(2) ROW(i)
}

int main(void) {
  for (int place = 0; place <= CELLS - N * N; place++) {
    for (int i = 0; i < CELLS; i++)
      memory[i] = 0.01 * (i % 17) - 0.07;
    multiply((double (*)[N]) & memory[place], (double (*)[N]) & memory[3 * N * N + 3],
             (double (*)[N]) & memory[5 * N * N + 9]);
    for (int i = 0; i < N * N; i++)
      printf("%a\n", memory[place + i]);
  }
}
