/* Nussinov's folding of RNA: P[i][j] is the most pairs that bases i to j can form without crossing.
 * Two bases pair if their codes add up to 3 and they are not neighbours. */
#include "../harness.h"

#ifndef N
#define N BY_SIZE(60, 180, 500, 2500)
#endif
SIZE(n, N);

#define MAX(a, b) ((a) >= (b) ? (a) : (b))

KERNEL void kernel_nussinov(SIZES(int n) char base[n], int P[n][n]) {
#pragma scop
  for (int i = n - 1; i >= 0; i--)
    for (int j = i + 1; j < n; j++) {
      P[i][j] = MAX(P[i][j], P[i][j - 1]);
      P[i][j] = MAX(P[i][j], P[i + 1][j]);
      if (i < j - 1)
        P[i][j] = MAX(P[i][j], P[i + 1][j - 1] + (base[i] + base[j] == 3));
      else
        P[i][j] = MAX(P[i][j], P[i + 1][j - 1]);
      for (int k = i + 1; k < j; k++)
        P[i][j] = MAX(P[i][j], P[i][k] + P[k + 1][j]);
    }
#pragma endscop
}

void harness_case(void) {
  void *base = CHARS(n);
  void *P = harness_zero(INTS(n, n));
  RUN(kernel_nussinov(SIZES(n) base, P));
  OUTPUT(P);
}
