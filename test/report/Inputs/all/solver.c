void product(int n, double c[n][n], double a[n][n]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      c[i][j] += a[i][j] * a[j][i];
  c[0][0] = 0;
}

void triad(int n, double *a, const double *b) {
  for (int i = 0; i < n; i++)
    a[i] += 3 * b[i];
}
