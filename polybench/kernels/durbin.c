/* Durbin's recursion for the Yule-Walker equations T y = -r, where T is Toeplitz in (1, r). */
#include "../harness.h"

#ifndef N
#define N BY_SIZE(40, 120, 400, 2000)
#endif
SIZE(n, N);

KERNEL void kernel_durbin(SIZES(int n) double r[n], double y[n], double next[n]) {
  double error, reflection, dot;
#pragma scop
  y[0] = -r[0];
  error = 1;
  reflection = -r[0];
  for (int k = 1; k < n; k++) {
    error *= 1 - reflection * reflection;
    dot = 0;
    for (int i = 0; i < k; i++)
      dot += r[k - i - 1] * y[i];
    reflection = -(r[k] + dot) / error;
    for (int i = 0; i < k; i++)
      next[i] = y[i] + reflection * y[k - i - 1];
    for (int i = 0; i < k; i++)
      y[i] = next[i];
    y[k] = reflection;
  }
#pragma endscop
}

void harness_case(void) {
  void *r = harness_decay(DOUBLES(n));
  void *y = DOUBLES(n);
  void *next = DOUBLES(n);
  RUN(kernel_durbin(SIZES(n) r, y, next));
  OUTPUT(y);
}
