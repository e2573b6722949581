#include "tool/support/interrupt.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/prctl.h>

static const int interrupts[] = {SIGINT, SIGTERM, SIGHUP};
static atomic_int noted_signal;

static void signal_note(int number) { noted_signal = number; }

/* A signal that is ignored, as under nohup, stays ignored. */
static void interrupts_handle(void (*handler)(int)) {
  struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART | SA_RESETHAND}, found;
  for (size_t i = 0; i < sizeof interrupts / sizeof *interrupts; i++)
    if (sigaction(interrupts[i], NULL, &found) == 0 && found.sa_handler != SIG_IGN)
      sigaction(interrupts[i], &action, NULL);
}

void pollyufc_interrupt_catch(void) { interrupts_handle(signal_note); }

void pollyufc_interrupt_release(void) { interrupts_handle(SIG_DFL); }

int pollyufc_interrupted(void) { return noted_signal; }

void pollyufc_interrupt_finish(void) {
  if (noted_signal)
    pollyufc_signal_obey(noted_signal);
}

void pollyufc_signal_obey(int number) {
  sigset_t own, mask;
  sigemptyset(&own);
  sigaddset(&own, number);
  fflush(NULL);
  prctl(PR_SET_DUMPABLE, 0);
  signal(number, SIG_DFL);
  raise(number);
  sigprocmask(SIG_UNBLOCK, &own, &mask);
  sigprocmask(SIG_SETMASK, &mask, NULL);
}
