/* The head of a language model: the logits of a few tokens against the whole embedding table E. */
#include "models.h"

#ifndef TOKENS
#define TOKENS BY_SIZE(2, 3, 4, 4)
#endif
#ifndef HIDDEN
#define HIDDEN BY_SIZE(16, 48, 256, BY_TRANSFORMER(768, 768, 4096))
#endif
#ifndef VOCABULARY
#define VOCABULARY BY_SIZE(50, 500, 5000, BY_TRANSFORMER(30522, 50257, 32000))
#endif
SIZE(tokens, TOKENS);
SIZE(hidden, HIDDEN);
SIZE(vocabulary, VOCABULARY);

KERNEL void kernel_lm_head(SIZES(int tokens, int hidden, int vocabulary) float X[tokens][hidden],
                           float E[vocabulary][hidden], float logits[tokens][vocabulary]) {
#pragma scop
  for (int t = 0; t < tokens; t++)
    for (int v = 0; v < vocabulary; v++) {
      logits[t][v] = 0;
      for (int d = 0; d < hidden; d++)
        logits[t][v] += X[t][d] * E[v][d];
    }
#pragma endscop
}

void harness_case(void) {
  void *X = harness_center(FLOATS(tokens, hidden));
  void *E = harness_center(FLOATS(vocabulary, hidden));
  void *logits = FLOATS(tokens, vocabulary);
  RUN(kernel_lm_head(SIZES(tokens, hidden, vocabulary) X, E, logits));
  OUTPUT(logits);
}
