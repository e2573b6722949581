/* Gives the runtime exact times for a test's regions, however late a loaded machine ends them. Its
 * clock never runs ahead of the governor's. */
#ifndef POLLYUFC_TEST_CLIENT_STEADY_H
#define POLLYUFC_TEST_CLIENT_STEADY_H

#include <dlfcn.h>
#include <pollyufc.h>
#include <time.h>

static struct timespec last_reading, next_reading;

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved. */
int clock_gettime(clockid_t clock, struct timespec *time) {
  static int (*real)(clockid_t, struct timespec *);
  if (!real)
    real = (int (*)(clockid_t, struct timespec *))dlsym(RTLD_NEXT, "clock_gettime");
  int result = real(clock, time);
  if (clock != CLOCK_MONOTONIC)
    return result;
  last_reading = *time = next_reading.tv_sec ? next_reading : *time;
  next_reading.tv_sec = 0;
  return result;
}

/* Ends the region that has just begun, after `ns` that are less than a second. */
static inline void region_end_after(pollyufc_region region, long ns) {
  ns += last_reading.tv_nsec;
  struct timespec now, end = {last_reading.tv_sec + ns / 1000000000, ns % 1000000000};
  do
    clock_gettime(CLOCK_MONOTONIC, &now);
  while (now.tv_sec < end.tv_sec || (now.tv_sec == end.tv_sec && now.tv_nsec < end.tv_nsec));
  next_reading = end;
  pollyufc_region_end(region);
  next_reading.tv_sec = 0;
}

#endif
