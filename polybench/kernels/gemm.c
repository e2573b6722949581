/* The general matrix product: C = alpha A B + beta C. */
#include "../harness.h"

#ifndef NI
#define NI BY_SIZE(20, 60, 200, 1000)
#endif
#ifndef NJ
#define NJ BY_SIZE(25, 70, 220, 1100)
#endif
#ifndef NK
#define NK BY_SIZE(30, 80, 240, 1200)
#endif
SIZE(ni, NI);
SIZE(nj, NJ);
SIZE(nk, NK);

KERNEL void kernel_gemm(SIZES(int ni, int nj, int nk) double alpha, double beta, double C[ni][nj],
                        double A[ni][nk], double B[nk][nj]) {
#pragma scop
  for (int i = 0; i < ni; i++) {
    for (int j = 0; j < nj; j++)
      C[i][j] *= beta;
    for (int k = 0; k < nk; k++)
      for (int j = 0; j < nj; j++)
        C[i][j] += alpha * A[i][k] * B[k][j];
  }
#pragma endscop
}

void harness_case(void) {
  void *C = DOUBLES(ni, nj);
  void *A = DOUBLES(ni, nk);
  void *B = DOUBLES(nk, nj);
  RUN(kernel_gemm(SIZES(ni, nj, nk) 1.5, 1.25, C, A, B));
  OUTPUT(C);
}
