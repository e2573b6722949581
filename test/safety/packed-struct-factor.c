// A factor whose elements are five bytes apart keeps its values under the schedule that packs.
// REQUIRES: fma
// RUN: clang -O3 -march=haswell %s -o %t.stock && %t.stock > %t.expected
// RUN: %ufc_clang -O3 -march=haswell -mllvm -pollyufc-machine=sapphirerapids %s %link_runtime \
// RUN:   -mllvm -pollyufc-schedule=packed -mllvm -pollyufc-caches=2K:4,16K:8 -o %t
// RUN: %t | diff -q %t.expected -
#include <stdio.h>
enum { N = 137 };

float c[N][N + 1];
struct __attribute__((aligned(16))) {
  float x, y;
} a[N][N + 1];
struct __attribute__((packed)) {
  char tag;
  float v;
} b[N][N + 1];

__attribute__((noinline)) void multiply(unsigned short n) {
  if (n < 13)
    return;
  for (unsigned j = 0; j < n; j++)
    for (int i = 0; i < n; i++)
      for (unsigned k = 0; k < n; k++)
        c[i][j] = c[i][j] - a[i][k].x * b[k][j].v;
}

int main(int argc, char **argv) {
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) {
      a[i][j].x = 0.3f * (float)((i + 2 * j) % 7);
      b[i][j].v = 0.7f * (float)((3 * i + j) % 5);
    }
  multiply(69 + argc);
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++)
      printf("%a\n", c[i][j]);
}
