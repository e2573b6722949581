// A test before the nest tells LLVM that its rows do not overlap. Calls between the two would hide
// that, and change which elements the vector cosine gets, so they are put in after the vectoriser.
// DEFINE: %{flags} = -O2 -fveclib=libmvec -fno-math-errno
// RUN: clang %{flags} %s -lm -o %t.stock && %t.stock > %t.expected
// RUN: %build_it %{flags} %link_runtime -o %t 2>&1 | FileCheck %s
// RUN: %t | diff %t.expected -
// RUN: %build_it %{flags} -flto=thin -Rpass-missed=pollyufc -c -o %t.o 2>&1 \
// RUN:   | FileCheck %s --check-prefix=THIN
// CHECK: veclib-guards.c:[[@LINE+8]]:{{.*}}remark: region
// THIN: not modelled: calls around it could change which of its calls go to the vector library
#include <math.h>
#include <stdio.h>

float a[126][128];

__attribute__((noinline)) void sweep(signed char n) {
  for (signed char j = 1; j < n - 1; j++)
    for (int i = 1; i < n - 1; i++)
      a[i][j] = cosf(a[i - 1][j - 1]) * a[i][j + 1] + 0.3f;
}

int main(int argc, char **argv) {
  for (int i = 0; i < 126 * 128; i++)
    a[i / 128][i % 128] = (float)(i % 97) / 50;
  sweep((signed char)(18 + argc));
  for (int i = 0; i < 20 * 20; i++)
    printf("%a\n", a[i / 20][i % 20]);
}
