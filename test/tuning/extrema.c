// The first terms of an integer extremum are taken last, so that its loop can go outside.
// RUN: %expect
// RUN: %tune 2>&1 | FileCheck %s && %same
#define MAX(x, y) ((x) > (y) ? (x) : (y))

// CHECK: extrema.c:[[@LINE+2]]:{{.*}} schedule: {{interchanged|jammed}};
static void in_array(int n, unsigned a[n][n]) {
  for (int i = n - 2; i >= 0; i--)
    for (int j = i + 1; j < n; j++) {
      a[i][j] = MAX(a[i][j], a[i][j - 1] * 3);
      for (int k = i + 1; k < j; k++)
        a[i][j] = MAX(a[i][j], (a[i][k] + a[k][j]) / 2 + 9);
    }
}

// CHECK: extrema.c:[[@LINE+2]]:{{.*}} schedule: {{interchanged|jammed}};
static void in_scalar(int n, int a[n][n]) {
  for (int i = n - 2; i >= 0; i--)
    for (int j = i + 1; j < n; j++) {
      int best = a[i][j - 1] ^ a[i][j];
      for (int k = i + 1; k < j; k++)
        best = MAX(best, a[i][k] / 2 - a[k][j] / 2);
      a[i][j] = best;
    }
}

// A sum does not commute with the maxima, and a copy sees the element before them.
static void in_order(int n, unsigned a[n][n], unsigned b[n][n]) {
  for (int i = n - 2; i >= 0; i--)
    for (int j = i + 1; j < n; j++) {
      a[i][j] += a[i][j - 1];
      for (int k = i + 1; k < j; k++)
        a[i][j] = MAX(a[i][j], (a[i][k] + a[k][j]) / 2);
    }
  for (int i = n - 2; i >= 0; i--)
    for (int j = i + 1; j < n; j++) {
      b[i][j] = a[i][j] = MAX(a[i][j], a[i][j - 1] * 3);
      for (int k = i + 1; k < j; k++)
        a[i][j] = MAX(a[i][j], (a[i][k] + a[k][j]) / 2);
    }
}

void nest(int n, int m, double *a, double *b, void *c) {
  in_array(n, (void *)a);
  in_scalar(n, c);
  in_order(n, (void *)b, (void *)(b + 45000));
}
