// The library that users link gives valgrind and the sanitizers nothing to report.
//
// REQUIRES: plugin, valgrind
// UNSUPPORTED: sanitizer
// DEFINE: %{run} = %on_broadwell POLLYUFC_BACKEND=simulate POLLYUFC_TRACE=%t.json
// DEFINE: %{check} = > %t.log 2>&1 && not grep . %t.log && %events %t.json | grep 'total "axpy" count=18 '
// RUN: for name in memory thread address; do for library in so a; do rm -f %t.json && \
// RUN:   %ufc_clang -O2 -fsanitize=$name %s %build/lib/libPollyUFCRuntime.$library \
// RUN:     -Wl,-rpath,%build/lib -lm -o %t && %{run} %t %{check} || exit 1; done; done
// RUN: %ufc_clang -O2 -gdwarf-4 %s %link_runtime -o %t && rm %t.json
// RUN: %{run} valgrind -q %t %{check}

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { LENGTH = 400000, THREADS = 3, STACK_BYTES = 1 << 20 };

/* Leaves poisoned shadow below the stack pointer, as any function with a buffer does. */
__attribute__((noinline)) int digits_count(int number) {
  char line[16384];
  return snprintf(line, sizeof line, "%d", number);
}

__attribute__((noinline)) void axpy(long n, double *a, const double *b) {
  for (long i = 0; i < n; i++)
    a[i] += 2 * b[i];
}

static void *thread_run(void *b) {
  double *a = calloc(LENGTH, sizeof *a);
  for (int i = 0; i < 6; i++)
    axpy(LENGTH / digits_count(1 << 2 * i), a, b);
  free(a);
  return NULL;
}

int main(void) {
  double *b = calloc(LENGTH, sizeof *b);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, STACK_BYTES);
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; i++)
    pthread_create(&threads[i], &attributes, thread_run, b);
  for (int i = 0; i < THREADS; i++)
    pthread_join(threads[i], NULL);
  free(b);
  return 0;
}
