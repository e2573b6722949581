/* What process.c finds out at the start, and the rest of the library reads. */
#ifndef POLLYUFC_CLIENT_STATE_H
#define POLLYUFC_CLIENT_STATE_H

#include "client/guest.h"
#include "client/settings.h"

struct pollyufc_state {
  bool is_loaded;  /* The constructor has run. */
  bool has_device; /* A governor is there, or this process may start one. */
  bool is_tracing;
  /* Where the clock is slow to read, as under an emulator, it is read this many times less often.
   */
  int64_t thrift;
  struct pollyufc_settings settings;
};

extern POLLYUFC_HIDDEN struct pollyufc_state pollyufc_state;

static inline bool pollyufc_state_is_simulated(void) {
  return pollyufc_state.settings.backend == POLLYUFC_BACKEND_SIMULATE;
}

/* The simulated device's true profile, where the model has `machine`. */
static inline const struct pollyufc_machine *
pollyufc_state_truth(const struct pollyufc_machine *machine) {
  const struct pollyufc_settings *settings = &pollyufc_state.settings;
  return settings->has_simulated_machine ? &settings->simulated_machine : machine;
}

/* The profile for a site that was compiled with `text`, which may be NULL. NULL after a message.
 * For the slow path. */
const struct pollyufc_machine *pollyufc_state_machine(const char *text);

#endif
