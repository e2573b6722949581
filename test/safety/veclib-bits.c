// After an interchange LLVM would call the vector exp, which rounds differently.
// REQUIRES: fma
// DEFINE: %{flags} = -O3 -march=x86-64-v3 -fveclib=libmvec -fno-math-errno
// RUN: clang %{flags} %s -lm -o %t.stock && %t.stock > %t.expected
// RUN: %build_it %{flags} %link_runtime -o %t 2>&1 | FileCheck %s
// RUN: %t | diff %t.expected -
// RUN: %build_it %{flags} -ffast-math -c -o %t.o 2>&1 | FileCheck %s --check-prefix=FAST
// CHECK: schedule: original; another order could change which calls go to the vector library
// FAST: schedule: interchanged
#include <math.h>
#include <stdio.h>
#include <string.h>
__attribute__((noinline)) void f(int n, double A[n][n], double B[n][n]) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++)
      A[i][j] = exp(B[i][j]);
}
double A[10000], B[10000];
int main(int argc, char **argv) {
  for (int i = 0; i < 10000; i++)
    B[i] = i * 0.003;
  f(98 + argc, (void *)A, (void *)B);
  unsigned long digest = 0, bits;
  for (int i = 0; i < 10000; i++)
    memcpy(&bits, A + i, 8), digest = digest * 31 + bits;
  printf("%lx\n", digest);
}
