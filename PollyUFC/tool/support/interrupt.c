#include "tool/support/interrupt.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>

static atomic_int noted_signal;
static atomic_bool from_terminal;

static void signal_note(int number, siginfo_t *info, void *context) {
  (void)context;
  from_terminal = info->si_code == SI_KERNEL;
  noted_signal = number;
}

/* A signal that is ignored, as under nohup, stays ignored. */
void pollyufc_interrupt_catch(void) {
  static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
  struct sigaction action = {.sa_sigaction = signal_note,
                             .sa_flags = SA_SIGINFO | SA_RESTART | SA_RESETHAND};
  for (size_t i = 0; i < sizeof signals / sizeof *signals; i++) {
    struct sigaction found;
    if (sigaction(signals[i], NULL, &found) == 0 && found.sa_handler != SIG_IGN)
      sigaction(signals[i], &action, NULL);
  }
}

int pollyufc_interrupted(void) { return noted_signal; }

bool pollyufc_interrupt_is_from_terminal(void) { return from_terminal; }

void pollyufc_interrupt_finish(void) {
  if (!noted_signal)
    return;
  fflush(NULL);
  signal(noted_signal, SIG_DFL);
  raise(noted_signal);
}
