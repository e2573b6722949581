/* Calls tensors.mlir with inputs that make every score 1, and so every result 1024 e. */
#include <stdio.h>

enum { SMALL_COUNT = 256 * 256, LARGE_COUNT = 256 * 1024 };

void forward(float *x, float *k, float *v, float *result);

int main(void) {
  static float x[SMALL_COUNT], ones[LARGE_COUNT], result[SMALL_COUNT];
  for (int i = 0; i < SMALL_COUNT; i++)
    x[i] = 1.0F / 256;
  for (int i = 0; i < LARGE_COUNT; i++)
    ones[i] = 1;
  forward(x, ones, ones, result);
  printf("%.1f %.1f\n", result[0], result[SMALL_COUNT - 1]);
  return 0;
}
