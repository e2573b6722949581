// Assumptions on unsigned or negative sizes hold, and take no run-time check away.
// RUN: %build_it -O2 %link_runtime -o %t 2>&1 | FileCheck %s
// RUN: %t | FileCheck %s --check-prefix=RESULT
// CHECK: schedule: {{jammed|tiled|packed}}
// RESULT-COUNT-3: {{^}}16777216{{$}}
#include <stdint.h>
#include <stdio.h>
enum { N = 256 };
double a[N][N], b[N][N], c[N][N];
#define NEST                                                                                       \
  for (int j = 0; j < n; j++)                                                                      \
    for (int i = 0; i < n; i++)                                                                    \
      for (int k = 0; k < n; k++)

// SIZE_MAX stands for no limit.
__attribute__((noinline)) void up_to_size(int n, size_t limit) {
  __builtin_assume(limit >= 64);
  NEST if (k < limit) c[i][j] += a[i][k] * b[k][j];
}
// -1 stands for no limit.
__attribute__((noinline)) void up_to_int(int n, int limit) {
  __builtin_assume(limit < 0 || limit > 100);
  NEST if (limit < 0 || k < limit) c[i][j] += a[i][k] * b[k][j];
}
__attribute__((noinline)) void by_flag(int n, unsigned flags) {
  __builtin_assume(flags >= 16);
  NEST {
    if (flags >> 31)
      c[i][j] += a[i][k] * b[k][j];
    else
      c[i][j] -= a[i][k];
  }
}
static void print_and_clear(void) {
  double sum = 0;
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++)
      sum += c[i][j], c[i][j] = 0;
  printf("%.0f\n", sum);
}
int main(int argc, char **argv) {
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++)
      a[i][j] = b[i][j] = 1;
  up_to_size(N * argc, SIZE_MAX * argc), print_and_clear();
  up_to_int(N * argc, -argc), print_and_clear();
  by_flag(N * argc, 0x90000000u * argc), print_and_clear();
}
