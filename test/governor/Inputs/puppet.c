/* A client of the governor that does what its standard input says, one command a line, and answers
 * each with a line when it is done. It exits normally at the end of its input. */
#include "client/link.h"
#include "protocol/connect.h"
#include "protocol/control.h"
#include "support/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MIN_KHZ = 1200000, MAX_KHZ = 2400000 };

static enum pollyufc_backend_kind kind;
static struct pollyufc_control *control;
static struct pollyufc_error error;
static volatile sig_atomic_t child_signal_count;
static pthread_barrier_t barrier;

static void child_signal_count_up(int signal) {
  (void)signal;
  child_signal_count++;
}

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void tend_if(bool is_due) {
  if (!is_due)
    return;
  pthread_mutex_lock(&lock);
  pollyufc_link_tend(&error);
  pthread_mutex_unlock(&lock);
}

static void request(uint32_t khz, int64_t until_ns) {
  tend_if(pollyufc_link_request(khz, until_ns));
}

static void release(void) { tend_if(pollyufc_link_release()); }

static void spin(int64_t duration_ns) {
  for (int64_t end_ns = pollyufc_clock_now_ns() + duration_ns; pollyufc_clock_now_ns() < end_ns;)
    ;
}

static void pin(long cpu) {
  cpu_set_t cpus;
  CPU_ZERO(&cpus);
  CPU_SET(cpu, &cpus);
  sched_setaffinity(0, sizeof cpus, &cpus);
}

static void do_open(const long *argument) {
  (void)argument;
  struct sigaction action = {.sa_handler = child_signal_count_up, .sa_flags = SA_RESTART};
  sigaction(SIGCHLD, &action, NULL);
  puts(pollyufc_link_open(kind, MIN_KHZ, MAX_KHZ, &error) ? "ok" : error.message);
}

/* KHZ MS, where 0 ms is for good. */
static void do_request(const long *argument) {
  errno = EDOM;
  bool is_due = pollyufc_link_request(
      argument[0], argument[1] ? pollyufc_clock_now_ns() + argument[1] * POLLYUFC_MS : 0);
  bool keeps_errno = errno == EDOM;
  tend_if(is_due);
  puts(keeps_errno ? "ok" : "errno changed");
}

static void do_release(const long *argument) {
  (void)argument;
  release();
  puts("ok");
}

static void do_tend(const long *argument) {
  (void)argument;
  puts(pollyufc_link_tend(&error) ? "ok" : error.message);
}

static void do_verdict(const long *argument) {
  (void)argument;
  puts(pollyufc_verdict_name(pollyufc_link_verdict()));
}

/* Becomes a subreaper, and answers whether it was one. */
static void do_reap(const long *argument) {
  (void)argument;
  int was_one = 0;
  prctl(PR_GET_CHILD_SUBREAPER, &was_one);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  printf("%d\n", was_one);
}

static void do_applied(const long *argument) {
  (void)argument;
  printf("%u\n", pollyufc_link_applied_khz());
}

/* Runs outside any region until the next command. */
static void do_run(const long *argument) {
  (void)argument;
  puts("ok");
  while (!pollyufc_socket_await(STDIN_FILENO, 0))
    spin(POLLYUFC_MS / 10);
}

static void do_rank(const long *argument) {
  (void)argument;
  pollyufc_link_describe(0, true);
  puts("ok");
}

/* Spins in a wait until the next command. */
static void do_wait(const long *argument) {
  tend_if(pollyufc_link_wait(getpid(), pollyufc_clock_now_ns()));
  do_run(argument);
  tend_if(pollyufc_link_end_wait(0));
}

static void do_neighbours(const long *argument) {
  (void)argument;
  printf("%u\n", pollyufc_link_neighbour_threads());
}

/* KHZ INSIDE_US OUTSIDE_US: repeats a region until the next command. It sleeps between regions that
 * are a millisecond or more apart. */
static void do_repeat(const long *argument) {
  puts("ok");
  while (!pollyufc_socket_await(STDIN_FILENO, 0)) {
    request(argument[0], 0);
    spin(argument[1] * 1000);
    release();
    (argument[2] >= 1000 ? pollyufc_clock_sleep : spin)(argument[2] * 1000);
  }
}

/* Stays in its region until it is joined, and ends without leaving it. */
static void *thread_run(void *argument) {
  const long *words = argument;
  if (words[1] >= 0)
    pin(words[1]);
  if (words[0])
    request(words[0], 0);
  pthread_barrier_wait(&barrier);
  pthread_barrier_wait(&barrier);
  tend_if(pollyufc_link_end_thread());
  return NULL;
}

static pthread_t threads[2048];
static long thread_count;

/* KHZ CPU COUNT, where a CPU of -1 is any. */
static void do_threads(const long *argument) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 1 << 20);
  pthread_barrier_init(&barrier, NULL, argument[2] + 1);
  for (thread_count = 0; thread_count < argument[2]; thread_count++)
    if (pthread_create(&threads[thread_count], &attributes, thread_run, (void *)argument) != 0)
      abort();
  pthread_barrier_wait(&barrier);
  puts("ok");
}

static void do_join(const long *argument) {
  (void)argument;
  pthread_barrier_wait(&barrier);
  while (thread_count > 0)
    pthread_join(threads[--thread_count], NULL);
  puts("ok");
}

static void do_pin(const long *argument) {
  pin(argument[0]);
  puts("ok");
}

/* KHZ IS_RAW: answers with the process id of a child that asks for KHZ, unless that is 0, and then
 * waits to be killed. A raw fork runs no handlers. */
static void do_fork(const long *argument) {
  long pid = argument[1] ? syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) : fork();
  if (pid != 0) {
    printf("%ld\n", pid);
    return;
  }
  if (argument[0])
    request(argument[0], 0);
  sleep(60);
  _exit(0);
}

/* Has a child exit normally. */
static void do_fork_exit(const long *argument) {
  (void)argument;
  if (fork() == 0)
    exit(0);
  wait(NULL);
  puts("ok");
}

static void do_exec(const long *argument) {
  (void)argument;
  puts("ok");
  execlp("cat", "cat", NULL);
}

/* Closes all descriptors but the standard ones, and reuses their numbers for one file. */
static void do_close_all(const long *argument) {
  (void)argument;
  closefrom(STDERR_FILENO + 1);
  int fd = open("/dev/zero", O_RDWR);
  while (fd < 15)
    fd = dup(fd);
  puts("ok");
}

/* Answers with how many of those descriptors are still that file. */
static void do_count_own(const long *argument) {
  (void)argument;
  int count = 0;
  char byte;
  for (int fd = STDERR_FILENO + 1; fd <= 15; fd++)
    count += pread(fd, &byte, 1, 1 << 20) == 1;
  printf("%d\n", count);
}

static void do_children(const long *argument) {
  (void)argument;
  bool has_none = waitpid(-1, NULL, WNOHANG | __WALL) < 0 && errno == ECHILD;
  printf("%s, %d signals\n", has_none ? "none" : "some", child_signal_count);
}

/* KHZ IS_PINNED */
static void do_hold(const long *argument) {
  if (!control)
    control = pollyufc_control_start(kind, MIN_KHZ, MAX_KHZ, &error);
  uint32_t applied_khz;
  if (control && pollyufc_control_hold(control, argument[0], argument[1], &applied_khz, &error))
    printf("%u\n", applied_khz);
  else
    puts(error.message);
}

static void do_energy(const long *argument) {
  (void)argument;
  if (!control)
    control = pollyufc_control_open(kind, &error);
  struct pollyufc_coarse_energy energy;
  if (control && pollyufc_control_energy(control, &energy, &error))
    printf("%g %g\n", energy.package_joules, energy.dram_joules);
  else
    puts(error.message);
}

/* SEED DURATION_MS: goes through phases of random lengths and requests. Answers with the start and
 * end of each in nanoseconds, and its request. Between phases it is blocked. */
static void do_phases(const long *argument) {
  static const uint32_t requests_khz[] = {1200000, 1200000, 1300000, 1400000, 1500000, 1600000};
  unsigned seed = argument[0];
  int64_t end_ns = pollyufc_clock_now_ns() + argument[1] * POLLYUFC_MS;
  while (pollyufc_clock_now_ns() < end_ns) {
    int draw = rand_r(&seed) % 200;
    uint32_t khz = draw == 0  ? POLLYUFC_NO_CAP
                   : draw < 4 ? 1700000U + 100000 * draw
                              : requests_khz[draw % 6];
    int64_t start_ns = pollyufc_clock_now_ns();
    request(khz, 0);
    pollyufc_clock_sleep((1 + rand_r(&seed) % 120) * POLLYUFC_MS);
    printf("%lld:%lld:%u ", (long long)start_ns, (long long)pollyufc_clock_now_ns(), khz);
    release();
    pollyufc_clock_sleep(rand_r(&seed) % 40 * POLLYUFC_MS);
  }
  puts("");
}

/* Answers with the time and the limit of each change since the last such command. */
static void do_history(const long *argument) {
  (void)argument;
  static uint32_t cursor;
  for (struct pollyufc_link_change change; pollyufc_link_next_change(&cursor, &change);)
    printf("%lld:%u ", (long long)change.time_ns, change.applied_khz);
  puts("");
}

static const struct {
  const char *name;
  void (*run)(const long *argument);
} commands[] = {
    {"open", do_open},
    {"request", do_request},
    {"release", do_release},
    {"applied", do_applied},
    {"history", do_history},
    {"run", do_run},
    {"repeat", do_repeat},
    {"threads", do_threads},
    {"join", do_join},
    {"pin", do_pin},
    {"fork", do_fork},
    {"fork-exit", do_fork_exit},
    {"exec", do_exec},
    {"close-all", do_close_all},
    {"count-own", do_count_own},
    {"children", do_children},
    {"hold", do_hold},
    {"energy", do_energy},
    {"phases", do_phases},
    {"tend", do_tend},
    {"verdict", do_verdict},
    {"reap", do_reap},
    {"rank", do_rank},
    {"wait", do_wait},
    {"neighbours", do_neighbours},
};

static void line_run(char *line) {
  const char *name = strsep(&line, " \n");
  long arguments[3] = {0};
  for (unsigned i = 0; line && i < 3; i++)
    arguments[i] = strtol(line, &line, 10);
  for (size_t i = 0; i < sizeof commands / sizeof *commands; i++)
    if (strcmp(name, commands[i].name) == 0) {
      commands[i].run(arguments);
      return;
    }
  abort();
}

int main(void) {
  setvbuf(stdout, NULL, _IOLBF, 1 << 16);
  if (!pollyufc_backend_kind_parse(getenv("POLLYUFC_BACKEND"), &kind, &error))
    return 1;
  pthread_atfork(NULL, NULL, pollyufc_link_after_fork);
  atexit(pollyufc_link_close);
  for (char line[128]; fgets(line, sizeof line, stdin);)
    line_run(line);
  pollyufc_control_close(control);
  return 0;
}
