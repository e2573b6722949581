// Nests over which Polly would take minutes get the tuner's schedule, even when Polly's is asked
// for.
// RUN: %tune -mllvm -pollyufc-transform=polly 2>&1 | FileCheck %s

// CHECK: stalls.c:[[@LINE+2]]:{{.*}}Polly's matrix product would stall on its run-time sizes
void product(int n, float a[restrict n][n], float b[n][n], float c[n][n]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        a[i][j] += b[i][k] * c[k][j];
}

// CHECK: stalls.c:[[@LINE+2]]:{{.*}}Polly's scheduler would stall on its flat subscripts
void smooth(int top, int bottom, int left, int right, float *out, float *in, float *weights) {
  for (int y = top; y < bottom; y++)
    for (int x = left; x < right; x++) {
      float sum = 0;
      for (int dy = 0; dy < 5; dy++)
        for (int dx = 0; dx < 5; dx++)
          sum += weights[5 * dy + dx] * in[(y + dy) * 1283 + x + dx];
      out[y * 1283 + x] = sum;
    }
}
