// A marked loop that starts teams waits between them.
//
// REQUIRES: plugin
// RUN: %ufc_clang -O2 -fopenmp %s %link_runtime -o %t && %make_mock
// RUN: %on_broadwell OMP_NUM_THREADS=2 pollyufc run --simulate --json %t \
// RUN:   | %python %S/Inputs/result.py 'waiting * measured["seconds"] > 0.19'

#include <unistd.h>

__attribute__((noinline)) void scale(int n, double *x) {
#pragma omp parallel for
  for (int i = 0; i < n; i++)
    x[i] = 2 * x[i] + 1;
}

int main(int argc, char **argv) {
  static double x[100000];
  for (int step = 0; step < 9 + argc; step++) {
    scale(100000, x);
    usleep(20000);
  }
  return 0;
}
