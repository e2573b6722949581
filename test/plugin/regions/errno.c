// Rescheduling a nest around a call to libm keeps what the call leaves in errno.
// RUN: %build_recorder
// RUN: %ufc_clang -O3 -mllvm -pollyufc-transform=polly %s %recorder -o %t %report
// RUN: %t | FileCheck %s
// RUN: %regions schedule.chosen | FileCheck %s --check-prefix=REPORT
// RUN: %ufc_clang -O3 -mllvm -polly-parallel %s %recorder -l:libgomp.so.1 -o %t
// RUN: env OMP_NUM_THREADS=4 %t | FileCheck %s
#include <errno.h>
#include <math.h>
#include <stdio.h>

enum { N = 200 };
double a[N][N], b[N][N];

// REPORT: roots schedule.chosen="polly"
__attribute__((noinline)) void roots(void) {
  for (int j = 0; j < N; j++)
    for (int i = 0; i < N; i++)
      b[i][j] = sqrt(a[i][j]);
}

// CHECK: domain error: 1
int main(void) {
  a[N / 2][N / 2] = -1;
  errno = 0;
  roots();
  printf("domain error: %d\n", errno == EDOM);
  return 0;
}
