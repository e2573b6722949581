#include "client/open_calls.h"

#pragma weak pollyufc_preload_calls

struct pollyufc_open_calls *pollyufc_open_calls(void) {
  static POLLYUFC_THREAD_LOCAL struct pollyufc_open_calls own;
  return pollyufc_preload_calls ? pollyufc_preload_calls() : &own;
}

void pollyufc_open_calls_unwind(uintptr_t stack) {
  struct pollyufc_open_calls *open = pollyufc_open_calls();
  if (!pollyufc_open_calls_hold(open->work, stack))
    open->work = 0;
  if (!pollyufc_open_calls_hold(open->wait, stack))
    open->wait = 0;
}
