/* GSubprocess reaps its child itself and so loses the CPU time; hence g_spawn and wait4. Output is
 * captured in memory files, which neither fill up nor wait for a daemon that the child left. */
#include "tool/support/process.h"

#include "tool/support/cli.h"
#include "tool/support/interrupt.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WATCH_PERIOD_US = 50 * 1000, TICK_PERIOD_US = G_USEC_PER_SEC };

struct child {
  const struct pollyufc_command *command;
  GPid pid;
  gint64 start_us;
  gint64 end_us;
  GAsyncQueue *ended;
};

static char **environment_make(const char *const *changes) {
  char **environment = g_get_environ();
  for (; changes && *changes; changes++) {
    g_auto(GStrv) parts = g_strsplit(*changes, "=", 2);
    environment = parts[1] ? g_environ_setenv(environment, parts[0], parts[1], TRUE)
                           : g_environ_unsetenv(environment, parts[0]);
  }
  return environment;
}

static bool is_captured(const struct pollyufc_command *command) {
  return command->output == POLLYUFC_OUTPUT_CAPTURE;
}

/* A group of its own lets a timeout reach the descendants; the child must then not outlive us. */
static void child_isolate(void *unused) {
  (void)unused;
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
}

/* Descriptors stay open, as a launcher's (MPI's, make's) must reach the program. */
static bool child_start(struct child *child, int out, int err, struct pollyufc_error *error) {
  const struct pollyufc_command *command = child->command;
  g_auto(GStrv) environment = environment_make(command->environment);
  GSpawnFlags flags = G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_SEARCH_PATH |
                      G_SPAWN_LEAVE_DESCRIPTORS_OPEN |
                      (is_captured(command) ? 0 : G_SPAWN_CHILD_INHERITS_STDIN);
  GError *cause = NULL;
  fflush(NULL);
  child->start_us = g_get_monotonic_time();
  return g_spawn_async_with_fds(command->directory, (char **)command->argv, environment, flags,
                                is_captured(command) ? child_isolate : NULL, NULL, &child->pid, -1,
                                out, err, &cause) ||
         pollyufc_fail_with(error, cause);
}

/* Notes the time of the end. The child stays a zombie, so its id is safe to signal meanwhile. */
static void *child_await(void *data) {
  struct child *child = data;
  siginfo_t info;
  TEMP_FAILURE_RETRY(waitid(P_PID, child->pid, &info, WEXITED | WNOWAIT));
  child->end_us = g_get_monotonic_time();
  g_async_queue_push(child->ended, child);
  return NULL;
}

static void child_signal(const struct child *child, int number) {
  kill(is_captured(child->command) ? -child->pid : child->pid, number);
}

/* Serves the timeout, interrupts and ticks until the child ends. Returns whether it timed out. */
static bool child_watch(const struct child *child) {
  const struct pollyufc_command *command = child->command;
  bool timed_out = false;
  bool interrupted = false;
  gint64 tick_us = child->start_us;
  while (!g_async_queue_timeout_pop(child->ended, WATCH_PERIOD_US)) {
    gint64 now_us = g_get_monotonic_time();
    if (command->timeout_seconds > 0 && now_us - child->start_us > command->timeout_seconds * 1e6) {
      timed_out = true;
      child_signal(child, SIGKILL);
    }
    if (pollyufc_interrupted() && !interrupted) {
      interrupted = true;
      if (is_captured(command) || !pollyufc_interrupt_is_from_terminal())
        child_signal(child, pollyufc_interrupted());
    }
    if (command->tick && now_us - tick_us >= TICK_PERIOD_US) {
      tick_us = now_us;
      command->tick(command->tick_data);
    }
  }
  return timed_out;
}

static double timeval_seconds(struct timeval time) { return time.tv_sec + time.tv_usec * 1e-6; }

static void child_finish(struct child *child, struct pollyufc_outcome *outcome) {
  child->ended = g_async_queue_new();
  GThread *waiter = g_thread_new("waiter", child_await, child);
  outcome->timed_out = child_watch(child);
  g_thread_join(waiter);
  g_async_queue_unref(child->ended);

  int status = 0;
  struct rusage usage = {0};
  TEMP_FAILURE_RETRY(wait4(child->pid, &status, 0, &usage));
  outcome->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  outcome->status = outcome->signal ? 128 + outcome->signal : WEXITSTATUS(status);
  outcome->wall_seconds = (child->end_us - child->start_us) * 1e-6;
  outcome->cpu_seconds = timeval_seconds(usage.ru_utime) + timeval_seconds(usage.ru_stime);
}

/* Closes the file and returns its text. */
static char *capture_take(int file, size_t *byte_count) {
  g_autoptr(GMappedFile) mapped = g_mapped_file_new_from_fd(file, FALSE, NULL);
  *byte_count = mapped ? g_mapped_file_get_length(mapped) : 0;
  close(file);
  return g_string_free(
      g_string_new_len(*byte_count ? g_mapped_file_get_contents(mapped) : "", *byte_count), FALSE);
}

bool pollyufc_command_run(const struct pollyufc_command *command, struct pollyufc_outcome *outcome,
                          struct pollyufc_error *error) {
  *outcome = (struct pollyufc_outcome){0};
  int out = command->output == POLLYUFC_OUTPUT_TO_STDERR ? STDERR_FILENO : -1;
  int err = -1;
  if (is_captured(command)) {
    out = memfd_create("stdout", MFD_CLOEXEC);
    err = memfd_create("stderr", MFD_CLOEXEC);
  }
  /* Were SIGCHLD ignored by whoever started us, the child's status would be lost. */
  signal(SIGCHLD, SIG_DFL);
  struct child child = {.command = command};
  bool started = is_captured(command) && (out < 0 || err < 0)
                     ? pollyufc_fail(error, "cannot capture output: %s", strerror(errno))
                     : child_start(&child, out, err, error);
  if (started)
    child_finish(&child, outcome);
  if (is_captured(command)) {
    size_t err_bytes;
    outcome->out = capture_take(out, &outcome->out_bytes);
    outcome->err = capture_take(err, &err_bytes);
  }
  if (!started)
    pollyufc_outcome_clear(outcome);
  return started;
}

char *pollyufc_outcome_describe(const struct pollyufc_outcome *outcome) {
  if (outcome->timed_out)
    return g_strdup("timed out");
  if (outcome->signal)
    return g_strdup_printf("was killed by signal %d (%s)", outcome->signal,
                           g_strsignal(outcome->signal));
  return g_strdup_printf("exited with status %d", outcome->status);
}

void pollyufc_outcome_clear(struct pollyufc_outcome *outcome) {
  g_clear_pointer(&outcome->out, g_free);
  g_clear_pointer(&outcome->err, g_free);
}
