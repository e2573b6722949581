// A limit that stands for "none" does not become the bound of a new loop.
// RUN: %build_it -O2 %link_runtime -o %t 2>&1 | FileCheck %s
// RUN: timeout 20 %t
// RUN: %build_it -O2 -fopenmp -mllvm -polly-parallel %link_runtime -o %t 2>&1 | FileCheck %s
// RUN: timeout 20 %t
#undef NDEBUG
#include <assert.h>

enum { PITCH = 400 };

// CHECK: :[[#@LINE+2]]:{{.*}} schedule: interchanged
__attribute__((noinline)) void either(long n, long m, long limit, long pitch, double *a) {
  for (long j = 0; j < pitch; j++)
    for (long i = 0; i < limit && (i < n || i < m); i++)
      a[i * pitch + j] += 1;
}

__attribute__((annotate("pollyufc:off"))) int main(void) {
  static double a[PITCH * PITCH];
  either(200, 300, 1L << 39, PITCH, a);
  either(200, 300, 250, PITCH, a);
  for (int i = 0; i < PITCH * PITCH; i++)
    assert(a[i] == (i < 250 * PITCH) + (i < 300 * PITCH));
}
