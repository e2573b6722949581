// Sleeps, blocking I/O, barriers and joins are waits, once each. A thread can still be cancelled in
// one.
// REQUIRES: plugin, gcc
// RUN: clang -c %waits -Wno-unused-command-line-argument -o %t.o
// DEFINE: %{flags} = -O2 -fopenmp -fexceptions -rdynamic %s %t.o
// DEFINE: %{check} = 2>&1 | FileCheck %s --match-full-lines
// RUN: pollyufc-clang %{flags} -o %t && %t %{check}
// RUN: env LD_PRELOAD=%preload %t 2>&1 | FileCheck %s --check-prefix=BOTH
// RUN: clang %{flags} -o %t.llvm && env LD_PRELOAD=%preload %t.llvm %{check}
// RUN: gcc %{flags} -o %t.gnu && env LD_PRELOAD=%preload %t.gnu %{check}
// CHECK:      sleep: wait bytes=0
// CHECK-NEXT: sleep: end
// CHECK-NEXT: read: wait bytes=100
// CHECK-NEXT: read: end
// CHECK-NEXT: barrier: wait bytes=0
// CHECK-NEXT: barrier: end
// CHECK-NEXT: join: wait bytes=0
// CHECK-NEXT: join: end
// CHECK-NEXT: sum 56, cleaned 1
// BOTH:      sleep: wait
// BOTH-NEXT: sleep: end
// BOTH-NEXT: read: wait
// BOTH:      sum 56, cleaned 1
#include "Inputs/waits.h"

#include <errno.h>
#include <omp.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

static int cleaned;

static void clean(void *unused) { cleaned = !unused; }

static void *sleeper(void *unused) {
  pthread_cleanup_push(clean, unused);
  pause();
  pthread_cleanup_pop(0);
  return NULL;
}

int main(int argc, char **argv) {
  (void)argv;
  char bytes[100];
  waits_show("sleep");
  usleep(1);
  waits_show("read");
  if (read(-1, bytes, sizeof bytes) != -1 || errno != EBADF)
    return 1;
  waits_show(NULL);

  // More shared variables than there are registers.
  volatile int a = argc, b = 2, c = 3, d = 4, e = 5, f = 6, g = 7;
  int sum = 0;
#pragma omp parallel num_threads(2)
  {
    waits_show(omp_get_thread_num() ? NULL : "barrier");
#pragma omp barrier
#pragma omp atomic
    sum += a + b + c + d + e + f + g;
    waits_show(omp_get_thread_num() ? NULL : "join");
  }
  waits_show(NULL);

  pthread_t thread;
  pthread_create(&thread, NULL, sleeper, NULL);
  pthread_cancel(thread);
  pthread_join(thread, NULL);
  fprintf(stderr, "sum %d, cleaned %d\n", sum, cleaned);
}
