// Knowing that arrays lie apart does not let LLVM fold a * b + c, which it rounds otherwise than
// the processor does.
// RUN: %build_it -O2 %link_runtime -o %t
// RUN: %t | FileCheck %s --check-prefix=TWICE
// RUN: %if fma %{ %build_it -O2 -mfma %link_runtime -o %t && %t | FileCheck %s --check-prefix=ONCE %}
// TWICE-COUNT-3: {{^}}0x0p+0{{$}}
// ONCE-COUNT-3: {{^}}0x1p-54{{$}}
#include <stdio.h>
#include <stdlib.h>
enum { N = 6 };

static double *u, *v;
double step;
void *volatile seen;

__attribute__((noinline)) static void allocate(void) {
  seen = u = calloc(N, sizeof *u);
  seen = v = calloc(N, sizeof *v);
}

__attribute__((noinline)) double in_arrays(int i) {
  u[i] = 0.1;
  v[i] = 10;
  return u[i] * v[i] - 1;
}

static double advance(double by) {
  v[0] = 0;
  return step * 10 + by;
}

__attribute__((noinline)) double in_variable(double by) {
  step = 0.1;
  return advance(by);
}

__attribute__((noinline)) double in_blocks(double a[N][N], double c[N][N]) {
  a[0][0] = 0.1;
#pragma unroll
  for (int i = 0; i < N; i++)
#pragma unroll
    for (int j = 0; j < N; j++)
#pragma unroll
      for (int k = 1; k < N; k++)
        c[i][j] += a[1][k] + a[k][j];
  return a[0][0] * 10 - 1;
}

int main(int argc, char **argv) {
  static double a[N][N], c[N][N];
  allocate();
  printf("%a\n%a\n%a\n", in_arrays(argc), in_variable(-argc), in_blocks(a, c));
}
