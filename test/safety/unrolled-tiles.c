// Unrolled, a loop over ten tiles would have all of y broadcast beforehand, and spilled.
// DEFINE: %{check} = %ufc_clang -O3 -march=haswell -mllvm -pollyufc-machine=graniterapids \
// DEFINE:   -Rpass=pollyufc -Wframe-larger-than=4096 -Werror -c %s -o %t.o
// RUN: %{check} -mllvm -pollyufc-transform=polly 2>&1 | FileCheck %s
// RUN: %{check} -mllvm -pollyufc-transform=polly -mllvm -polly-parallel 2>&1 | FileCheck %s
// RUN: %{check} -mllvm -pollyufc-schedule=polly 2>&1 | FileCheck %s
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
