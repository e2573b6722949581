/* A product of square matrices in flat arrays, with each sum in a scalar. */
#include "../../../polybench/harness.h"

SIZE(n, BY_SIZE(21, 61, 201, 1001));

KERNEL void kernel_flat_product(SIZES(int n) float *restrict left, float *restrict right,
                                float *restrict product) {
  for (int row = 0; row < n; row++)
    for (int column = 0; column < n; column++) {
      float dot = 0;
      for (int term = 0; term < n; term++)
        dot += left[row * n + term] * right[term * n + column];
      product[row * n + column] = dot;
    }
}

void harness_case(void) {
  void *left = FLOATS(n, n);
  void *right = FLOATS(n, n);
  void *product = FLOATS(n, n);
  RUN(kernel_flat_product(SIZES(n) left, right, product));
  OUTPUT(product);
}
