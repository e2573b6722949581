// A load that is aligned to 16 in its array is not in the dense buffer.
// RUN: %build_it -O2 -mllvm -pollyufc-schedule=packed %link_runtime -o %t 2>&1 | FileCheck %s
// RUN: %t | FileCheck %s --check-prefix=RESULT
// CHECK: schedule: packed
// RESULT: {{^}}300{{$}}
#include <stdio.h>
enum { N = 300, M = 50 };
float A[N][N], B[M][N][4], C[N][M];
__attribute__((noinline)) void product(void) {
  for (int i = 0; i < N; i++)
    for (int j = 0; j < M; j++)
      for (int k = 0; k < N; k++)
        C[i][j] += A[i][k] * B[j][k][0];
}
int main(void) {
  for (int i = 0; i < N; i++)
    for (int k = 0; k < N; k++)
      A[i][k] = B[i % M][k][0] = 1;
  product();
  printf("%g\n", C[1][7]);
}
