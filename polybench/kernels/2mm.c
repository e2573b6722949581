/* Two matrix products: D = alpha A B C + beta D. */
#include "../harness.h"

#ifndef NI
#define NI BY_SIZE(16, 40, 180, 800)
#endif
#ifndef NJ
#define NJ BY_SIZE(18, 50, 190, 900)
#endif
#ifndef NK
#define NK BY_SIZE(22, 70, 210, 1100)
#endif
#ifndef NL
#define NL BY_SIZE(24, 80, 220, 1200)
#endif
SIZE(ni, NI);
SIZE(nj, NJ);
SIZE(nk, NK);
SIZE(nl, NL);

KERNEL void kernel_2mm(SIZES(int ni, int nj, int nk, int nl) double alpha, double beta,
                       double AB[ni][nj], double A[ni][nk], double B[nk][nj], double C[nj][nl],
                       double D[ni][nl]) {
#pragma scop
  for (int i = 0; i < ni; i++)
    for (int j = 0; j < nj; j++) {
      AB[i][j] = 0;
      for (int k = 0; k < nk; k++)
        AB[i][j] += alpha * A[i][k] * B[k][j];
    }
  for (int i = 0; i < ni; i++)
    for (int l = 0; l < nl; l++) {
      D[i][l] *= beta;
      for (int j = 0; j < nj; j++)
        D[i][l] += AB[i][j] * C[j][l];
    }
#pragma endscop
}

void harness_case(void) {
  void *AB = DOUBLES(ni, nj);
  void *A = DOUBLES(ni, nk);
  void *B = DOUBLES(nk, nj);
  void *C = DOUBLES(nj, nl);
  void *D = DOUBLES(ni, nl);
  RUN(kernel_2mm(SIZES(ni, nj, nk, nl) 1.5, 1.25, AB, A, B, C, D));
  OUTPUT(D);
}
