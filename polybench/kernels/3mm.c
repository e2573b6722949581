/* Three matrix products: G = (A B) (C D). */
#include "../harness.h"

#ifndef NI
#define NI BY_SIZE(16, 40, 180, 800)
#endif
#ifndef NJ
#define NJ BY_SIZE(18, 50, 190, 900)
#endif
#ifndef NK
#define NK BY_SIZE(20, 60, 200, 1000)
#endif
#ifndef NL
#define NL BY_SIZE(22, 70, 210, 1100)
#endif
#ifndef NM
#define NM BY_SIZE(24, 80, 220, 1200)
#endif
SIZE(ni, NI);
SIZE(nj, NJ);
SIZE(nk, NK);
SIZE(nl, NL);
SIZE(nm, NM);

KERNEL void kernel_3mm(SIZES(int ni, int nj, int nk, int nl, int nm) double AB[ni][nj],
                       double A[ni][nk], double B[nk][nj], double CD[nj][nl], double C[nj][nm],
                       double D[nm][nl], double G[ni][nl]) {
#pragma scop
  for (int i = 0; i < ni; i++)
    for (int j = 0; j < nj; j++) {
      AB[i][j] = 0;
      for (int k = 0; k < nk; k++)
        AB[i][j] += A[i][k] * B[k][j];
    }
  for (int j = 0; j < nj; j++)
    for (int l = 0; l < nl; l++) {
      CD[j][l] = 0;
      for (int m = 0; m < nm; m++)
        CD[j][l] += C[j][m] * D[m][l];
    }
  for (int i = 0; i < ni; i++)
    for (int l = 0; l < nl; l++) {
      G[i][l] = 0;
      for (int j = 0; j < nj; j++)
        G[i][l] += AB[i][j] * CD[j][l];
    }
#pragma endscop
}

void harness_case(void) {
  void *AB = DOUBLES(ni, nj);
  void *A = DOUBLES(ni, nk);
  void *B = DOUBLES(nk, nj);
  void *CD = DOUBLES(nj, nl);
  void *C = DOUBLES(nj, nm);
  void *D = DOUBLES(nm, nl);
  void *G = DOUBLES(ni, nl);
  RUN(kernel_3mm(SIZES(ni, nj, nk, nl, nm) AB, A, B, CD, C, D, G));
  OUTPUT(G);
}
