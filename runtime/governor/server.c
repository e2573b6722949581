#include "governor/server.h"

#include "governor/governor.h"
#include "governor/log.h"
#include "governor/watchdog.h"
#include "protocol/control.h"
#include "protocol/spawn.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/inotify.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>

/* Long enough for the next step of a script to find the governor there. */
#define LINGER_NS POLLYUFC_SECOND
#define TAKEOVER_NS (3 * POLLYUFC_SECOND)
#define ACCEPT_REST_NS (100 * POLLYUFC_MS)

enum {
  EVENTS_PER_TURN = 64,
  CONNECTIONS_PER_TURN = 32,
  GOVERNOR_NICENESS = -10,
  INTERRUPTION_PERIOD_US = 2000,
};

/* The addresses of its descriptors stand for them in the epoll set. */
struct server {
  const struct pollyufc_endpoint *endpoint;
  const struct pollyufc_server_options *options;
  struct pollyufc_config config;
  struct pollyufc_state_dir dir;
  bool has_alias;
  int signal_fd;
  int folder_watch_fd;
  bool is_stopping;
  bool is_displaced; /* Its files were deleted. */
  int64_t accept_ns; /* When to accept again, after running out of descriptors. */
  int64_t leave_ns;
  struct pollyufc_watchdog watchdog;
  struct pollyufc_governor governor;
};

static bool config_read(const struct server *server, struct pollyufc_config *config,
                        struct pollyufc_error *error) {
  bool is_read = pollyufc_config_load(server->options->config_path, config, error);
  config->observe_only |= server->options->observe_only;
  return is_read;
}

/* Sheds what a governor inherits from a pinned rank, as far as it is allowed to. It must get a CPU
 * soon when all are busy, for until then a process runs under too low a cap. */
static void process_prepare(bool is_on_demand) {
  struct rlimit files;
  if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
  umask(022);
  if (!is_on_demand)
    return;
  struct pollyufc_cpus all;
  memset(&all, 0xff, sizeof all);
  sched_setaffinity(0, sizeof all, (cpu_set_t *)&all);
  setpriority(PRIO_PROCESS, 0, GOVERNOR_NICENESS);
  (void)!chdir("/");
  struct rlimit seconds; /* The soft limit sends SIGXCPU, and the hard one SIGKILL. */
  if (getrlimit(RLIMIT_CPU, &seconds) == 0 && seconds.rlim_max != RLIM_INFINITY &&
      seconds.rlim_max > 1)
    setrlimit(RLIMIT_CPU, &(struct rlimit){seconds.rlim_max - 1, seconds.rlim_max});
}

static void alarm_ignore(int signal) { (void)signal; }

/* Letting go of a descriptor that a client has sent can block, for as long as the client likes if
 * it is a socket that lingers. Any signal ends that wait, so one keeps coming while clients' events
 * are handled. Other system calls are restarted. */
static void interruptions_set(bool are_on) {
  struct timeval period = {.tv_usec = are_on ? INTERRUPTION_PERIOD_US : 0};
  setitimer(ITIMER_REAL, &(struct itimerval){period, period}, NULL);
}

/* A broken pipe on stderr, or a stop from the terminal, must not leave a cap in place. */
static int signals_open(void) {
  sigset_t signals;
  sigemptyset(&signals);
  static const int handled[] = {SIGTERM, SIGINT,  SIGQUIT, SIGHUP,
                                SIGUSR1, SIGUSR2, SIGXCPU, SIGCHLD};
  for (size_t i = 0; i < sizeof handled / sizeof *handled; i++)
    sigaddset(&signals, handled[i]);
  sigprocmask(SIG_SETMASK, &signals, NULL);
  static const int ignored[] = {SIGPIPE, SIGTSTP, SIGTTOU, SIGXFSZ};
  for (size_t i = 0; i < sizeof ignored / sizeof *ignored; i++)
    signal(ignored[i], SIG_IGN);
  sigaction(SIGALRM, &(struct sigaction){.sa_handler = alarm_ignore, .sa_flags = SA_RESTART}, NULL);
  return signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC);
}

static bool dir_inherit(struct server *server, struct pollyufc_error *error) {
  struct pollyufc_state_dir *dir = &server->dir;
  int is_listening = 0;
  socklen_t size = sizeof is_listening;
  getsockopt(POLLYUFC_SPAWN_LISTEN_FD, SOL_SOCKET, SO_ACCEPTCONN, &is_listening, &size);
  if (!is_listening)
    return pollyufc_fail(error, "--on-demand is for the runtime library's own use");
  *dir = (struct pollyufc_state_dir){.folder = server->endpoint->folders[0],
                                     .folder_fd = POLLYUFC_SPAWN_FOLDER_FD,
                                     .lock_fd = POLLYUFC_SPAWN_LOCK_FD,
                                     .listen_fd = POLLYUFC_SPAWN_LISTEN_FD};
  memcpy(dir->name, server->endpoint->name, sizeof dir->name);
  pollyufc_log_divert(dir);
  return true;
}

/* A governor that was started on demand gives way to one that is started by hand. */
static bool dir_lock_or_take_over(struct pollyufc_state_dir *dir, struct pollyufc_error *error) {
  int64_t deadline_ns = pollyufc_clock_now_ns() + TAKEOVER_NS;
  while (!pollyufc_state_dir_lock(dir, error)) {
    if (errno != EWOULDBLOCK || pollyufc_clock_now_ns() > deadline_ns)
      return false;
    struct pollyufc_control *control = pollyufc_control_open_dir(dir);
    bool is_refused = control && !pollyufc_control_dismiss(control, error) &&
                      pollyufc_control_is_connected(control);
    pollyufc_control_close(control);
    if (is_refused) {
      errno = EWOULDBLOCK;
      return false;
    }
    pollyufc_clock_sleep(2 * POLLYUFC_MS);
  }
  return true;
}

/* The first service in a folder keeps the alias for as long as it answers. */
static void alias_make(struct server *server) {
  struct pollyufc_state_dir *dir = &server->dir;
  if (!server->endpoint->has_named_folder)
    return;
  struct pollyufc_file_name alias = pollyufc_file_name(POLLYUFC_SERVICE_ALIAS, "sock");
  int fd = pollyufc_state_dir_connect(dir, POLLYUFC_SERVICE_ALIAS);
  if (fd >= 0)
    close(fd);
  else
    unlinkat(dir->folder_fd, alias.text, 0);
  server->has_alias =
      symlinkat(pollyufc_file_name(dir->name, "sock").text, dir->folder_fd, alias.text) == 0;
}

/* Tries the endpoint's folders in turn, but does not go round a governor that is in the way. */
static bool dir_take(struct server *server, struct pollyufc_error *error) {
  const struct pollyufc_endpoint *endpoint = server->endpoint;
  struct pollyufc_state_dir *dir = &server->dir;
  for (unsigned i = 0; i < endpoint->folder_count; i++) {
    if (!pollyufc_state_dir_open(dir, endpoint, i, true, error))
      continue;
    if (endpoint->kind == POLLYUFC_BACKEND_SIMULATE)
      snprintf(dir->name, sizeof dir->name, POLLYUFC_SHARED_SIMULATOR_NAME);
    if (dir_lock_or_take_over(dir, error))
      return true;
    pollyufc_state_dir_close(dir);
    if (errno == EWOULDBLOCK)
      break;
  }
  return false;
}

static void dir_leave(struct server *server) {
  if (server->has_alias && pollyufc_state_dir_is_held(&server->dir))
    unlinkat(server->dir.folder_fd, pollyufc_file_name(POLLYUFC_SERVICE_ALIAS, "sock").text, 0);
  server->has_alias = false;
  pollyufc_state_dir_vacate(&server->dir);
}

static bool descriptor_watch(struct server *server, int *fd) {
  struct epoll_event event = {.events = EPOLLIN, .data.ptr = fd};
  return epoll_ctl(server->governor.epoll_fd, EPOLL_CTL_ADD, *fd, &event) == 0;
}

static void listener_unwatch(struct server *server) {
  epoll_ctl(server->governor.epoll_fd, EPOLL_CTL_DEL, server->dir.listen_fd, NULL);
}

/* Returns how many connections there were. */
static unsigned connections_accept(struct server *server, unsigned most, int64_t now_ns) {
  for (unsigned count = 0; count < most; count++) {
    int fd = accept4(server->dir.listen_fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (fd < 0 && (errno == EMFILE || errno == ENFILE || errno == ENOMEM)) {
      listener_unwatch(server);
      server->accept_ns = now_ns + ACCEPT_REST_NS;
    }
    if (fd < 0)
      return count;
    pollyufc_governor_admit(&server->governor, fd, now_ns);
  }
  return most;
}

/* A mistyped name would leave its domain capped. It is no error, as nodes may share the file. */
static void skipped_names_check(const struct server *server) {
  for (unsigned i = 0; i < server->config.skipped_count; i++)
    if (!pollyufc_backend_has_domain(&server->governor.actuator.backend, server->config.skipped[i]))
      pollyufc_log(
          "skip_domains has '%s', which is none of the domains that `pollyufc status` shows",
          server->config.skipped[i]);
}

/* The simulated device ends with its governor. */
static bool watchdog_keep(struct server *server, struct pollyufc_error *error) {
  return !server->options->is_on_demand || server->endpoint->kind == POLLYUFC_BACKEND_SIMULATE ||
         pollyufc_watchdog_keep(&server->watchdog, error);
}

/* A hang-up asks for the settings to be read again. Broken ones change nothing. */
static void signal_handle(struct server *server, int64_t now_ns) {
  struct signalfd_siginfo signal;
  if (read(server->signal_fd, &signal, sizeof signal) != sizeof signal)
    return;
  struct pollyufc_config config;
  struct pollyufc_error error;
  if (signal.ssi_signo == SIGCHLD) {
    if (watchdog_keep(server, &error))
      return;
    pollyufc_log("%s", error.message);
    server->is_stopping = true;
  } else if (signal.ssi_signo != SIGHUP) {
    server->is_stopping = true;
  } else if (config_read(server, &config, &error)) {
    server->config = config;
    pollyufc_governor_configure(&server->governor, &config, now_ns);
    skipped_names_check(server);
  } else {
    pollyufc_log("%s; keeping the earlier settings", error.message);
  }
}

/* Without its lock a governor may get a rival, and without its socket nobody can reach it. */
static void folder_check(struct server *server) {
  alignas(struct inotify_event) char events[4096];
  (void)!read(server->folder_watch_fd, events, sizeof events);
  struct pollyufc_file_name socket = pollyufc_file_name(server->dir.name, "sock");
  server->is_displaced = !pollyufc_state_dir_is_held(&server->dir) ||
                         faccessat(server->dir.folder_fd, socket.text, F_OK, 0) != 0;
}

static void event_handle(struct server *server, void *source, int64_t now_ns) {
  if (source == &server->dir.listen_fd)
    connections_accept(server, CONNECTIONS_PER_TURN, now_ns);
  else if (source == &server->signal_fd)
    signal_handle(server, now_ns);
  else if (source == &server->folder_watch_fd)
    folder_check(server);
  else
    pollyufc_governor_serve(&server->governor, source, now_ns);
}

/* Shuts the door first, and stays if anyone came in just before, so that no join is lost. */
static void idle_leave(struct server *server, int64_t now_ns) {
  struct pollyufc_error error;
  listener_unwatch(server);
  shutdown(server->dir.listen_fd, SHUT_RD);
  server->is_stopping = connections_accept(server, POLLYUFC_MAX_SESSIONS, now_ns) == 0 ||
                        !pollyufc_state_dir_listen(&server->dir, &error) ||
                        !descriptor_watch(server, &server->dir.listen_fd);
  server->leave_ns = POLLYUFC_NEVER;
}

/* Returns when the server's own timers are due next. */
static int64_t timers_run(struct server *server, int64_t now_ns) {
  if (now_ns >= server->accept_ns) {
    descriptor_watch(server, &server->dir.listen_fd);
    server->accept_ns = POLLYUFC_NEVER;
  }
  if (!server->options->is_on_demand || server->governor.session_count > 0) {
    server->leave_ns = POLLYUFC_NEVER;
  } else if (server->leave_ns == POLLYUFC_NEVER) {
    server->leave_ns = now_ns + LINGER_NS;
  } else if (now_ns >= server->leave_ns) {
    idle_leave(server, now_ns);
    return now_ns;
  }
  return pollyufc_clock_earlier(server->accept_ns, server->leave_ns);
}

/* Returns when the next turn is due if nothing arrives. */
static int64_t turn_take(struct server *server, const struct epoll_event *events, int count) {
  int64_t now_ns = pollyufc_clock_now_ns();
  if (count > 0)
    interruptions_set(true);
  for (int i = 0; i < count; i++)
    event_handle(server, events[i].data.ptr, now_ns);
  int64_t next_ns = pollyufc_governor_step(&server->governor, now_ns);
  if (count > 0)
    interruptions_set(false);
  return pollyufc_clock_earlier(next_ns, timers_run(server, now_ns));
}

static void events_run(struct server *server) {
  int64_t next_ns = 0;
  while (!server->is_stopping && !server->is_displaced && !server->governor.is_dismissed) {
    struct epoll_event events[EVENTS_PER_TURN];
    int count = epoll_wait(server->governor.epoll_fd, events, EVENTS_PER_TURN,
                           pollyufc_clock_timeout_ms(next_ns));
    next_ns = turn_take(server, events, count);
  }
}

/* It can do without the watch on its folder, of which a user may have too many. */
static bool events_open(struct server *server, struct pollyufc_error *error) {
  server->governor.epoll_fd = epoll_create1(EPOLL_CLOEXEC);
  if (!descriptor_watch(server, &server->signal_fd) ||
      !descriptor_watch(server, &server->dir.listen_fd))
    return pollyufc_fail(error, "cannot wait for events: %s", strerror(errno));
  server->folder_watch_fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
  inotify_add_watch(server->folder_watch_fd, server->dir.folder, IN_DELETE);
  descriptor_watch(server, &server->folder_watch_fd);
  folder_check(server);
  return true;
}

static bool socket_open(struct server *server, struct pollyufc_error *error) {
  if (server->options->is_on_demand)
    return true;
  const struct pollyufc_backend *backend = &server->governor.actuator.backend;
  if (!server->config.observe_only &&
      pollyufc_endpoint_access(server->endpoint, error) != POLLYUFC_ACCESS_WRITABLE)
    return false;
  alias_make(server);
  if (!pollyufc_state_dir_listen(&server->dir, error))
    return false;
  pollyufc_log("%s %u %s domain%s at %s/%s", server->config.observe_only ? "observing" : "serving",
               backend->domain_count, pollyufc_backend_kind_name(backend->kind),
               backend->domain_count == 1 ? "" : "s", server->dir.folder,
               pollyufc_file_name(server->dir.name, "sock").text);
  return true;
}

/* One stay in a state directory that is locked. The repair comes before the settings are read, so
 * that broken ones cannot keep a dead governor's cap in force. */
static bool server_serve(struct server *server) {
  struct pollyufc_governor *governor = &server->governor;
  memset(governor, 0, sizeof *governor);
  governor->endpoint = server->endpoint;
  governor->dir = &server->dir;
  governor->config = server->config;
  governor->is_on_demand = server->options->is_on_demand;
  governor->epoll_fd = server->folder_watch_fd = -1;
  server->accept_ns = server->leave_ns = POLLYUFC_NEVER;
  server->is_displaced = false;
  struct pollyufc_error error;
  bool is_up = pollyufc_governor_start(governor, &error) &&
               config_read(server, &server->config, &error) && socket_open(server, &error) &&
               events_open(server, &error) && watchdog_keep(server, &error);
  if (is_up) {
    governor->config = server->config;
    skipped_names_check(server);
    events_run(server);
  } else if (*error.message) {
    pollyufc_log("%s", error.message);
  }
  bool is_restored = is_up && pollyufc_governor_stop(governor);
  pollyufc_watchdog_dismiss(&server->watchdog);
  dir_leave(server);
  if (governor->epoll_fd >= 0)
    close(governor->epoll_fd);
  if (server->folder_watch_fd >= 0)
    close(server->folder_watch_fd);
  return is_restored;
}

/* A service whose folder is deleted starts over, once whoever deletes it has had time to finish. */
bool pollyufc_server_run(const struct pollyufc_endpoint *endpoint,
                         const struct pollyufc_server_options *options) {
  static struct server server;
  server.endpoint = endpoint;
  server.options = options;
  server.config = pollyufc_config_default();
  process_prepare(options->is_on_demand);
  server.signal_fd = signals_open();
  for (;;) {
    struct pollyufc_error error;
    if (!(options->is_on_demand ? dir_inherit : dir_take)(&server, &error)) {
      pollyufc_log("%s", error.message);
      return false;
    }
    bool is_restored = server_serve(&server);
    if (options->is_on_demand || server.is_stopping || !server.is_displaced)
      return is_restored;
    pollyufc_log("its files in %s were deleted; starting over", server.dir.folder);
    pollyufc_clock_sleep(ACCEPT_REST_NS);
  }
}
