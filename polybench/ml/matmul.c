/* A linear layer, Y = X W: the first feed-forward layer of BERT and GPT-2, and an attention
 * projection of LLaMA. */
#include "models.h"

#ifndef TOKENS
#define TOKENS BY_SIZE(6, 24, 96, BY_TRANSFORMER(384, 512, 64))
#endif
#ifndef INPUTS
#define INPUTS BY_SIZE(16, 48, 192, BY_TRANSFORMER(768, 768, 4096))
#endif
#ifndef OUTPUTS
#define OUTPUTS BY_SIZE(24, 96, 768, BY_TRANSFORMER(3072, 3072, 4096))
#endif
SIZE(tokens, TOKENS);
SIZE(inputs, INPUTS);
SIZE(outputs, OUTPUTS);

KERNEL void kernel_matmul(SIZES(int tokens, int inputs, int outputs) float X[tokens][inputs],
                          float W[inputs][outputs], float Y[tokens][outputs]) {
#pragma scop
  for (int t = 0; t < tokens; t++) {
    for (int o = 0; o < outputs; o++)
      Y[t][o] = 0;
    for (int i = 0; i < inputs; i++)
      for (int o = 0; o < outputs; o++)
        Y[t][o] += X[t][i] * W[i][o];
  }
#pragma endscop
}

void harness_case(void) {
  void *X = harness_center(FLOATS(tokens, inputs));
  void *W = harness_center(FLOATS(inputs, outputs));
  void *Y = FLOATS(tokens, outputs);
  RUN(kernel_matmul(SIZES(tokens, inputs, outputs) X, W, Y));
  OUTPUT(Y);
}
