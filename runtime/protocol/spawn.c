/* fork would copy a large host's page tables and run its handlers, and the child of posix_spawn
 * would show in its wait() and send it SIGCHLD. So a go-between, which shares the host's memory and
 * ends without a signal, starts the governor and leaves it to init. */
#include "protocol/spawn.h"

#include "protocol/confinement.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/prctl.h>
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
static bool program_find_on_path(char program[PATH_MAX], const char *name) {
  const char *entry = secure_getenv("PATH");
  while (entry && *entry) {
    size_t length = strcspn(entry, ":");
    if (entry[0] == '/' && pollyufc_path_format(program, "%.*s/%s", (int)length, entry, name) &&
        program_is_runnable(program))
      return true;
    entry += length + (entry[length] == ':');
  }
  return false;
}

bool pollyufc_program_find(char program[PATH_MAX]) {
  if (program_find_beside_library(program) ||
      program_find_on_path(program, POLLYUFC_GOVERNOR_PROGRAM) ||
      program_find_on_path(program, "pollyufc"))
    return true;
  program[0] = '\0';
  return false;
}

/* The go-between's orphan goes to the nearest subreaper. A subreaper stands aside for that moment,
 * which it can do unnoticed only while it has no child to leave an orphan of its own. */
static bool process_is_subreaper(void) {
  int is_subreaper = 0;
  return prctl(PR_GET_CHILD_SUBREAPER, &is_subreaper) == 0 && is_subreaper;
}

static bool process_would_adopt(void) {
  siginfo_t child;
  return getpid() == 1 || (process_is_subreaper() &&
                           waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0);
}

/* The command's own children are no secret from it. */
static bool process_is_command(void) {
  return strcmp(program_invocation_short_name, "pollyufc") == 0;
}

static bool start_check(const struct pollyufc_endpoint *endpoint, const char *program,
                        struct pollyufc_error *error) {
  enum { FEWEST_DESCRIPTORS = 48 };
  struct rlimit files;
  if (getauxval(AT_SECURE))
    return pollyufc_fail(error, "a set-uid program starts none");
  if (!*program)
    return pollyufc_fail(error,
                         "pollyufc is neither in ../bin from the runtime library nor on PATH");
  if (getrlimit(RLIMIT_NOFILE, &files) == 0 && files.rlim_max < FEWEST_DESCRIPTORS)
    return pollyufc_fail(error, "one needs a limit of %d open files or more (ulimit -n)",
                         FEWEST_DESCRIPTORS);
  if (endpoint->kind != POLLYUFC_BACKEND_SIMULATE &&
      !pollyufc_confinement_check_survival(endpoint, error))
    return false;
  return process_is_command() || !process_would_adopt() ||
         pollyufc_fail(error, "one would become a child of this process, which reaps orphans");
}

bool pollyufc_spawn_check(const struct pollyufc_endpoint *endpoint, const char *program,
                          struct pollyufc_error *error) {
  struct pollyufc_error cause;
  enum pollyufc_device_access access = pollyufc_endpoint_access(endpoint, &cause);
  if (access == POLLYUFC_ACCESS_ABSENT)
    return pollyufc_fail(error, "%s", cause.message);
  if (access == POLLYUFC_ACCESS_DENIED)
    return pollyufc_fail(error, "no governor is running, and this user %.400s", cause.message);
  return start_check(endpoint, program, &cause) ||
         pollyufc_fail(error, "no governor is running, and %.400s", cause.message);
}

/* All that the two children need, made beforehand: they may not allocate. */
struct launch {
  const char *program;
  char *arguments[8];
  char *environment[8];
  char range[32];
  char root[PATH_MAX + 32];
  char folder[PATH_MAX + 32];
  char config[PATH_MAX + 32];
  int fds[PASSED_FD_COUNT]; /* What the governor gets as 0, 1, 2 and so on. */
  long fd_limit;
  volatile int cause; /* The errno of a failed start. */
  alignas(16) char stacks[2][STACK_BYTES];
};

UNINSTRUMENTED static int governor_exec(void *argument) {
  struct launch *launch = argument;
  long copies[PASSED_FD_COUNT];
  for (int fd = 0; fd < PASSED_FD_COUNT; fd++) {
    copies[fd] = launch->fds[fd];
    if (copies[fd] < PASSED_FD_COUNT)
      copies[fd] = syscall(SYS_fcntl, copies[fd], F_DUPFD, PASSED_FD_COUNT);
    if (copies[fd] < 0) {
      launch->cause = errno;
      return 127;
    }
  }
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
  snprintf(launch->config, sizeof launch->config, "POLLYUFC_GOVERNOR_CONFIG=%s", endpoint->config);
  char *arguments[] = {
      (char *)launch->program, "serve",     "--on-demand",
      launch->range,           "--backend", (char *)pollyufc_backend_kind_name(endpoint->kind)};
  memcpy(launch->arguments, arguments, sizeof arguments);
  char **entry = launch->environment;
  *entry++ = launch->root;
  *entry++ = launch->folder;
  *entry++ = launch->config;
  *entry = environment_find("LD_LIBRARY_PATH=");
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
  bool stands_aside = process_is_subreaper() && !process_would_adopt();
  if (stands_aside)
    prctl(PR_SET_CHILD_SUBREAPER, 0);
  pid_t pid =
      plain_clone(go_between_run, launch->stacks[0] + STACK_BYTES, CLONE_VM | CLONE_VFORK, launch);
  if (pid < 0)
    launch->cause = errno;
  else
    waitpid(pid, NULL, __WCLONE);
  if (stands_aside)
    prctl(PR_SET_CHILD_SUBREAPER, 1);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  close(null_fd);
  return launch->cause;
}

bool pollyufc_governor_spawn(const char *program, const struct pollyufc_endpoint *endpoint,
                             const struct pollyufc_state_dir *dir, struct pollyufc_error *error) {
  struct launch *launch =
      mmap(NULL, sizeof *launch, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  int cause = ENOMEM;
  if (launch != MAP_FAILED) {
    launch->program = program;
    launch_describe(launch, endpoint, dir);
    cause = launch_run(launch);
    munmap(launch, sizeof *launch);
  }
  return cause == 0 || pollyufc_fail(error, "cannot start %s: %s", program, strerror(cause));
}
