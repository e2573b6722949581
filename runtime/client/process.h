/* The library's life in a process: its start at the first region, forks, and the end. */
#ifndef POLLYUFC_CLIENT_PROCESS_H
#define POLLYUFC_CLIENT_PROCESS_H

#include "client/settings.h"

#include <stdatomic.h>

struct pollyufc_process {
  atomic_bool off; /* Nothing can be capped or traced, so every call returns at once. */
  atomic_bool link_tried;
  bool tracing;
  struct pollyufc_settings settings;
};

extern __attribute__((visibility("hidden"))) struct pollyufc_process pollyufc_process;

static inline bool pollyufc_process_is_off(void) {
  return atomic_load_explicit(&pollyufc_process.off, memory_order_relaxed);
}

static inline bool pollyufc_process_is_simulated(void) {
  return pollyufc_process.settings.backend == POLLYUFC_BACKEND_SIMULATE;
}

/* The three below run in a detour. This one reads the settings once, and returns false if off. */
bool pollyufc_process_start(void);

/* The profile for a site that was compiled with `text`, which may be NULL. NULL after a message. */
const struct pollyufc_machine *pollyufc_process_machine(const char *text);

/* Reaches for the governor, once. That is put off until a cap is wanted, so that a program with
 * only a few short regions starts none. A rank does not wait: the governor needs its CPUs to see
 * that the job covers a domain. */
void pollyufc_process_link(const struct pollyufc_machine *machine);

/* Where the simulated device takes its true curves from, when `machine` is the profile in use. */
const struct pollyufc_machine *pollyufc_process_truth(const struct pollyufc_machine *machine);

void pollyufc_process_tend_link(void);

#endif
