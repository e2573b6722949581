/* How the library keeps out of its host's way. */
#ifndef POLLYUFC_CLIENT_GUEST_H
#define POLLYUFC_CLIENT_GUEST_H

#include <errno.h>
#include <fenv.h>
#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#define POLLYUFC_THREAD_LOCAL __attribute__((tls_model("initial-exec"))) _Thread_local

/* The host's errno and floating-point environment. Code between the two calls below must be in a
 * function of its own, or the compiler may move its arithmetic out. */
struct pollyufc_host_state {
  int error_number;
#ifdef __x86_64__
  unsigned mxcsr; /* Far cheaper than fenv_t, and enough for code without long double. */
#else
  fenv_t environment;
#endif
};

/* Masks all traps and rounds to nearest. */
static inline struct pollyufc_host_state pollyufc_host_state_save(void) {
  struct pollyufc_host_state state = {.error_number = errno};
#ifdef __x86_64__
  enum { FLAGS = 0x3f, DEFAULT_CONTROL = 0x1f80 };
  state.mxcsr = __builtin_ia32_stmxcsr();
  if ((state.mxcsr & ~FLAGS) != DEFAULT_CONTROL)
    __builtin_ia32_ldmxcsr(DEFAULT_CONTROL);
#else
  fegetenv(&state.environment);
  fesetenv(FE_DFL_ENV);
#endif
  return state;
}

static inline void pollyufc_host_state_restore(const struct pollyufc_host_state *state) {
#ifdef __x86_64__
  if (__builtin_ia32_stmxcsr() != state->mxcsr)
    __builtin_ia32_ldmxcsr(state->mxcsr);
#else
  fesetenv(&state->environment);
#endif
  errno = state->error_number;
}

static inline int64_t pollyufc_clock_ns(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

/* Runs rare, heavy work: one thread at a time, on the library's own stack, in the C locale, with
 * signals and cancellation held off. Does nothing if called from within such work. */
void pollyufc_detour(void (*work)(void *data), void *data);

/* For a copy of the static library that is being unloaded. */
void pollyufc_detour_free_stack(void);

bool pollyufc_detour_is_current(void);

/* Keeps all detours out, as around a fork. */
void pollyufc_detour_lock(void);
void pollyufc_detour_unlock(void);

/* Prints one line on stderr. Call it in a detour. */
__attribute__((format(printf, 1, 2))) void pollyufc_warn(const char *format, ...);

#endif
