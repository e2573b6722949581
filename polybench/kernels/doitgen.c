/* Multiplies the last index of a tensor by a matrix, in place, as multiresolution analysis does. */
#include "../harness.h"

#ifndef NR
#define NR BY_SIZE(10, 25, 50, 150)
#endif
#ifndef NQ
#define NQ BY_SIZE(8, 20, 40, 140)
#endif
#ifndef NP
#define NP BY_SIZE(12, 30, 60, 160)
#endif
SIZE(nr, NR);
SIZE(nq, NQ);
SIZE(np, NP);

KERNEL void kernel_doitgen(SIZES(int nr, int nq, int np) double A[nr][nq][np], double C[np][np],
                           double row[np]) {
#pragma scop
  for (int r = 0; r < nr; r++)
    for (int q = 0; q < nq; q++) {
      for (int p = 0; p < np; p++) {
        row[p] = 0;
        for (int s = 0; s < np; s++)
          row[p] += A[r][q][s] * C[s][p];
      }
      for (int p = 0; p < np; p++)
        A[r][q][p] = row[p];
    }
#pragma endscop
}

void harness_case(void) {
  void *A = DOUBLES(nr, nq, np);
  void *C = DOUBLES(np, np);
  void *row = DOUBLES(np);
  RUN(kernel_doitgen(SIZES(nr, nq, np) A, C, row));
  OUTPUT(A);
}
