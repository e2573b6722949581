// RUN: %build_it -O3 %link_runtime -o %t && %t | FileCheck %s
// CHECK: {{^}}300 1{{$}}
int printf(const char *, ...);
static double state;
// The program's own function, with internal linkage and no <math.h>. It is not libm's, and not
// pure.
static double tanh(double x) { return x + state++; }
__attribute__((noinline)) void f(int n, double A[n][n], double B[restrict n][n]) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++)
      A[i][j] = tanh(B[i][j]);
}
double A[300][300], B[300][300];
int main(int argc, char **argv) {
  f(299 + argc, A, B);
  printf("%g %g\n", A[0][1], A[1][0]);
}
