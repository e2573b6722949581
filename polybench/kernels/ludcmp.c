/* Solves A x = b: factors A as L U in place, then solves L y = b and U x = y. */
#include "../harness.h"

#ifndef N
#define N BY_SIZE(40, 120, 400, 2000)
#endif
SIZE(n, N);

KERNEL void kernel_ludcmp(SIZES(int n) double A[n][n], double b[n], double x[n], double y[n]) {
  double rest;
#pragma scop
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < i; j++) {
      rest = A[i][j];
      for (int k = 0; k < j; k++)
        rest -= A[i][k] * A[k][j];
      A[i][j] = rest / A[j][j];
    }
    for (int j = i; j < n; j++) {
      rest = A[i][j];
      for (int k = 0; k < i; k++)
        rest -= A[i][k] * A[k][j];
      A[i][j] = rest;
    }
  }
  for (int i = 0; i < n; i++) {
    rest = b[i];
    for (int j = 0; j < i; j++)
      rest -= A[i][j] * y[j];
    y[i] = rest;
  }
  for (int i = n - 1; i >= 0; i--) {
    rest = y[i];
    for (int j = i + 1; j < n; j++)
      rest -= A[i][j] * x[j];
    x[i] = rest / A[i][i];
  }
#pragma endscop
}

void harness_case(void) {
  void *A = harness_dominate(DOUBLES(n, n));
  void *b = DOUBLES(n);
  void *x = DOUBLES(n);
  void *y = DOUBLES(n);
  RUN(kernel_ludcmp(SIZES(n) A, b, x, y));
  OUTPUT(x);
}
