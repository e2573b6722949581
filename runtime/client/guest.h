/* How the library keeps out of its host's way. Its code runs at one of three levels:
 *
 *   fast path  entry.c's comparisons. Anything may interrupt it, and it may interrupt anything.
 *   call       On the host's stack, with no lock and no memory taken. A signal handler may
 *              interrupt it and never return, so each store leaves the thread's state usable.
 *   slow path  Within a call: one thread at a time, on the library's stack, with signals held off.
 *              It never waits for the host, so waiting for it is safe anywhere. */
#ifndef POLLYUFC_CLIENT_GUEST_H
#define POLLYUFC_CLIENT_GUEST_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#define POLLYUFC_HIDDEN __attribute__((visibility("hidden")))
#define POLLYUFC_THREAD_LOCAL __attribute__((tls_model("initial-exec"))) _Thread_local

/* Where the stack of the current function's caller stands. Deeper frames have lower positions. */
#define POLLYUFC_STACK_POSITION() ((uintptr_t)__builtin_dwarf_cfa())

/* False until the constructor has run: an ifunc resolver comes before it, and has neither a C
 * library nor thread-local memory. False again, for good, once nothing can be capped or traced. */
extern POLLYUFC_HIDDEN atomic_bool pollyufc_on;

static inline bool pollyufc_is_on(void) {
  return atomic_load_explicit(&pollyufc_on, memory_order_relaxed);
}

typedef void pollyufc_task(void *data);

/* Runs `task` so that errno and the floating-point environment are kept. Fails in a signal
 * handler that has interrupted another call. `stack` is the host's position. */
bool pollyufc_call(pollyufc_task *task, void *data, uintptr_t stack);

bool pollyufc_call_is_current(void);

/* The host's stack has unwound to `stack`: a call that was made there or deeper will not go on.
 * Returns whether there was one. */
bool pollyufc_call_abandon(uintptr_t stack);

/* Does nothing if the library is off, or may make no system call. */
void pollyufc_slow_path(pollyufc_task *task, void *data);

bool pollyufc_slow_path_is_current(void);

/* Keeps the slow path out of forks, and has each child run `adopt`: at once or, if it was made
 * without fork's handlers, at its first call. A child that was forked in the midst of the slow path
 * after all turns the library off. */
void pollyufc_forks_watch(void (*adopt)(void));

/* Says that the library will go on making system calls, under the seccomp filters of this moment.
 */
void pollyufc_system_calls_begin(void);

/* Turns the library off if the host has added a filter since, which may kill it for any call. */
bool pollyufc_system_calls_are_safe(void);

/* The same, also in a container that has set all that a filter shows by. It opens a file, so it is
 * for the slow path that is about to open others. */
bool pollyufc_system_calls_recount(void);

/* False in the child of a vfork, which shares its parent's memory and must leave it as it is, and
 * where no system call may be made. */
bool pollyufc_process_is_own(void);

/* Prints one line on stderr. For the slow path. */
__attribute__((format(printf, 1, 2))) void pollyufc_warn(const char *format, ...);

#endif
