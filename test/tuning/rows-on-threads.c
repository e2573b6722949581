// Rows behind pointers and flat arrays get new loops together, wherever the stack lies.
// RUN: %tune 2>&1 | FileCheck %s
// RUN: clang %t.o %link_runtime -Wl,--wrap=pollyufc_rows_are_apart %S/Inputs/row_verdicts.c \
// RUN:   -pthread -o %t && %t 2>&1 | FileCheck %s --check-prefix=APART
// APART: {{^}}1{{$}}
#include <pthread.h>
enum { N = 200 };

__attribute__((noinline)) void product(int n, double **c, double *a) {
  // CHECK: :[[@LINE+1]]:{{.*}}schedule: {{tiled|packed|jammed}}
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        c[i][j] += a[i * n + k] * a[k * n + j];
}

static struct {
  _Alignas(4096) char stack[1 << 18];
  double a[N * N], c[N][N];
} memory;

static void *run(void *unused) {
  double *rows[N];
  for (int i = 0; i < N; i++)
    rows[i] = memory.c[i];
  product(N, rows, memory.a);
  return unused;
}

int main(void) {
  pthread_t thread;
  pthread_attr_t attributes;
  return pthread_attr_init(&attributes) ||
         pthread_attr_setstack(&attributes, memory.stack, sizeof memory.stack) ||
         pthread_create(&thread, &attributes, run, 0) || pthread_join(thread, 0);
}
