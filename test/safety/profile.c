// A profile from stock clang, or from a build for another machine, still fits.
// RUN: clang -O2 -fprofile-generate %s -o %t && env LLVM_PROFILE_FILE=%t.raw %t
// RUN: llvm-profdata merge %t.raw -o %t.stock
// RUN: %build_it -O2 -Werror -fprofile-use=%t.stock -c -o %t.o 2>&1 | FileCheck %s
// RUN: %build_it -O2 -fprofile-generate %link_runtime -o %t && env LLVM_PROFILE_FILE=%t.raw %t
// RUN: llvm-profdata merge %t.raw -o %t.own
// RUN: %ufc_clang -O2 -Werror -fprofile-use=%t.own -mllvm -pollyufc-machine=genoa -c %s -o %t.o
// RUN: clang -O2 -Werror -fprofile-use=%t.own -c %s -o %t.o
// CHECK: schedule: {{jammed|tiled|packed}}
enum { N = 200 };
double a[N][N], b[N][N], c[N][N];

__attribute__((noinline)) void product(int n, double z[restrict n][n], double x[n][n],
                                       double y[n][n]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        z[i][j] += x[i][k] * y[k][j];
}

int main(void) { product(N, c, a, b); }
