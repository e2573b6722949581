/* Layer normalisation: each token is scaled to mean 0 and variance 1, then given a gain and a bias.
 */
#include "models.h"

#include <math.h>

#ifndef TOKENS
#define TOKENS BY_SIZE(12, 96, 768, BY_TRANSFORMER(16384, 8192, 2048))
#endif
#ifndef HIDDEN
#define HIDDEN BY_SIZE(20, 80, 256, BY_TRANSFORMER(768, 768, 4096))
#endif
SIZE(tokens, TOKENS);
SIZE(hidden, HIDDEN);

KERNEL void kernel_layer_norm(SIZES(int tokens, int hidden) float epsilon, float X[tokens][hidden],
                              float gain[hidden], float bias[hidden], float Y[tokens][hidden]) {
  const float count = hidden;
  float mean, variance, scale;
#pragma scop
  for (int t = 0; t < tokens; t++) {
    mean = 0;
    for (int d = 0; d < hidden; d++)
      mean += X[t][d];
    mean /= count;
    variance = 0;
    for (int d = 0; d < hidden; d++)
      variance += (X[t][d] - mean) * (X[t][d] - mean);
    scale = 1 / sqrtf(variance / count + epsilon);
    for (int d = 0; d < hidden; d++)
      Y[t][d] = (X[t][d] - mean) * scale * gain[d] + bias[d];
  }
#pragma endscop
}

void harness_case(void) {
  void *X = harness_center(FLOATS(tokens, hidden));
  void *gain = FLOATS(hidden);
  void *bias = harness_center(FLOATS(hidden));
  void *Y = FLOATS(tokens, hidden);
  RUN(kernel_layer_norm(SIZES(tokens, hidden) 1e-5F, X, gain, bias, Y));
  OUTPUT(Y);
}
