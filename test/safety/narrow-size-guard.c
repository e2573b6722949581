// Read as signed, the bound is negative and the loop never starts. The source's version must run.
// RUN: %build_it -O2 %link_runtime -o %t 2>&1 | FileCheck %s
// RUN: %t | FileCheck %s --check-prefix=RESULT
// CHECK: schedule: {{jammed|tiled|packed}}
// RESULT: {{^}}13107200{{$}}
#include <stdio.h>
enum { N = 256 };
double a[N][N], b[N][N], c[N][N];
__attribute__((noinline)) void product(int n, unsigned char rows) {
  if (rows < 64)
    return;
  for (int j = 0; j < n; j++)
    for (int i = 0; i < rows; i++)
      for (int k = 0; k < n; k++)
        c[i][j] += a[i][k] * b[k][j];
}
int main(int argc, char **argv) {
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++)
      a[i][j] = b[i][j] = 1;
  product(N * argc, 200 * argc);
  double sum = 0;
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++)
      sum += c[i][j];
  printf("%.0f\n", sum);
}
