// More threads than the pool has slots run a packed product at once, and all get the right result.
// RUN: %build_it -O2 -mllvm -pollyufc-schedule=packed %link_runtime -pthread -o %t 2>&1 \
// RUN:   | FileCheck %s
// RUN: %t | FileCheck %s --check-prefix=RESULT
// RUN: %build_it -O2 -mllvm -pollyufc-schedule=packed -mllvm -pollyufc-buffer-bytes=0 -c -o %t.o
// RUN: llvm-nm %t.o | not grep pollyufc.pool
// CHECK: schedule: packed
// RESULT: 0 wrong
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { N = 32, THREADS = 600, BYTES = N * N * sizeof(double) };

static double a[N][N], b[N][N];
static pthread_barrier_t all_inside;
static atomic_int wrong;
static _Thread_local double (*result)[N];

__attribute__((noinline)) void product(int n, double c[restrict n][n], double x[n][n],
                                       double y[n][n]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        c[i][j] += x[i][k] * y[j][k];
}

/* Each thread faults at its first store, and waits there with its slot until all have. */
static void wait_inside(int number) {
  // NOLINTBEGIN(bugprone-signal-handler): the fault is synchronous.
  pthread_barrier_wait(&all_inside);
  mprotect(result, BYTES, PROT_READ | PROT_WRITE);
  // NOLINTEND(bugprone-signal-handler)
}

static void *work(void *unused) {
  result = mmap(NULL, BYTES, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  product(N, result, a, b);
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++)
      wrong += result[i][j] != (double)N * i * (j + 1);
  return NULL;
}

int main(void) {
  for (int i = 0; i < N; i++)
    for (int k = 0; k < N; k++)
      a[i][k] = i, b[i][k] = i + 1;
  signal(SIGSEGV, wait_inside);
  pthread_barrier_init(&all_inside, NULL, THREADS);
  pthread_attr_t small;
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, 64 << 10);
  pthread_t threads[THREADS];
  for (int t = 0; t < THREADS; t++)
    if (pthread_create(&threads[t], &small, work, NULL) != 0)
      return 1;
  for (int t = 0; t < THREADS; t++)
    pthread_join(threads[t], NULL);
  printf("%d wrong\n", wrong);
}
