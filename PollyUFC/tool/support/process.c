/* GLib's ways to spawn reset signals, and reap the child without its CPU time; hence fork. Output
 * is captured in memory files, which neither fill up nor wait for a daemon that the child left. */
#include "tool/support/process.h"

#include "support/clock.h"
#include "tool/support/interrupt.h"
#include "tool/support/relay.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

struct child {
  const struct pollyufc_command *command;
  int streams[3]; /* What replaces stdin, stdout and stderr, or -1. */
  sigset_t mask;  /* As we were given it, and so is the action. */
  struct sigaction child_action;
  struct pollyufc_relay relay;
  pid_t pid;
  int64_t start_ns;
};

static bool is_captured(const struct child *child) {
  return child->command->output >= POLLYUFC_OUTPUT_CAPTURE;
}

/* The caller frees the result. */
static char **environment_make(const char *const *changes) {
  char **environment = g_get_environ();
  for (; changes && *changes; changes++) {
    g_auto(GStrv) parts = g_strsplit(*changes, "=", 2);
    environment = parts[1] ? g_environ_setenv(environment, parts[0], parts[1], TRUE)
                           : g_environ_unsetenv(environment, parts[0]);
  }
  return environment;
}

static bool streams_open(struct child *child) {
  enum pollyufc_output output = child->command->output;
  int *streams = child->streams;
  if (output == POLLYUFC_OUTPUT_TO_STDERR)
    return (streams[1] = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0)) >= 0;
  if (!is_captured(child))
    return true;
  const char *input = child->command->input ? child->command->input : "/dev/null";
  return (streams[0] = open(input, O_RDONLY | O_CLOEXEC)) >= 0 &&
         (streams[1] = memfd_create("stdout", MFD_CLOEXEC)) >= 0 &&
         (output != POLLYUFC_OUTPUT_CAPTURE ||
          (streams[2] = memfd_create("stderr", MFD_CLOEXEC)) >= 0);
}

/* Other descriptors stay open, as a launcher's (MPI's, make's) must reach the program. A group of
 * its own lets a timeout reach a captured child's descendants. Returns on failure. */
static void child_exec(const struct child *child, char **environment) {
  const struct pollyufc_command *command = child->command;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (is_captured(child))
    setpgid(0, 0);
  for (int stream = 0; stream < 3; stream++)
    if (child->streams[stream] >= 0)
      dup2(child->streams[stream], stream);
  pollyufc_interrupt_release();
  sigaction(SIGCHLD, &child->child_action, NULL);
  sigprocmask(SIG_SETMASK, &child->mask, NULL);
  if (!command->directory || chdir(command->directory) == 0)
    execvpe(command->argv[0], (char *const *)command->argv, environment);
}

/* The pipe closes at the exec, or else brings the cause. */
static bool child_start(struct child *child) {
  int ends[2], cause = 0;
  if (!streams_open(child) || pipe2(ends, O_CLOEXEC) != 0)
    return false;
  g_auto(GStrv) environment = environment_make(child->command->environment);
  child->start_ns = pollyufc_clock_now_ns();
  child->pid = fork();
  if (child->pid == 0) {
    child_exec(child, environment);
    _exit(write(ends[1], &errno, sizeof errno) < 0);
  }
  if (child->pid < 0)
    cause = errno;
  close(ends[1]);
  if (read(ends[0], &cause, sizeof cause) > 0)
    waitpid(child->pid, NULL, 0);
  close(ends[0]);
  errno = cause;
  return !cause;
}

/* The child stays a zombie, so its id is safe to signal until it is reaped. */
static bool child_has_ended(const struct child *child) {
  siginfo_t state = {0};
  return waitid(P_PID, child->pid, &state, WEXITED | WNOHANG | WNOWAIT) != 0 || state.si_pid;
}

/* Waits for a signal, or for the time. A captured child's watcher leaves all but SIGCHLD to their
 * handlers. Returns whether one came. */
static bool signal_serve(struct child *child, int64_t wait_ns) {
  sigset_t awaited;
  sigfillset(&awaited);
  if (is_captured(child)) {
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGCHLD);
  }
  siginfo_t signal;
  bool has_come = sigtimedwait(&awaited, &signal, &(struct timespec){.tv_nsec = wait_ns}) > 0;
  if (has_come && !is_captured(child))
    pollyufc_relay_take(&child->relay, child->pid, &signal);
  return has_come;
}

static void child_watch(struct child *child, struct pollyufc_outcome *outcome) {
  const struct pollyufc_command *command = child->command;
  bool is_interrupted = false;
  int64_t ran_ns = 0;
  do {
    if (command->tick)
      command->tick(command->tick_data, child->pid);
    outcome->timed_out = command->timeout_seconds > 0 && ran_ns > command->timeout_seconds * 1e9;
    if (outcome->timed_out)
      kill(-child->pid, SIGKILL);
    if (pollyufc_interrupted() && !is_interrupted)
      is_interrupted =
          kill(is_captured(child) ? -child->pid : child->pid, pollyufc_interrupted()) == 0;
    signal_serve(child, CLAMP(ran_ns / 20, 2 * POLLYUFC_MS, 250 * POLLYUFC_MS));
    ran_ns = pollyufc_clock_now_ns() - child->start_ns;
  } while (!child_has_ended(child));
  outcome->start_ns = child->start_ns;
  outcome->wall_seconds = ran_ns * 1e-9;
  while (signal_serve(child, 0))
    continue;
}

static double timeval_seconds(struct timeval time) { return time.tv_sec + time.tv_usec * 1e-6; }

static void child_reap(const struct child *child, struct pollyufc_outcome *outcome) {
  int status = 0;
  struct rusage usage = {0};
  wait4(child->pid, &status, 0, &usage);
  outcome->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  outcome->status = outcome->signal ? 128 + outcome->signal : WEXITSTATUS(status);
  outcome->received_signal = child->relay.end_signal;
  outcome->cpu_seconds = timeval_seconds(usage.ru_utime) + timeval_seconds(usage.ru_stime);
  outcome->kernel_seconds = timeval_seconds(usage.ru_stime);
  outcome->page_faults = (double)(usage.ru_minflt + usage.ru_majflt);
  outcome->peak_resident_bytes = 1024.0 * (double)usage.ru_maxrss;
}

static char *capture_read(int file, size_t *byte_count) {
  g_autoptr(GMappedFile) mapped = file < 0 ? NULL : g_mapped_file_new_from_fd(file, FALSE, NULL);
  *byte_count = mapped ? g_mapped_file_get_length(mapped) : 0;
  return g_string_free(
      g_string_new_len(*byte_count ? g_mapped_file_get_contents(mapped) : "", *byte_count), FALSE);
}

static void child_finish(struct child *child, struct pollyufc_outcome *outcome) {
  sigset_t mask = child->mask;
  sigaddset(&mask, SIGCHLD);
  if (is_captured(child))
    sigprocmask(SIG_SETMASK, &mask, NULL);
  else
    pollyufc_relay_start(&child->relay);
  child_watch(child, outcome);
  child_reap(child, outcome);
  if (is_captured(child)) {
    size_t err_bytes;
    outcome->out = capture_read(child->streams[1], &outcome->out_bytes);
    outcome->err = capture_read(child->streams[2], &err_bytes);
  } else {
    pollyufc_relay_finish(&child->relay);
  }
}

bool pollyufc_command_run(const struct pollyufc_command *command, struct pollyufc_outcome *outcome,
                          struct pollyufc_error *error) {
  *outcome = (struct pollyufc_outcome){0};
  struct child child = {.command = command, .streams = {-1, -1, -1}};
  fflush(NULL);
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, &child.mask);
  /* Were SIGCHLD ignored by whoever started us, the child's status would be lost. */
  sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &child.child_action);
  bool started = child_start(&child) ||
                 pollyufc_fail(error, "cannot start %s: %s", command->argv[0], g_strerror(errno));
  if (started)
    child_finish(&child, outcome);
  sigprocmask(SIG_SETMASK, &child.mask, NULL);
  for (int stream = 0; stream < 3; stream++)
    close(child.streams[stream]);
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
