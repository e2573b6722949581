// A region may run inside the program's own malloc. The library never calls that, not even through
// libc: not to start a governor, read a profile from a file, evaluate, trace or follow a thread.
//
// REQUIRES: plugin
// UNSUPPORTED: sanitizer
// RUN: %ufc_clang -O2 -fno-builtin %s %link_runtime -o %t
// RUN: %make_mock && rm -f %t.json* && %on_mock POLLYUFC_TRACE=%t.json \
// RUN:   POLLYUFC_MACHINE=%source/runtime/machines/broadwell.ini timeout -s KILL 100 %t
// RUN: %events %t.json | FileCheck %s
// RUN: %on_broadwell POLLYUFC_BACKEND=simulate timeout -s KILL 100 %t
// RUN: %make_mock && %on_mock POLLYUFC_MACHINE= POLLYUFC_CAP_KHZ=1500000 timeout -s KILL 100 %t
// CHECK: capping=true
// CHECK: total "calloc" count=2

#include <pthread.h>
#include <stdalign.h>
#include <stddef.h>
#include <unistd.h>

enum { LARGE_BYTES = 1 << 26, KEYS = 40 };

static alignas(64) char pool[3 * LARGE_BYTES];
static size_t used;
static volatile int is_inside;

void *calloc(size_t count, size_t size) {
  if (is_inside++)
    _exit(3);
  volatile size_t start = used;
  char *block = pool + start;
  used += (count * size + 63) / 64 * 64;
  for (size_t i = 0; i < count * size; i++)
    block[i] *= 3;
  is_inside = 0;
  return block;
}

void *malloc(size_t size) { return calloc(1, size); }

void *realloc(void *block, size_t size) { return block ? NULL : malloc(size); }

void free(void *block) {
  if (block && is_inside)
    _exit(4);
}

static void *thread_run(void *unused) {
  void *(*volatile get)(size_t, size_t) = calloc;
  return get(1, LARGE_BYTES) ? unused : pool;
}

int main(void) {
  pthread_key_t key;
  for (int i = 0; i < KEYS; i++)
    pthread_key_create(&key, NULL);
  pthread_t thread;
  return thread_run(NULL) || pthread_create(&thread, NULL, thread_run, NULL) ||
         pthread_join(thread, NULL);
}
