// Fused sweeps are vectorised as the source's are: with a maximum, and with more arrays than Polly
// tells LLVM of.
// RUN: %ufc_clang -O3 -mllvm -pollyufc-machine=broadwell -fno-caret-diagnostics -c %s -o %t.o \
// RUN:   -Rpass=pollyufc -Rpass-missed=loop-vectorize 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not='not vectorized'
// CHECK-COUNT-2: schedule: fused

#define INSIDE                                                                                     \
  for (long i = 1; i < n - 1; i++)                                                                 \
    for (long j = 1; j < n - 1; j++)
#define GRID(name) double name[restrict n][n]

double relax(long n, double a[n][n], double b[n][n]) {
  double most = 0;
  INSIDE {
    b[i][j] = (a[i - 1][j] + a[i][j + 1] + a[i + 1][j]) / 4;
    most = __builtin_fmax(most, __builtin_fabs(b[i][j] - a[i][j]));
  }
  INSIDE a[i][j] = b[i][j];
  return most;
}

void many(long n, GRID(a), GRID(b), GRID(c), GRID(d), GRID(e), GRID(f), GRID(g), GRID(h), GRID(p),
          GRID(q), GRID(r)) {
  INSIDE {
    a[i][j] = b[i][j] + c[i][j] * d[i][j] + e[i - 1][j];
    f[i][j] = g[i][j] - h[i + 1][j];
  }
  INSIDE {
    p[i][j] += a[i][j] * b[i][j] + c[i][j] * d[i][j] - e[i][j];
    q[i][j] = f[i - 1][j] + g[i][j] * h[i][j] + r[i][j];
  }
}
