/* The kernel does not say whom else a signal went to. So a witness waits beside the program: what
 * it got as well was sent to the process group, the session or the control group. */
#include "tool/support/relay.h"

#include "support/clock.h"
#include "tool/support/interrupt.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

/* A batch system signals the processes of a job one by one. */
static const struct timespec sender_delay = {.tv_nsec = 20 * POLLYUFC_MS};

/* Answers whether a signal has come. Its other name keeps it from those who signal by ours. */
static _Noreturn void witness_serve(int socket) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  prctl(PR_SET_NAME, "signal-witness");
  memset(program_invocation_name, ' ', strlen(program_invocation_name));
  for (unsigned char number; read(socket, &number, 1) == 1;) {
    sigset_t asked;
    sigemptyset(&asked);
    sigaddset(&asked, number);
    bool has_come = TEMP_FAILURE_RETRY(sigtimedwait(&asked, NULL, &sender_delay)) == number;
    send(socket, &has_come, 1, MSG_NOSIGNAL);
  }
  _exit(0);
}

/* Without a witness every signal is passed on. */
void pollyufc_relay_start(struct pollyufc_relay *relay) {
  int sockets[2] = {-1, -1};
  bool is_connected = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) == 0;
  *relay = (struct pollyufc_relay){.witness = is_connected ? fork() : -1, .socket = sockets[0]};
  if (relay->witness == 0) {
    close(sockets[0]);
    witness_serve(sockets[1]);
  }
  close(sockets[1]);
}

void pollyufc_relay_finish(struct pollyufc_relay *relay) {
  close(relay->socket);
  if (relay->witness > 0 && kill(relay->witness, SIGKILL) == 0)
    waitpid(relay->witness, NULL, 0);
}

static bool child_is_stopped(pid_t child) {
  siginfo_t state = {0};
  return child > 0 && waitid(P_PID, child, &state, WSTOPPED | WNOHANG | WNOWAIT) == 0 &&
         state.si_pid;
}

/* A witness that is stopped shows that the group was stopped, and only we were continued. It may
 * stop at any moment before it answers. */
static bool answer_read(const struct pollyufc_relay *relay, pid_t program, bool *answer) {
  enum { LOOK_MS = 10 };
  do {
    if (child_is_stopped(relay->witness)) {
      kill(relay->witness, SIGCONT);
      kill(program, SIGCONT);
    }
  } while (poll(&(struct pollfd){.fd = relay->socket, .events = POLLIN}, 1, LOOK_MS) == 0);
  return read(relay->socket, answer, 1) == 1;
}

static bool program_got_too(const struct pollyufc_relay *relay, pid_t program, int number) {
  unsigned char question = number;
  bool has_come = false;
  return send(relay->socket, &question, 1, MSG_NOSIGNAL) == 1 &&
         answer_read(relay, program, &has_come) && has_come && getpgid(program) == getpgrp();
}

static void signal_pass(struct pollyufc_relay *relay, pid_t program, const siginfo_t *signal) {
  int number = signal->si_signo;
  if (number == SIGTSTP || number == SIGTTIN || number == SIGTTOU)
    relay->stop_signal = number;
  else if (number == SIGCONT)
    relay->stop_signal = 0;
  else if (number != SIGWINCH && number != SIGURG)
    relay->end_signal = number;
  /* What the program sends to its parent is not meant for itself. */
  if (program_got_too(relay, program, number) || signal->si_pid == program)
    return;
  if (signal->si_code == SI_QUEUE)
    sigqueue(program, number, signal->si_value);
  else
    kill(program, number);
}

void pollyufc_relay_take(struct pollyufc_relay *relay, pid_t program, const siginfo_t *signal) {
  if (signal->si_signo != SIGCHLD)
    signal_pass(relay, program, signal);
  if (relay->stop_signal && child_is_stopped(program)) {
    pollyufc_signal_obey(relay->stop_signal);
    relay->stop_signal = 0;
  }
}
