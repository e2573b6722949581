// 100,000 signals whose handlers run regions, in threads and forked children that are themselves in
// regions, in malloc or in fork. Some handlers run on a small stack of their own, and some jump
// out. Nothing hangs or aborts, every sum is right, and the limit comes back.
//
// REQUIRES: plugin
// RUN: %ufc_clang -O2 -D_GNU_SOURCE -I%source/runtime/include -c %s -o %t.o
// RUN: llvm-nm %t.o | grep pollyufc_site_enter && %host_cc %t.o %link_runtime -o %t
// RUN: rm -rf %t.d && mkdir %t.d && %make_mock
// RUN: %on_mock POLLYUFC_TRACE=%t.d/trace timeout -s KILL 120 %t 1 2>&1 | FileCheck %s
// RUN: grep -qx 2700000 %limit && %events %t.d/trace* | grep '^total "handler"'
// CHECK-NOT: pollyufc
// CHECK: 100000 signals

#include <assert.h>
#include <errno.h>
#include <pollyufc.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { SIGNALS = 100000, THREADS = 4, GENERATIONS = 5, CHILD_SIGNALS = 20, LENGTH = 20000 };
enum { THREAD_SIGNALS = SIGNALS / THREADS / GENERATIONS, HANDLER_STACK_BYTES = 32 << 10 };

static uint32_t numbers[LENGTH];
static atomic_uint signal_count;

static _Thread_local struct {
  timer_t timer;
  unsigned short handler_random[3];
  volatile sig_atomic_t signals_left;
  volatile sig_atomic_t may_jump;
  sigjmp_buf landing;
} self;

__attribute__((noinline)) uint32_t sum(long count) {
  uint32_t total = 0;
  for (long i = 0; i < count; i++)
    total += numbers[i];
  return total;
}

/* The figures are mostly new, so that the model is asked again and again. */
static void regions_run(const char *name, long random) {
  long count = LENGTH / 2 + random % (LENGTH / 2);
  pollyufc_region region =
      pollyufc_region_begin(name, 1000.0 * (1 << random % 30) + random % 50, 1e4, 1);
  assert(sum(count) == (uint32_t)(count * (count - 1) / 2));
  pollyufc_region_end(region);
}

static void timer_arm(void) {
  struct itimerspec delay = {.it_value.tv_nsec = 2000 + nrand48(self.handler_random) % 30000};
  timer_settime(self.timer, 0, &delay, NULL);
}

static void signal_handle(int number) {
  int error_number = errno;
  errno = number;
  long random = nrand48(self.handler_random);
  regions_run("handler", random);
  assert(errno == number);
  signal_count++;
  if (--self.signals_left > 0)
    timer_arm();
  errno = error_number;
  if (self.may_jump && random % 16 == 0)
    siglongjmp(self.landing, 1);
}

static void signals_start(int count) {
  struct sigevent event = {
      .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGUSR1, ._sigev_un._tid = gettid()};
  assert(timer_create(CLOCK_MONOTONIC, &event, &self.timer) == 0);
  self.signals_left = count;
  timer_arm();
}

static void step_run(long random) {
  if (random % 8 == 0) {
    void *volatile block = malloc(2000 + random % 5000);
    free(block);
  } else if (sigsetjmp(self.landing, 1) == 0) {
    self.may_jump = 1;
    regions_run("thread", random / 8);
  }
  self.may_jump = 0;
}

static void child_run(unsigned short random[3]) {
  pid_t child = fork();
  if (child == 0) {
    for (signals_start(CHILD_SIGNALS); self.signals_left > 0;)
      step_run(nrand48(random));
    _exit(0);
  }
  int status = -1;
  assert(waitpid(child, &status, 0) == child && status == 0);
}

static void *thread_run(void *data) {
  unsigned short seed = *(unsigned short *)data, random[3] = {seed, 1, 2};
  static char stacks[THREADS][HANDLER_STACK_BYTES];
  char own_stack[HANDLER_STACK_BYTES]; /* Above the thread's frames, where the others are below. */
  stack_t before, stack = {seed % 3 ? stacks[seed % THREADS] : own_stack, 0, HANDLER_STACK_BYTES};
  sigaltstack(seed % 2 ? &stack : NULL, &before);
  self.handler_random[0] = seed;
  signals_start(THREAD_SIGNALS);
  for (int forks = 2; self.signals_left > 0; step_run(nrand48(random)))
    if (self.signals_left < forks * THREAD_SIGNALS / 3) {
      child_run(random);
      forks--;
    }
  timer_delete(self.timer);
  sigaltstack(&before, NULL);
  return NULL;
}

int main(int argc, char **argv) {
  for (uint32_t i = 0; i < LENGTH; i++)
    ((volatile uint32_t *)numbers)[i] = i;
  struct sigaction action = {.sa_handler = signal_handle, .sa_flags = SA_RESTART | SA_ONSTACK};
  sigaction(SIGUSR1, &action, NULL);
  unsigned short seed = 100 * strtol(argv[argc - 1], NULL, 10), seeds[THREADS];
  for (int generation = 0; generation < GENERATIONS; generation++) {
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
      seeds[i] = seed++;
      assert(pthread_create(&threads[i], NULL, thread_run, &seeds[i]) == 0);
    }
    for (int i = 0; i < THREADS; i++)
      pthread_join(threads[i], NULL);
  }
  printf("%u signals\n", signal_count);
  return 0;
}
