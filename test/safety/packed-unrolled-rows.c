// Rows that share no data are jammed from outside the tile, and each has its own part of a buffer.
// REQUIRES: fma
// RUN: clang -O3 -march=haswell %s -o %t.stock && %t.stock > %t.expected
// RUN: %ufc_clang -O3 -march=haswell -mllvm -pollyufc-machine=sapphirerapids %s %link_runtime \
// RUN:   -mllvm -pollyufc-schedule=packed -mllvm -pollyufc-caches=2K:4,16K:8 -o %t \
// RUN:   -mllvm -pollyufc-debug-tuning 2>&1 | FileCheck %s
// RUN: %t | diff -q %t.expected -
// CHECK: packed: {{.*}} limited
// CHECK-NEXT: S0: i1/{{[0-9]}} i2/{{[0-9]+}} i0
// CHECK: packed: {{.*}} limited
// CHECK-NEXT: S0: i0/{{[0-9]}} i2/{{[0-9]+}} i1
#include <stdio.h>
enum { N = 137 };

float c[N][N + 1], cube[N][N][N + 1];
struct __attribute__((aligned(16))) {
  float x, y;
} a[N][N + 1];
struct __attribute__((packed)) {
  char tag;
  float v;
} b[N][N + 1];

// The tuner sees no reuse in an access that is wider than its array's elements.
__attribute__((noinline)) void multiply(unsigned short n) {
  if (n < 13)
    return;
  for (unsigned j = 0; j < n; j++)
    for (int i = 0; i < n; i++)
      for (unsigned k = 0; k < n; k++)
        c[i][j] = c[i][j] - a[i][k].x * b[k][j].v;
}

__attribute__((noinline)) void multiply_each(int n) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        c[i][j] += a[i][k].x * cube[i][j][k];
}

int main(int argc, char **argv) {
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) {
      a[i][j].x = 0.3f * (float)((i + 2 * j) % 11);
      b[i][j].v = 0.7f * (float)((3 * i + j) % 13);
      cube[i][j][(i + j) % 60] = b[i][j].v;
    }
  multiply(69 + argc);
  multiply_each(69 + argc);
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++)
      printf("%a\n", c[i][j]);
}
