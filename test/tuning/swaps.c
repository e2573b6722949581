// Steps that swap their arrays are tiled in pairs. Odd and even counts, overlapping arrays, a term
// that depends on the step, and the pointers that are left all give the source's results.
// RUN: %expect
// RUN: %tune -mllvm -pollyufc-schedule=time-tiled 2>&1 | FileCheck %s && %same
// RUN: %ufc_clang -O3 -march=haswell -mllvm -pollyufc-machine=broadwell -Rpass=pollyufc -c %s \
// RUN:   -o %t.o 2>&1 | FileCheck %s
// CHECK: schedule: {{t}}ime-tiled

__attribute__((noinline)) double *relax(int steps, int n, int m, double *u, double *v) {
  for (int t = 0; t < steps; t++) {
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < m - 1; j++)
        v[i * m + j] = (u[(i - 1) * m + j] + u[i * m + j + 1] + u[(i + 1) * m + j] + t) / 4;
    double *kept = u;
    u = v;
    v = kept;
  }
  return u;
}

void nest(int n, int m, void *a, void *b, void *unused) {
  static const int counts[] = {0, 1, 2, 3, 4, 69, 70};
  for (int c = 0; c < 7; c++)
    *relax(counts[c], n, m, a, b) += counts[c] + 1;
}
