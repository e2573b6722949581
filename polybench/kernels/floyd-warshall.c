/* The shortest distances between all pairs of nodes, in place of the lengths of the edges. */
#include "../harness.h"

#ifndef N
#define N BY_SIZE(60, 180, 500, 2800)
#endif
SIZE(n, N);

KERNEL void kernel_floyd_warshall(SIZES(int n) int D[n][n]) {
#pragma scop
  for (int k = 0; k < n; k++)
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++)
        D[i][j] = D[i][j] < D[i][k] + D[k][j] ? D[i][j] : D[i][k] + D[k][j];
#pragma endscop
}

void harness_case(void) {
  void *D = INTS(n, n);
  RUN(kernel_floyd_warshall(SIZES(n) D));
  OUTPUT(D);
}
