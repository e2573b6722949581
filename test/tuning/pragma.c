// The user's word on a loop stands.
// RUN: %tune 2>&1 | FileCheck %s
// CHECK: schedule: original; a pragma says how to transform its loops

void columns(int n, double a[n][n], double b[n][n]) {
  for (int j = 0; j < n; j++)
#pragma clang loop unroll_count(2)
    for (int i = 0; i < n; i++)
      a[i][j] += b[i][j];
}
