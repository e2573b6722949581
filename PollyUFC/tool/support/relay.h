/* Stands between a program and those who signal it by our process id. The program gets each signal
 * once, whether it was sent to us alone or to a group that holds us both. */
#ifndef POLLYUFC_TOOL_SUPPORT_RELAY_H
#define POLLYUFC_TOOL_SUPPORT_RELAY_H

#include <signal.h>
#include <stdbool.h>

struct pollyufc_relay {
  pid_t witness; /* A child in our group that nobody signals alone. */
  int socket;
  int stop_signal; /* One that asked us to stop since we last went on, or 0. */
  int end_signal;  /* The last one that by default ends a process, or 0. */
};

/* All signals must be blocked from before the start until after the finish. */
void pollyufc_relay_start(struct pollyufc_relay *relay);
void pollyufc_relay_finish(struct pollyufc_relay *relay);

/* Takes a signal that we received. If the program has stopped as we both were asked to, stops this
 * process too, so that a shell sees its job stop. */
void pollyufc_relay_take(struct pollyufc_relay *relay, pid_t program, const siginfo_t *signal);

#endif
