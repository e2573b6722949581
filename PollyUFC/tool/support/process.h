/* Runs a child to its end and times it. */
#ifndef POLLYUFC_TOOL_SUPPORT_PROCESS_H
#define POLLYUFC_TOOL_SUPPORT_PROCESS_H

#include "support/error.h"

#include <glib.h>
#include <stdint.h>

/* Under the first two the child runs as if we were not there: it gets our descriptors, our signal
 * mask and ignored signals, and every signal that is sent to us (relay.h). Under the others it has
 * a process group of its own, and gets only an interrupt (interrupt.h). */
enum pollyufc_output {
  POLLYUFC_OUTPUT_INHERIT,
  POLLYUFC_OUTPUT_TO_STDERR,      /* Our stdout stays clean. */
  POLLYUFC_OUTPUT_CAPTURE,        /* Its stdout and stderr are kept. */
  POLLYUFC_OUTPUT_CAPTURE_STDOUT, /* Its stderr is ours. */
};

struct pollyufc_command {
  const char *const *argv; /* argv[0] is looked up on PATH. */
  /* Changes to our environment: "NAME=VALUE" sets and "NAME" unsets. NULL-ended, or NULL. */
  const char *const *environment;
  const char *directory; /* NULL for ours. */
  enum pollyufc_output output;
  const char *input;      /* The file that a captured child reads; NULL for none. */
  double timeout_seconds; /* After which a captured child and its descendants are killed, or 0. */
  /* Called while the child runs, at first often and later four times a second. May be NULL. */
  void (*tick)(void *data, int pid);
  void *tick_data;
};

struct pollyufc_outcome {
  int status;          /* As a shell gives it: the exit code, or 128 plus the signal. */
  int signal;          /* The one that ended it, or 0. */
  int received_signal; /* One that was meant for it and by default ends a process, or 0. */
  bool timed_out;
  int64_t start_ns;
  double wall_seconds;
  double cpu_seconds;    /* User and system, with the descendants that it waited for. */
  double kernel_seconds; /* This and the next are of the same processes. */
  double page_faults;
  double peak_resident_bytes; /* Of the largest. */
  char *out;                  /* Captured text, or NULL. */
  char *err;
  size_t out_bytes;
};

/* Fails only if the child could not be started. It does not outlive us.
 * Clear the outcome afterwards, or declare it as `g_auto(pollyufc_outcome) outcome = {0}`. */
bool pollyufc_command_run(const struct pollyufc_command *command, struct pollyufc_outcome *outcome,
                          struct pollyufc_error *error);

/* "exited with status 3", "was killed by signal 11 (Segmentation fault)" or "timed out". The caller
 * frees it with g_free. */
char *pollyufc_outcome_describe(const struct pollyufc_outcome *outcome);

void pollyufc_outcome_clear(struct pollyufc_outcome *outcome);

typedef struct pollyufc_outcome pollyufc_outcome;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(pollyufc_outcome, pollyufc_outcome_clear)

#endif
