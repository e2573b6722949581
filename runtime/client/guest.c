#include "client/guest.h"

#include <locale.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

enum { STACK_BYTES = 4 << 20, STACK_GUARD_BYTES = 64 << 10 };

static pthread_mutex_t detour_mutex = PTHREAD_MUTEX_INITIALIZER;
static POLLYUFC_THREAD_LOCAL bool in_detour;
static void (*detour_work)(void *data);
static void *detour_data;
static void *own_stack;

static void work_run(void) {
  fenv_t environment;
  fegetenv(&environment);
  fesetenv(FE_DFL_ENV);
  locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
  locale_t found = uselocale(plain);
  detour_work(detour_data);
  uselocale(found);
  if (plain)
    freelocale(plain);
  fesetenv(&environment);
}

#ifdef POLLYUFC_SANITIZED
/* The sanitizers lose track of a thread that changes stacks. */
static void work_run_on_own_stack(void) { work_run(); }
#else
static void *stack_map(void) {
  char *stack = mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK | MAP_NORESERVE, -1, 0);
  if (stack == MAP_FAILED)
    return NULL;
  mprotect(stack, STACK_GUARD_BYTES, PROT_NONE);
  return stack;
}

static void work_run_on_own_stack(void) {
  static ucontext_t host, own;
  if (!own_stack)
    own_stack = stack_map();
  if (!own_stack || getcontext(&own) != 0)
    return;
  own.uc_stack = (stack_t){.ss_sp = own_stack, .ss_size = STACK_BYTES};
  own.uc_link = &host;
  makecontext(&own, work_run, 0);
  swapcontext(&host, &own);
}
#endif

void pollyufc_detour(void (*work)(void *data), void *data) {
  if (in_detour)
    return;
  int error_number = errno;
  int cancel_state;
  sigset_t all, found;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &found);
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
  pollyufc_detour_lock();
  in_detour = true;

  detour_work = work;
  detour_data = data;
  work_run_on_own_stack();

  in_detour = false;
  pollyufc_detour_unlock();
  pthread_setcancelstate(cancel_state, NULL);
  pthread_sigmask(SIG_SETMASK, &found, NULL);
  errno = error_number;
}

void pollyufc_detour_free_stack(void) {
  if (in_detour)
    return;
  pollyufc_detour_lock();
  if (own_stack)
    munmap(own_stack, STACK_BYTES);
  own_stack = NULL;
  pollyufc_detour_unlock();
}

bool pollyufc_detour_is_current(void) { return in_detour; }

void pollyufc_detour_lock(void) { pthread_mutex_lock(&detour_mutex); }

void pollyufc_detour_unlock(void) { pthread_mutex_unlock(&detour_mutex); }

/* Takes back the signal of a failed write, which would end the host once the detour is over. */
static void signal_withdraw(int number, const sigset_t *pending_before) {
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, number);
  if (!sigismember(pending_before, number))
    sigtimedwait(&only, NULL, &(struct timespec){0});
}

/* Not through stderr's FILE, which the host may have locked or made wide. */
void pollyufc_warn(const char *format, ...) {
  char line[1024];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(line, sizeof line, format, arguments);
  va_end(arguments);
  for (char *c = line; *c; c++)
    if ((unsigned char)*c < ' ')
      *c = ' ';
  sigset_t pending;
  sigpending(&pending);
  if (dprintf(STDERR_FILENO, "pollyufc: %s\n", line) < 0 && (errno == EPIPE || errno == EFBIG))
    signal_withdraw(errno == EPIPE ? SIGPIPE : SIGXFSZ, &pending);
}
