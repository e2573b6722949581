// LLVM unrolls these short loops, and would spill what it then hoists. Only the final code shows
// it.
// DEFINE: %{check} = %build_it -O3 -march=haswell -fopenmp -mllvm -pollyufc-caches=8K:8,64K:8 \
// DEFINE:   -mllvm -pollyufc-schedule=tiled -Wframe-larger-than=4096 -Werror
// RUN: %{check} -c -o %t.o 2>&1 | FileCheck %s --implicit-check-not=error
// RUN: %{check} -c -o %t.o -mllvm -pollyufc-link=none 2>&1 | FileCheck %s --implicit-check-not=error
// RUN: %if fma %{ %{check} %link_runtime -o %t && %t %}
#undef NDEBUG
#include <assert.h>

enum { N = 64, PITCH = 72 };

// CHECK: :[[#@LINE+3]]:{{.*}} schedule: original; a faster order would grow the frame
__attribute__((noinline)) void strided(float (*restrict c)[PITCH], float (*restrict a)[PITCH],
                                       float (*restrict b)[PITCH]) {
#pragma omp parallel for schedule(dynamic, 16)
  for (long i = 0; i < N; i++)
    for (long j = 0; j < N; j += 4)
      for (long k = 0; k < N; k += 4)
        c[i][j] = c[i][j] * 0.5F + a[i][k] * b[j][k];
}

// CHECK: :[[#@LINE+2]]:{{.*}} schedule: tiled
void dense(long n, float (*restrict c)[n], float (*restrict a)[n], float (*restrict b)[n]) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++)
      for (long k = 0; k < n; k++)
        c[i][j] += a[i][k] * b[k][j];
}

__attribute__((annotate("pollyufc:off"))) int main(void) {
  static float a[N][PITCH], b[N][PITCH], c[N][PITCH];
  for (int i = 0; i < N; i++)
    for (int k = 0; k < N; k++)
      a[i][k] = (float)i, b[i][k] = 1, c[i][k] = (float)(2 * i);
  strided(c, a, b);
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++)
      assert(c[i][j] == (float)(2 * i));
}
