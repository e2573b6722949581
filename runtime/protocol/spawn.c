/* fork would copy a large host's page tables and run its handlers, and the child of posix_spawn
 * would show in its wait() and send it SIGCHLD. So a go-between, which shares the host's memory and
 * ends without a signal, starts the governor and leaves it to init. */
#include "protocol/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* The C library's clone, by the name that the sanitizers do not take for a fork. */
extern int plain_clone(int (*run)(void *), void *stack, int flags, void *argument,
                       ...) __asm__("__clone");

/* For code that runs in the host's memory, on a stack that no sanitizer knows. */
#define UNINSTRUMENTED __attribute__((no_sanitize("address", "thread", "undefined")))

enum { STACK_BYTES = 64 << 10, PASSED_FD_COUNT = POLLYUFC_SPAWN_LISTEN_FD + 1 };

static bool program_is_runnable(const char *path) {
  struct stat status;
  return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

/* Stops at the runtime library, if this code is in it. Where it was linked into another program
 * instead, ../bin from there is nobody's promise. */
static int library_visit(struct dl_phdr_info *object, size_t size, void *path) {
  (void)size;
  if (!strstr(object->dlpi_name, "libPollyUFCRuntime"))
    return 0;
  for (unsigned i = 0; i < object->dlpi_phnum; i++) {
    uintptr_t start = object->dlpi_addr + object->dlpi_phdr[i].p_vaddr;
    if ((uintptr_t)library_visit - start < object->dlpi_phdr[i].p_memsz)
      return realpath(object->dlpi_name, path) != NULL;
  }
  return 0;
}

static bool program_find_beside_library(char program[PATH_MAX]) {
  char library[PATH_MAX];
  if (!dl_iterate_phdr(library_visit, library))
    return false;
  *strrchr(library, '/') = '\0';
  return pollyufc_path_format(program, "%s/../bin/" POLLYUFC_GOVERNOR_PROGRAM, library) &&
         program_is_runnable(program);
}

/* Relative entries are passed over: root should not run what lies in the working folder. */
static bool program_find_on_path(char program[PATH_MAX]) {
  const char *entry = secure_getenv("PATH");
  while (entry && *entry) {
    size_t length = strcspn(entry, ":");
    if (entry[0] == '/' && pollyufc_path_format(program, "%.*s/pollyufc", (int)length, entry) &&
        program_is_runnable(program))
      return true;
    entry += length + (entry[length] == ':');
  }
  return false;
}

bool pollyufc_program_find(char program[PATH_MAX]) {
  if (program_find_beside_library(program) || program_find_on_path(program))
    return true;
  program[0] = '\0';
  return false;
}

/* All that the two children need, made beforehand: they may not allocate. */
struct launch {
  const char *program;
  char *arguments[8];
  char *environment[8];
  char range[32];
  char root[PATH_MAX + 32];
  char folder[PATH_MAX + 32];
  int fds[PASSED_FD_COUNT]; /* What the governor gets as 0, 1, 2 and so on. */
  long fd_limit;
  volatile int cause; /* The errno of a failed start. */
  alignas(16) char stacks[2][STACK_BYTES];
};

UNINSTRUMENTED static int governor_exec(void *argument) {
  struct launch *launch = argument;
  long copies[PASSED_FD_COUNT];
  for (int fd = 0; fd < PASSED_FD_COUNT; fd++)
    copies[fd] = syscall(SYS_fcntl, launch->fds[fd], F_DUPFD, PASSED_FD_COUNT);
  for (int fd = 0; fd < PASSED_FD_COUNT; fd++)
    syscall(SYS_dup3, copies[fd], fd, 0);
  if (syscall(SYS_close_range, PASSED_FD_COUNT, ~0U, 0) != 0)
    for (long fd = PASSED_FD_COUNT; fd < launch->fd_limit; fd++)
      syscall(SYS_close, fd);
  syscall(SYS_setsid);
  syscall(SYS_execve, launch->program, launch->arguments, launch->environment);
  launch->cause = errno;
  return 127;
}

UNINSTRUMENTED static int go_between_run(void *argument) {
  struct launch *launch = argument;
  if (plain_clone(governor_exec, launch->stacks[1] + STACK_BYTES, CLONE_VM | CLONE_VFORK | SIGCHLD,
                  launch) < 0)
    launch->cause = errno;
  return 0;
}

/* The entry of `environ` for a name, given with its equals sign. */
static char *environment_find(const char *prefix) {
  for (char **entry = environ; entry && *entry; entry++)
    if (strncmp(*entry, prefix, strlen(prefix)) == 0)
      return *entry;
  return NULL;
}

/* The governor gets little of the environment: the host's LD_PRELOAD is not meant for it. */
static void launch_describe(struct launch *launch, const struct pollyufc_endpoint *endpoint,
                            const struct pollyufc_state_dir *dir) {
  snprintf(launch->range, sizeof launch->range, "--range=%u:%u", endpoint->min_khz,
           endpoint->max_khz);
  snprintf(launch->root, sizeof launch->root, "POLLYUFC_SYSFS_ROOT=%s", endpoint->root);
  snprintf(launch->folder, sizeof launch->folder, "POLLYUFC_STATE_DIR=%s", dir->folder);
  char *arguments[] = {
      (char *)launch->program, "serve",     "--on-demand",
      launch->range,           "--backend", (char *)pollyufc_backend_kind_name(endpoint->kind)};
  memcpy(launch->arguments, arguments, sizeof arguments);
  char **entry = launch->environment;
  *entry++ = launch->root;
  *entry++ = launch->folder;
  static const char *const kept[] = {"POLLYUFC_GOVERNOR_CONFIG=", "LD_LIBRARY_PATH="};
  for (size_t i = 0; i < sizeof kept / sizeof *kept; i++) {
    *entry = environment_find(kept[i]);
    entry += *entry != NULL;
  }
  launch->fds[POLLYUFC_SPAWN_FOLDER_FD] = dir->folder_fd;
  launch->fds[POLLYUFC_SPAWN_LOCK_FD] = dir->lock_fd;
  launch->fds[POLLYUFC_SPAWN_LISTEN_FD] = dir->listen_fd;
  launch->fd_limit = sysconf(_SC_OPEN_MAX);
}

/* Returns an errno. Signals are blocked, so that none of the host's handlers runs in a child. */
static int launch_run(struct launch *launch) {
  int null_fd = open("/dev/null", O_RDWR | O_CLOEXEC);
  if (null_fd < 0)
    return errno;
  for (int fd = 0; fd <= STDERR_FILENO; fd++)
    launch->fds[fd] = null_fd;
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  pid_t pid =
      plain_clone(go_between_run, launch->stacks[0] + STACK_BYTES, CLONE_VM | CLONE_VFORK, launch);
  if (pid < 0)
    launch->cause = errno;
  else
    waitpid(pid, NULL, __WCLONE);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  close(null_fd);
  return launch->cause;
}

bool pollyufc_governor_spawn(const char *program, const struct pollyufc_endpoint *endpoint,
                             const struct pollyufc_state_dir *dir, struct pollyufc_error *error) {
  struct launch *launch = calloc(1, sizeof *launch);
  int cause = ENOMEM;
  if (launch) {
    launch->program = program;
    launch_describe(launch, endpoint, dir);
    cause = launch_run(launch);
  }
  free(launch);
  return cause == 0 || pollyufc_fail(error, "cannot start %s: %s", program, strerror(cause));
}
