/* What the environment asks for. It overrides what was compiled in. An empty variable counts as
 * unset, and a set-user-ID program reads none. */
#ifndef POLLYUFC_CLIENT_SETTINGS_H
#define POLLYUFC_CLIENT_SETTINGS_H

#include "client/link.h"
#include "model/roofline/roofline.h"

#include <limits.h>

struct pollyufc_settings {
  enum pollyufc_backend_kind backend;
  bool has_machine;
  bool has_objective;
  bool has_max_slowdown;
  bool has_simulated_machine;
  bool guard;
  bool learn;
  uint32_t cap_khz; /* One cap for all regions, or 0. */
  bool holds_cap;   /* It holds outside regions too. */
  struct pollyufc_policy policy;
  unsigned rank;
  unsigned node_ranks; /* Ranks of the job on this node; at least 1. */
  const char *trace;   /* Points into `trace_pattern`; NULL for none. */
  /* Last, and untouched unless they are named: they take many pages. */
  struct pollyufc_machine machine;
  struct pollyufc_machine simulated_machine;
  char trace_pattern[PATH_MAX];
};

/* The error names the first bad variable. Reads no further than a back end that is `off`. */
bool pollyufc_settings_read(struct pollyufc_settings *settings, struct pollyufc_error *error);

/* Of all POLLYUFC_ variables. It makes no system call. */
uint64_t pollyufc_settings_hash(void);

#endif
