// A matrix product with run-time sizes gives the same bits under each schedule, and the model's
// choice is blocked for registers and cache.
// RUN: %expect
// RUN: %tune 2>&1 | FileCheck %s && %same
// CHECK: schedule: {{tiled|packed}}; predicted: original {{.*}}s, interchanged {{.*}}s, jammed

// DEFINE: %{name} = interchanged
// DEFINE: %{force} = %tune -mllvm -pollyufc-schedule=%{name} 2>&1 | \
// DEFINE:   grep 'schedule: %{name};' && %same
// RUN: %{force}
// REDEFINE: %{name} = jammed
// RUN: %{force}
// REDEFINE: %{name} = tiled-twice
// RUN: %{force}
// REDEFINE: %{name} = polly
// RUN: %{force}

// RUN: %tune -mllvm -polly-parallel && llvm-nm %t.o | grep GOMP_parallel && %same

void nest(int n, int m, double a[n][m], double b[n][n], double c[n][m]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) {
      a[i][j] *= 0.5;
      for (int k = 0; k < n; k++)
        a[i][j] += b[i][k] * c[k][j];
    }
}
