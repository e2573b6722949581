// Unrolled, a loop over ten tiles would have all of y broadcast beforehand, and spilled.
// DEFINE: %{check} = %ufc_clang -O3 -march=haswell -mllvm -pollyufc-machine=graniterapids \
// DEFINE:   -Rpass=pollyufc -Wframe-larger-than=4096 -Werror -c %s -o %t.o
// RUN: %{check} -mllvm -pollyufc-transform=polly 2>&1 | FileCheck %s
// RUN: %{check} -mllvm -pollyufc-transform=polly -mllvm -polly-parallel 2>&1 | FileCheck %s
// RUN: %{check} -mllvm -pollyufc-schedule=polly 2>&1 | FileCheck %s
// RUN: %{check} -fopenmp -mllvm -pollyufc-schedule=polly -mllvm -pollyufc-caches=8K:8,64K:8
// CHECK: schedule: {{p}}olly
// CHECK-NOT: error

enum { N = 316 };

struct cell {
  unsigned value, rest[3];
};

void sweep(unsigned *restrict x, struct cell *restrict a, unsigned *restrict y,
           unsigned *restrict z) {
  for (long i = 0; i < N; i++) {
    for (long j = 0; j < N; j++)
      x[i] = x[i] * 3 + (a[i * N + j].value + y[j]);
    for (long j = 0; j < N; j += 2)
      z[j] += a[(i + j) * N + j].value * x[i];
  }
}

// Each version of a tile would have its own row of `a` broadcast.
void product(float (*c)[66], float (*a)[69], float (*b)[66]) {
#pragma omp parallel for
  for (int i = 0; i < 117; i++)
    for (int j = 0; j < 58; j++)
      for (int k = 0; k < 61; k++)
        c[i][j] -= a[i][k] * b[k][j];
}
