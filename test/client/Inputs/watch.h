/* Lets a test program see the limit of its mock sysfs, and its own trace. */
#ifndef POLLYUFC_TEST_CLIENT_WATCH_H
#define POLLYUFC_TEST_CLIENT_WATCH_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* The machine may be heavily loaded. A test that passes does not wait this long. */
enum { PATIENCE_SECONDS = 60 };

static inline double seconds_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec + now.tv_nsec * 1e-9;
}

static inline void seconds_spin(double seconds) {
  for (double end = seconds_now() + seconds; seconds_now() < end;)
    continue;
}

/* 0 while the file is being rewritten. */
static inline long limit_read(void) {
  char line[32] = "";
  FILE *file = fopen(getenv("LIMIT_FILE"), "r");
  if (!file)
    abort();
  long khz = fgets(line, sizeof line, file) ? strtol(line, NULL, 10) : 0;
  fclose(file);
  return khz;
}

static inline void limit_await(long khz) {
  for (double end = seconds_now() + PATIENCE_SECONDS; limit_read() != khz; seconds_spin(1e-3))
    if (seconds_now() > end) {
      printf("the limit is %ld, not %ld\n", limit_read(), khz);
      exit(1);
    }
  printf("limit %ld\n", khz);
  fflush(stdout);
}

static inline int trace_has_raise(void) {
  FILE *trace = fopen(getenv("POLLYUFC_TRACE"), "r");
  char line[1024];
  int found = 0;
  while (!found && fgets(line, sizeof line, trace))
    found = strstr(line, "\"name\":\"guard\"") != NULL;
  fclose(trace);
  return found;
}

#endif
