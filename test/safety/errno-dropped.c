// A call whose result no store needs still sets errno.
// RUN: %build_it -O2 %link_runtime -o %t && %t | FileCheck %s
// CHECK: errno 33
#include <errno.h>
#include <math.h>
#include <stdio.h>
__attribute__((noinline)) void f(int n, int m, double A[n][m], double B[n][m]) {
  for (int j = 0; j < m; j++)
    for (int i = 0; i < n; i++) {
      double r = acos(B[i][j]);
      if (j > m)
        A[i][j] = r;
      A[i][j] += 1;
    }
}
double A[100][100], B[100][100] = {{2}};
int main(int argc, char **argv) {
  errno = 0;
  f(99 + argc, 99 + argc, A, B);
  printf("errno %d\n", errno);
}
