// A fork that waits for the host's allocator does not hold up a region inside that allocator, which
// would be a deadlock. The child is traced all the same.
//
// RUN: %host_cc %s %build/lib/libPollyUFCRuntime.a -lm -o %t && rm -rf %t.d && mkdir %t.d
// RUN: %on_broadwell POLLYUFC_TRACE=%t.d/trace timeout -s KILL 60 %t
// RUN: %events %t.d/trace | grep 'total "allocator" count=1 '
// RUN: %events %t.d/trace.* | grep 'total "child" count=1 '

#include <pollyufc.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/wait.h>
#include <unistd.h>

static sem_t fork_waits, region_ran;

static void allocator_await(void) {
  sem_post(&fork_waits);
  sem_wait(&region_ran);
}

/* Registered before the library's handler, it runs after it, where libc locks its malloc. */
static void handler_register(void) { pthread_atfork(allocator_await, NULL, NULL); }

__attribute__((used,
               section(".preinit_array"))) static void (*const early)(void) = handler_register;

static void *allocator_run(void *unused) {
  sem_wait(&fork_waits);
  pollyufc_region_end(pollyufc_region_begin("allocator", 1e12, 0, 1));
  sem_post(&region_ran);
  pause();
  return unused;
}

int main(void) {
  pthread_t thread;
  if (sem_init(&fork_waits, 0, 0) || sem_init(&region_ran, 0, 0) ||
      pthread_create(&thread, NULL, allocator_run, NULL) || pthread_detach(thread))
    return 1;
  pid_t child = fork();
  if (child == 0) {
    pollyufc_region_end(pollyufc_region_begin("child", 1e12, 0, 1));
    _exit(0);
  }
  int status = 1;
  return waitpid(child, &status, 0) != child || status;
}
