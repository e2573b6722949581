/* A thread's waits. They add nothing to its mix, and it casts no vote in a long one. These run on
 * the fast path: they do no floating-point arithmetic and keep errno. */
#ifndef POLLYUFC_CLIENT_WAIT_H
#define POLLYUFC_CLIENT_WAIT_H

#include "client/thread.h"

void pollyufc_wait_start(uint64_t bytes, uintptr_t stack);

/* For a thread that waits. */
void pollyufc_wait_stop(uintptr_t stack);

#endif
