#include "governor/watchdog.h"

#include "protocol/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* With a name and a session of its own, it outlasts a kill of the governor by either. It inherits
 * the governor's mask, which blocks the signals that ask a process to end. */
#define WATCHDOG_NAME "uncore-restore"

/* Returns an errno. The child must not keep the governor's lock and socket. */
static int child_spawn(pid_t *pid, int input_fd) {
  char program[PATH_MAX];
  if (!realpath("/proc/self/exe", program))
    return errno;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  int cause = posix_spawn_file_actions_adddup2(&actions, input_fd, STDIN_FILENO);
  for (int fd = STDERR_FILENO + 1; fd <= POLLYUFC_SPAWN_LISTEN_FD && cause == 0; fd++)
    cause = posix_spawn_file_actions_addclose(&actions, fd);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  char *arguments[] = {WATCHDOG_NAME, "restore", "--on-demand", NULL};
  if (cause == 0)
    cause = posix_spawn(pid, program, &actions, &attributes, arguments, environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return cause;
}

static void watchdog_forget(struct pollyufc_watchdog *watchdog) {
  close(watchdog->pipe_fd);
  *watchdog = (struct pollyufc_watchdog){0};
}

bool pollyufc_watchdog_keep(struct pollyufc_watchdog *watchdog, struct pollyufc_error *error) {
  int status = 0, fds[2];
  if (watchdog->pid) {
    if (waitpid(watchdog->pid, &status, WNOHANG) == 0)
      return true;
    watchdog_forget(watchdog);
    if (!WIFSIGNALED(status) || WTERMSIG(status) != SIGKILL)
      return pollyufc_fail(error, WATCHDOG_NAME " has failed");
  }
  signal(SIGCHLD, SIG_DFL); /* The program may have ignored it. */
  if (pipe2(fds, O_CLOEXEC) != 0)
    return pollyufc_fail(error, "cannot make a pipe: %s", strerror(errno));
  watchdog->pipe_fd = fds[1];
  int cause = child_spawn(&watchdog->pid, fds[0]);
  close(fds[0]);
  if (cause == 0)
    return true;
  watchdog_forget(watchdog);
  return pollyufc_fail(error, "cannot start " WATCHDOG_NAME ": %s", strerror(cause));
}

void pollyufc_watchdog_dismiss(struct pollyufc_watchdog *watchdog) {
  if (!watchdog->pid)
    return;
  kill(watchdog->pid, SIGKILL);
  waitpid(watchdog->pid, NULL, 0);
  watchdog_forget(watchdog);
}

void pollyufc_watchdog_await(void) {
  prctl(PR_SET_NAME, WATCHDOG_NAME);
  char byte;
  while (read(STDIN_FILENO, &byte, 1) < 0 && errno == EINTR)
    ;
}
