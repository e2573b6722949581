/* Preloaded, this stands in for the kernel's counters: each generic hardware event is a file in the
 * folder $EVENTS. Run as `events SECONDS CYCLES INSTRUCTIONS`, it is a program that used those. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static int event_open(unsigned long long event) {
  char path[4096];
  snprintf(path, sizeof path, "%s/%llu", getenv("EVENTS"), event);
  return open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
}

long syscall(long number, ...) { /* NOLINT(readability-inconsistent-declaration-parameter-name) */
  va_list list;
  va_start(list, number);
  long words[6];
  for (int i = 0; i < 6; i++)
    words[i] = va_arg(list, long);
  va_end(list);
  if (number != SYS_perf_event_open) {
    long (*real)(long, ...) = (long (*)(long, ...))dlsym(RTLD_NEXT, "syscall");
    return real(number, words[0], words[1], words[2], words[3], words[4], words[5]);
  }
  const struct perf_event_attr *attributes = (const void *)words[0];
  errno = ENOENT;
  return attributes->type == PERF_TYPE_HARDWARE ? event_open(attributes->config) : -1;
}

/* The event was enabled and running for the same time. */
static int event_set(unsigned event, const char *count) {
  uint64_t sample[] = {strtoull(count, NULL, 10), 1, 1};
  return write(event_open(event), sample, sizeof sample) == sizeof sample;
}

int main(int argc, char **argv) {
  if (argc != 4)
    return 1;
  fprintf(stderr, "seconds=%s\n", argv[1]);
  return !(event_set(PERF_COUNT_HW_CPU_CYCLES, argv[2]) &&
           event_set(PERF_COUNT_HW_INSTRUCTIONS, argv[3]));
}
