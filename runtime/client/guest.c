#include "client/guest.h"

#include "support/assert.h"
#include "support/clock.h"
#include "support/sysfs.h"

#include <errno.h>
#include <fenv.h>
#include <linux/futex.h>
#include <locale.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <ucontext.h>

#if __has_include(<valgrind/valgrind.h>)
#include <valgrind/valgrind.h>
#else
#define VALGRIND_STACK_REGISTER(start, end) 0
#endif

/* Valgrind takes a jump of under 2 MB for a large frame, and other threads' stacks for part of it.
 */
enum { STACK_BYTES = 4 << 20, STACK_GUARD_BYTES = 2 << 20 };
enum { MAPPED_BYTES = STACK_BYTES + 2 * STACK_GUARD_BYTES };

enum { UNLOCKED, LOCKED, CONTENDED };
enum { NAP_NS = POLLYUFC_MS / 2, FORK_PATIENCE_NS = 100 * POLLYUFC_MS };
enum { NO_SYSTEM_CALLS = -1 };

atomic_bool pollyufc_on;

static POLLYUFC_THREAD_LOCAL volatile uintptr_t call_stack; /* 0 outside a call. */
static POLLYUFC_THREAD_LOCAL bool holds_lock;
static POLLYUFC_THREAD_LOCAL bool is_forking;
static POLLYUFC_THREAD_LOCAL uint64_t forking_signals;
static atomic_int lock;
static atomic_bool is_working; /* The lock's holder may be changing something. */
static atomic_int fork_count;
static atomic_int known_filters = NO_SYSTEM_CALLS;
static _Atomic pid_t process_id;
static void (*child_adopt)(void);
static atomic_bool *_Atomic is_adopted; /* The kernel clears it in a copy of the memory. */

/* Under the lock. */
static struct {
  long filter_count;
  char *mapping;
  pollyufc_task *task;
  void *data;
} slow;

/* NOLINTBEGIN(bugprone-reserved-identifier): the sanitizers' names. */
__attribute__((weak)) void __msan_scoped_disable_interceptor_checks(void);
__attribute__((weak)) void __msan_scoped_enable_interceptor_checks(void);
__attribute__((weak)) void AnnotateIgnoreWritesBegin(const char *file, int line);
__attribute__((weak)) void AnnotateIgnoreWritesEnd(const char *file, int line);
/* NOLINTEND(bugprone-reserved-identifier) */

/* The host's MSan or TSan sees the library's calls to libc, but neither its stores nor its atomics,
 * and would report them. A library that is itself sanitized wants the checks. */
static void sanitizers_pause(bool pauses) {
  if (__msan_scoped_disable_interceptor_checks)
    (pauses ? __msan_scoped_disable_interceptor_checks : __msan_scoped_enable_interceptor_checks)();
#ifndef POLLYUFC_SANITIZED
  if (AnnotateIgnoreWritesBegin)
    (pauses ? AnnotateIgnoreWritesBegin : AnnotateIgnoreWritesEnd)(__FILE__, __LINE__);
#endif
}

static void task_run_in_default_fenv(pollyufc_task *task, void *data) {
  fenv_t environment;
  fegetenv(&environment);
  fesetenv(FE_DFL_ENV);
  task(data);
  fesetenv(&environment);
}

/* On x86, MXCSR is far cheaper than fenv_t, and enough for code without long double. */
static void task_run_in_default_mode(pollyufc_task *task, void *data) {
#ifdef __x86_64__
  enum { FLAGS = 0x3f, DEFAULT_CONTROL = 0x1f80 };
  unsigned mxcsr = __builtin_ia32_stmxcsr();
  if ((mxcsr & ~FLAGS) != DEFAULT_CONTROL)
    __builtin_ia32_ldmxcsr(DEFAULT_CONTROL);
  task(data);
  if (__builtin_ia32_stmxcsr() != mxcsr)
    __builtin_ia32_ldmxcsr(mxcsr);
#else
  task_run_in_default_fenv(task, data);
#endif
}

static void child_adopt_late(void);

/* No two live calls share a position, so one from the same place shows that a handler jumped out.
 * Inlining would let the compiler move the task's arithmetic out from between the modes. */
__attribute__((noinline)) bool pollyufc_call(pollyufc_task *task, void *data, uintptr_t stack) {
  if (call_stack == stack)
    pollyufc_call_abandon(stack);
  if (call_stack)
    return false;
  call_stack = stack;
  int error_number = errno;
  sanitizers_pause(true);
  if (is_adopted && !*is_adopted)
    child_adopt_late();
  task_run_in_default_mode(task, data);
  sanitizers_pause(false);
  errno = error_number;
  atomic_signal_fence(memory_order_seq_cst);
  call_stack = 0;
  return true;
}

bool pollyufc_call_is_current(void) { return call_stack || is_forking; }

bool pollyufc_call_abandon(uintptr_t stack) {
  if (!call_stack || call_stack > stack || holds_lock)
    return false;
  sanitizers_pause(false);
  call_stack = 0;
  return true;
}

/* A container starts under a filter. There, a further one shows by the flag that it needs. */
static int filters_read(void) {
  int mode = prctl(PR_GET_SECCOMP, 0, 0, 0, 0);
  return mode ? 4 * (mode & 3) + (prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) == 1) : 0;
}

/* 0 where the kernel does not tell. */
static long filters_count(void) {
  static const char key[] = "Seccomp_filters:";
  char status[16384];
  const char *found = pollyufc_sysfs_read(status, sizeof status, "/proc/thread-self/status")
                          ? strstr(status, key)
                          : NULL;
  return found ? strtol(found + strlen(key), NULL, 10) : 0;
}

static atomic_bool *adopted_flag_map(void) {
  atomic_bool *flag =
      mmap(NULL, sizeof *flag, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (flag == MAP_FAILED)
    return NULL;
  madvise(flag, sizeof *flag, MADV_WIPEONFORK);
  *flag = true;
  return flag;
}

void pollyufc_system_calls_begin(void) {
  if (!is_adopted)
    is_adopted = adopted_flag_map();
  process_id = getpid();
  known_filters = filters_read();
  slow.filter_count = known_filters ? filters_count() : 0;
}

bool pollyufc_system_calls_recount(void) {
  if (slow.filter_count && filters_count() > slow.filter_count)
    pollyufc_on = false;
  return pollyufc_is_on();
}

bool pollyufc_system_calls_are_safe(void) {
  if (pollyufc_is_on() && known_filters != NO_SYSTEM_CALLS && filters_read() != known_filters)
    pollyufc_on = false;
  return pollyufc_is_on();
}

bool pollyufc_process_is_own(void) {
  return pollyufc_system_calls_are_safe() && process_id == getpid();
}

/* Not pthread_sigmask, which lets the signals of cancellation and setuid through. */
static uint64_t signals_block(uint64_t signals) {
  uint64_t before = 0;
  syscall(SYS_rt_sigprocmask, SIG_SETMASK, &signals, &before, sizeof signals);
  return before;
}

/* A child that was made without fork's handlers would wait for threads that it does not have. */
static bool waiting_helps(void) {
  if (process_id && process_id != getpid())
    pollyufc_on = false;
  return pollyufc_is_on();
}

static bool lock_take(void) {
  if (atomic_compare_exchange_strong(&lock, &(int){UNLOCKED}, LOCKED))
    return true;
  if (!waiting_helps())
    return false;
  while (atomic_exchange(&lock, CONTENDED) != UNLOCKED)
    syscall(SYS_futex, &lock, FUTEX_WAIT_PRIVATE, CONTENDED, NULL);
  return true;
}

static void lock_give(void) {
  if (atomic_exchange(&lock, UNLOCKED) == CONTENDED)
    syscall(SYS_futex, &lock, FUTEX_WAKE_PRIVATE, 1);
}

/* Lets the forks in progress finish, so that their children find nothing half changed. But fork
 * waits for malloc's locks, one of which this very thread may hold; so the patience has an end. */
static void work_start(void) {
  for (int naps = 0; naps < FORK_PATIENCE_NS / NAP_NS && !is_forking; naps++) {
    if (!fork_count) {
      is_working = true;
      if (!fork_count)
        return;
      is_working = false;
    }
    if (!waiting_helps())
      break;
    pollyufc_clock_sleep(NAP_NS);
  }
  is_working = true;
}

static void fork_prepare(void) {
  int error_number = errno;
  if (known_filters != NO_SYSTEM_CALLS && !holds_lock && pollyufc_system_calls_are_safe()) {
    forking_signals = signals_block(UINT64_MAX);
    is_forking = true;
    fork_count++;
    while (is_working && waiting_helps())
      syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = NAP_NS}, NULL);
  }
  errno = error_number;
}

static void fork_finish(bool is_child) {
  if (!is_forking)
    return;
  int error_number = errno;
  fork_count--;
  if (is_child) {
    if (is_adopted)
      *is_adopted = true;
    process_id = getpid();
    pollyufc_on = pollyufc_is_on() && !is_working;
    lock = UNLOCKED;
    fork_count = 0;
    child_adopt();
  }
  is_forking = false;
  signals_block(forking_signals);
  errno = error_number;
}

static void fork_finish_parent(void) { fork_finish(false); }

static void fork_finish_child(void) { fork_finish(true); }

/* The child of _Fork or clone would write to its parent's trace and requests. */
static void child_adopt_late(void) {
  if (is_forking || atomic_exchange(is_adopted, true))
    return;
  fork_prepare();
  fork_finish_child();
}

void pollyufc_forks_watch(void (*adopt)(void)) {
  child_adopt = adopt;
  pthread_atfork(fork_prepare, fork_finish_parent, fork_finish_child);
}

bool pollyufc_slow_path_is_current(void) { return holds_lock; }

/* The C locale is static, so newlocale allocates nothing for it. */
static void slow_task_run(void) {
  locale_t host_locale = uselocale(newlocale(LC_ALL_MASK, "C", NULL));
  task_run_in_default_fenv(slow.task, slow.data);
  uselocale(host_locale);
}

static bool stack_map(void) {
  char *mapping = mmap(NULL, MAPPED_BYTES, PROT_NONE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK | MAP_NORESERVE, -1, 0);
  if (mapping == MAP_FAILED)
    return false;
  char *stack = mapping + STACK_GUARD_BYTES;
  if (mprotect(stack, STACK_BYTES, PROT_READ | PROT_WRITE) != 0) {
    munmap(mapping, MAPPED_BYTES);
    return false;
  }
  (void)VALGRIND_STACK_REGISTER(stack, stack + STACK_BYTES);
  slow.mapping = mapping;
  return true;
}

#if defined POLLYUFC_SANITIZED
/* Instrumented code loses track of a thread that changes stacks. */
static void stack_switch(void (*run)(void), char *top) {
  (void)top;
  run();
}
#elif defined __x86_64__
/* swapcontext would cost three system calls, and a warning from the host's ASan. */
__attribute__((naked, noinline)) static void stack_switch(__attribute__((unused)) void (*run)(void),
                                                          __attribute__((unused)) char *top) {
  __asm__("push %rbp; .cfi_def_cfa_offset 16; .cfi_offset %rbp, -16\n"
          "mov %rsp, %rbp; .cfi_def_cfa_register %rbp\n"
          "lea -64(%rsi), %rsp; call *%rdi\n"
          "mov %rbp, %rsp; pop %rbp; .cfi_def_cfa %rsp, 8; ret");
}
#else
static void stack_switch(void (*run)(void), char *top) {
  static ucontext_t host, own;
  getcontext(&own);
  own.uc_stack = (stack_t){.ss_sp = top - STACK_BYTES, .ss_size = STACK_BYTES};
  own.uc_link = &host;
  makecontext(&own, run, 0);
  swapcontext(&host, &own);
}
#endif

static void work_do(pollyufc_task *task, void *data) {
  slow.task = task;
  slow.data = data;
  if (pollyufc_is_on() && (slow.mapping || stack_map()))
    stack_switch(slow_task_run, slow.mapping + STACK_GUARD_BYTES + STACK_BYTES);
  if (slow.mapping && (!pollyufc_is_on() || known_filters == NO_SYSTEM_CALLS)) {
    munmap(slow.mapping, MAPPED_BYTES);
    slow.mapping = NULL;
  }
}

/* Cancellation comes back last: a pending one may end the thread right there. */
void pollyufc_slow_path(pollyufc_task *task, void *data) {
  POLLYUFC_ASSERT(call_stack);
  if (holds_lock || !pollyufc_system_calls_are_safe())
    return;
  int cancel_state;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
  uint64_t host_signals = signals_block(UINT64_MAX);
  if (lock_take()) {
    holds_lock = true;
    work_start();
    work_do(task, data);
    is_working = false;
    holds_lock = false;
    lock_give();
  }
  signals_block(host_signals);
  pthread_setcancelstate(cancel_state, NULL);
}

/* Takes back the signal of a failed write, which would end the host once it is let through. */
static void signal_withdraw(int number, const sigset_t *pending_before) {
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, number);
  if (!sigismember(pending_before, number))
    sigtimedwait(&only, NULL, &(struct timespec){0});
}

/* Not through stderr's FILE, which the host may have locked or made wide. */
void pollyufc_warn(const char *format, ...) {
  POLLYUFC_ASSERT(holds_lock);
  char line[1024] = "pollyufc: ";
  size_t length = strlen(line);
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(line + length, sizeof line - length, format, arguments);
  va_end(arguments);
  for (unsigned char *at = (unsigned char *)line + length; *at; at++, length++)
    if (at[0] == 0xC2 && at[1] >= 0x80 && at[1] < 0xA0) /* The C1 controls steer a terminal too. */
      at[0] = at[1] = ' ';
    else if (*at < ' ' || *at == 0x7F)
      *at = ' ';
  line[length++] = '\n';
  sigset_t pending;
  sigpending(&pending);
  if (write(STDERR_FILENO, line, length) < 0 && (errno == EPIPE || errno == EFBIG))
    signal_withdraw(errno == EPIPE ? SIGPIPE : SIGXFSZ, &pending);
}
