// A probe reads only what its nest is certain to read, and leaves no trace.
// DEFINE: %{check} = %ufc_clang -O2 -fverify-intermediate-code -pthread %s %link_runtime -o %t
// DEFINE: %{run} = env POLLYUFC_BACKEND=simulate POLLYUFC_MACHINE=broadwell %t
// RUN: %{check} && %{run}
// RUN: %{check} -O3 -fno-strict-aliasing && %{run}
// RUN: %{check} -fsanitize=address && %{run}
// RUN: %{check} -fsanitize=thread && %{run}
// UNSUPPORTED: sanitizer

#include <fenv.h>
#include <pthread.h>
#include <stdlib.h>

#define KERNEL __attribute__((noinline))
enum { N = 1 << 21, WILD = 1 << 30, FEW = 5000 };
static int start[N + 1], first[N], second[N];
static double x[N], y[N], *rows[N];

KERNEL void sparse(int n, const int *starts, const int *column, double *to) {
  for (int i = 0; i < n; i++)
    for (int k = starts[i]; k < starts[i + 1]; k++)
      to[i] += x[column[k]];
}

KERNEL void null_rows(int n, const int *map) {
  for (int i = 0; i < n; i++)
    if (rows[i] && *rows[i] > 0)
      y[i] = x[map[i]];
}

// The indices are wild until the iteration before has written them.
KERNEL void written(int n, int *next, const int *map) {
  for (int i = 0; i < n - 2; i++) {
    next[i + 2] = i;
    y[i] = x[map[next[i]]];
  }
}

// The array ends with its sentinel.
KERNEL void early_exit(int n, const int *map) {
  for (int i = 0; i < n && map[i] >= 0; i++)
    y[i] = x[second[map[i]]];
}

// How the search ends decides which map is read.
KERNEL void searches(int n, const int *keys, const int *if_found, const int *otherwise) {
  for (int i = 0; i < n; i++) {
    const int *map = otherwise;
    for (int j = 0; j < 100; j++)
      if (keys[j] < -(i & 3)) {
        map = if_found;
        break;
      }
    y[i] += x[map[i]];
  }
}

KERNEL void divides(int n, const int *by, const double *real) {
  for (int i = 0; i < n; i++)
    if (by[i] && real[i] != 0 && 1 / real[i] > 0)
      y[i] = x[n / by[i]];
}

KERNEL void racing(int n, _Atomic int *map) {
  for (int i = 0; i < n; i++)
    y[i] = x[second[map[i]]];
}

static void *write_indices(void *map) {
  for (int i = 0; i < N; i++)
    ((_Atomic int *)map)[i] = i;
  return NULL;
}

// Threads that run one nest share its sampler.
static void *multiply(void *to) {
  sparse(N, start, second, to);
  return NULL;
}

int main(void) {
  sparse(N, start, NULL, NULL);
  null_rows(N, NULL);
  searches(N / 16, second, NULL, second);
  searches(N / 16, (int[]){-4}, second, NULL);
  feclearexcept(FE_ALL_EXCEPT);
  for (int i = 0; i < N; i++)
    first[i] = i % 2;
  divides(N, first, x);
  for (int i = 0; i < N; i++)
    first[i] = i < 2 ? 0 : WILD, start[i + 1] = i;
  written(N, first, second);
  int *few = calloc(FEW, sizeof *few);
  few[FEW - 1] = -1;
  early_exit(WILD, few);
  free(few);
  if (fetestexcept(FE_DIVBYZERO | FE_INVALID))
    return 1;

  static _Atomic int map[N];
  static double products[2][N];
  pthread_t threads[3];
  pthread_create(&threads[0], NULL, write_indices, map);
  pthread_create(&threads[1], NULL, multiply, products[0]);
  pthread_create(&threads[2], NULL, multiply, products[1]);
  racing(N, map);
  for (int i = 0; i < 3; i++)
    pthread_join(threads[i], NULL);
}
