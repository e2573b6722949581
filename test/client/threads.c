// Threads come and go, and the process forks and exits while others are in regions. The entries of
// the threads that ended are all in the trace.
//
// RUN: %host_cc -O1 %s %link_runtime -o %t && rm -rf %t.d && mkdir %t.d
// RUN: %make_mock && %on_mock POLLYUFC_TRACE=%t.d/trace %t && grep -qx 2700000 %limit
// RUN: %events %t.d/trace | FileCheck %s
// RUN: %events %t.d/trace.* | grep -c '^total "child" count=1 ' | grep -x 5
// CHECK: total "ends" count=400000

#include <assert.h>
#include <pollyufc.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREADS = 8, ROUNDS = 5, ENTRIES = 10000 };

static void regions_run(const char *name, int count) {
  for (int i = 0; i < count; i++)
    pollyufc_region_end(pollyufc_region_begin(name, i % 50 ? 100 + i : 1e12 + i, 1000, 1));
}

static void *thread_end(void *unused) {
  regions_run("ends", ENTRIES);
  return unused;
}

static void *thread_stay(void *unused) {
  for (;; usleep(100))
    regions_run("stays", 100);
  return unused;
}

int main(void) {
  pthread_t threads[THREADS];
  for (int i = 0; i < 2; i++)
    assert(!pthread_create(&threads[i], NULL, thread_stay, NULL) && !pthread_detach(threads[i]));
  for (int round = 0; round < ROUNDS; round++) {
    for (int i = 0; i < THREADS; i++)
      assert(!pthread_create(&threads[i], NULL, thread_end, NULL));
    regions_run("parent", 1);
    pid_t child = fork();
    if (child == 0) {
      regions_run("child", 1);
      _exit(0);
    }
    int status;
    assert(waitpid(child, &status, 0) == child && status == 0);
    for (int i = 0; i < THREADS; i++)
      pthread_join(threads[i], NULL);
  }
  return 0;
}
