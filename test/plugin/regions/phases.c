// Each nest gets its own cap, unless it is too short to pay for one.
// RUN: %build_recorder
// RUN: %ufc_clang -O3 -g -c %s -o %t.o %report -mllvm -pollyufc-transform=none \
// RUN:   -mllvm -pollyufc-params=n=2000,m=50000000
// RUN: %regions phase bound cap_khz | FileCheck %s --check-prefix=LONG
// RUN: %ufc_clang -O3 -g -c %s -o %t.o %report -mllvm -pollyufc-transform=none \
// RUN:   -mllvm -pollyufc-params=n=20,m=1000
// RUN: %regions phase_count statements.1.dram_bytes | FileCheck %s --check-prefix=SHORT
// RUN: %ufc_clang -O3 -g -mllvm -pollyufc-transform=none %s %recorder -o %t
// RUN: %t | FileCheck %s --check-prefix=CALLS

// LONG: steps phase=0 bound="bandwidth" cap_khz={{2[3-8]}}00000
// LONG-NEXT: steps phase=1 bound="compute" cap_khz=1200000
// The second nest finds its data where the first left it.
// SHORT: steps phase_count=2 statements.1.dram_bytes=0
// CALLS: enter steps phase=0
// CALLS-NEXT: exit steps
// CALLS-NEXT: enter steps phase=1
// CALLS-NEXT: exit steps
__attribute__((noinline)) void steps(long n, long m, double *x) {
  for (long i = 0; i < m; i++)
    x[i] += 1;
  for (long round = 0; round < n * n; round++)
    for (long i = 0; i < n; i++)
      x[i] = x[i] * x[i] / 3;
}

// Inside a time loop, the phases take turns.
// LONG-NEXT: turns phase=0 bound="bandwidth"
// LONG-NEXT: turns phase=1 bound="compute"
// CALLS-NEXT: enter turns phase=0
// CALLS-NEXT: switch turns phase=0
// CALLS-NEXT: switch turns phase=1
// CALLS-NEXT: switch turns phase=0
// CALLS-NEXT: switch turns phase=1
// CALLS-NEXT: exit turns
__attribute__((noinline)) void turns(long n, long m, double *x) {
  for (long step = 0; step < n / 50; step++) {
    for (long pass = 0; pass < n / 10; pass++)
      for (long i = 0; i < m; i++)
        x[i] += 1;
    for (long round = 0; round < n * n; round++)
      for (long i = 0; i < n; i++)
        x[i] = x[i] * x[i] / 3;
  }
}

static double data[100000];
static volatile long hundred = 100;

int main(void) {
  steps(hundred, 1000 * hundred, data);
  turns(hundred, 1000 * hundred, data);
  return 0;
}
