/* Scaled dot-product attention without a mask: O = softmax(Q K' / sqrt(dim)) V for each head, with
 * the scores S stored. BERT's 48 heads are its 12 for a batch of 4. */
#include "models.h"

#include <math.h>

#ifndef HEADS
#define HEADS BY_SIZE(2, 3, 4, BY_TRANSFORMER(48, 12, 32))
#endif
#ifndef SEQ
#define SEQ BY_SIZE(12, 40, 192, BY_TRANSFORMER(512, 1024, 512))
#endif
#ifndef DIM
#define DIM BY_SIZE(8, 24, 64, BY_TRANSFORMER(64, 64, 128))
#endif
SIZE(heads, HEADS);
SIZE(seq, SEQ);
SIZE(dim, DIM);

KERNEL void kernel_attention(SIZES(int heads, int seq, int dim) float scale,
                             float Q[heads][seq][dim], float K[heads][seq][dim],
                             float V[heads][seq][dim], float S[heads][seq][seq],
                             float O[heads][seq][dim]) {
  float top, total;
#pragma scop
  for (int h = 0; h < heads; h++)
    for (int i = 0; i < seq; i++)
      for (int j = 0; j < seq; j++) {
        S[h][i][j] = 0;
        for (int d = 0; d < dim; d++)
          S[h][i][j] += Q[h][i][d] * K[h][j][d];
      }
  for (int h = 0; h < heads; h++)
    for (int i = 0; i < seq; i++) {
      top = S[h][i][0];
      for (int j = 0; j < seq; j++)
        top = S[h][i][j] > top ? S[h][i][j] : top;
      total = 0;
      for (int j = 0; j < seq; j++) {
        S[h][i][j] = expf((S[h][i][j] - top) * scale);
        total += S[h][i][j];
      }
      for (int j = 0; j < seq; j++)
        S[h][i][j] /= total;
    }
  for (int h = 0; h < heads; h++)
    for (int i = 0; i < seq; i++) {
      for (int d = 0; d < dim; d++)
        O[h][i][d] = 0;
      for (int j = 0; j < seq; j++)
        for (int d = 0; d < dim; d++)
          O[h][i][d] += S[h][i][j] * V[h][j][d];
    }
#pragma endscop
}

void harness_case(void) {
  void *Q = harness_center(FLOATS(heads, seq, dim));
  void *K = harness_center(FLOATS(heads, seq, dim));
  void *V = harness_center(FLOATS(heads, seq, dim));
  void *S = FLOATS(heads, seq, seq);
  void *O = FLOATS(heads, seq, dim);
  RUN(kernel_attention(SIZES(heads, seq, dim) 1 / sqrtf(dim), Q, K, V, S, O));
  OUTPUT(O);
}
