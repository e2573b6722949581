/* The library calls that a thread is in. Only the outermost counts: CBLAS calls Fortran's BLAS, a
 * library may itself be rebuilt, and the preloaded library sees a bracketed call again. */
#ifndef POLLYUFC_CLIENT_OPEN_CALLS_H
#define POLLYUFC_CLIENT_OPEN_CALLS_H

#include "client/guest.h"

/* Stack positions, or 0. One that a jump has left holds until the thread calls from as high up. */
struct pollyufc_open_calls {
  uintptr_t work;
  uintptr_t wait;
};

struct pollyufc_open_calls *pollyufc_open_calls(void);

/* Defined by the preloaded library, which keeps them for all copies of the runtime. */
__attribute__((visibility("default"))) struct pollyufc_open_calls *pollyufc_preload_calls(void);

static inline bool pollyufc_open_calls_hold(uintptr_t call, uintptr_t stack) {
  return stack < call;
}

/* An exception or a longjmp has landed in the frame at `stack`. */
void pollyufc_open_calls_unwind(uintptr_t stack);

#endif
