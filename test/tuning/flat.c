// A product of flat arrays of constant shape, summed in a scalar, is blocked too.
// RUN: %expect
// RUN: %tune 2>&1 | FileCheck %s && %same
// CHECK: schedule: {{jammed|tiled|packed}}

void nest(int n, int m, double *restrict a, double *b, double *c) {
  if (n != 67)
    return;
  for (int i = 0; i < 203; i++)
    for (int j = 0; j < 291; j++) {
      double sum = 0;
      for (int k = 0; k < 277; k++)
        sum += b[i * 277 + k] * c[k * 291 + j];
      a[i * 291 + j] = sum;
    }
}
