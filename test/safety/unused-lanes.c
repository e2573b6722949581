// The lanes past a product's last column raise no floating-point exception of their own.
// RUN: %build_it -O2 %link_runtime -o %t 2>&1 | FileCheck %s
// RUN: %t | FileCheck %s --check-prefix=RESULT
// RUN: %if fma %{ %build_it -O2 -mavx2 -mfma %link_runtime -o %t 2>&1 | FileCheck %s %}
// RUN: %t | FileCheck %s --check-prefix=RESULT
#include <fenv.h>
#include <math.h>
#include <stdio.h>
enum { MOST = 110 };

__attribute__((noinline)) void product(int n, int m, double a[n][m], double b[m][m],
                                       double c[n][m]) {
  // CHECK: :[[@LINE+1]]:{{.*}}schedule: packed
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++)
      for (int k = 0; k < m; k++)
        c[i][j] += a[i][k] * b[k][j];
}

double a[MOST * MOST], b[MOST * MOST], c[MOST * MOST];

int main(void) {
  for (int i = 0; i < MOST * MOST; i++)
    a[i] = INFINITY, b[i] = 2;
  // With few rows, the factor is read in place.
  for (int m = MOST - 12; m < MOST; m++)
    product(m % 4 == 1 ? 9 : MOST, m, (void *)a, (void *)b, (void *)c);
  // RESULT: {{^}}inf 0{{$}}
  printf("%g %d\n", c[0], fetestexcept(FE_ALL_EXCEPT));
}
