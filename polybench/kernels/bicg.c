/* The two products of a step of the biconjugate gradient method: s = A' r and q = A p. */
#include "../harness.h"

#ifndef M
#define M BY_SIZE(38, 116, 390, 1900)
#endif
#ifndef N
#define N BY_SIZE(42, 124, 410, 2100)
#endif
SIZE(m, M);
SIZE(n, N);

KERNEL void kernel_bicg(SIZES(int m, int n) double A[n][m], double s[m], double q[n], double p[m],
                        double r[n]) {
#pragma scop
  for (int j = 0; j < m; j++)
    s[j] = 0;
  for (int i = 0; i < n; i++) {
    q[i] = 0;
    for (int j = 0; j < m; j++) {
      s[j] += r[i] * A[i][j];
      q[i] += A[i][j] * p[j];
    }
  }
#pragma endscop
}

void harness_case(void) {
  void *A = DOUBLES(n, m);
  void *s = DOUBLES(m);
  void *q = DOUBLES(n);
  void *p = DOUBLES(m);
  void *r = DOUBLES(n);
  RUN(kernel_bicg(SIZES(m, n) A, s, q, p, r));
  OUTPUT(s);
  OUTPUT(q);
}
