// A loop whose dependences all go through one iteration is split there, and vectorised.
// RUN: %expect
// RUN: %tune -Rpass='pollyufc|loop-vectorize' 2>&1 | FileCheck %s && %same
// CHECK: vectorized loop
// CHECK: schedule: interchanged

void nest(int n, int m, double a[n][m], void *unused, void *spare) {
  for (int k = 0; k < n && k < m; k++)
    for (int i = 0; i < n; i++)
      for (int j = 0; j < m; j++)
        a[i][j] = a[i][j] * 0.5 + a[i][k] * a[k][j] * 0.125;
}
