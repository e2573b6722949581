/* Times are nanoseconds on the monotonic clock. */
#ifndef POLLYUFC_SUPPORT_CLOCK_H
#define POLLYUFC_SUPPORT_CLOCK_H

#include <stdint.h>
#include <time.h>

#define POLLYUFC_MS INT64_C(1000000)
#define POLLYUFC_SECOND (1000 * POLLYUFC_MS)
#define POLLYUFC_NEVER INT64_MAX

/* Returns -1 if the clock cannot be read. */
static inline int64_t pollyufc_clock_read_ns(clockid_t clock) {
  struct timespec time;
  return clock_gettime(clock, &time) == 0 ? time.tv_sec * POLLYUFC_SECOND + time.tv_nsec : -1;
}

static inline int64_t pollyufc_clock_now_ns(void) {
  return pollyufc_clock_read_ns(CLOCK_MONOTONIC);
}

static inline double pollyufc_clock_read_seconds(clockid_t clock) {
  return (double)pollyufc_clock_read_ns(clock) * 1e-9;
}

static inline int64_t pollyufc_clock_earlier(int64_t a_ns, int64_t b_ns) {
  return a_ns < b_ns ? a_ns : b_ns;
}

/* The timeout with which poll returns at `deadline_ns` or just after. */
static inline int pollyufc_clock_timeout_ms(int64_t deadline_ns) {
  if (deadline_ns == POLLYUFC_NEVER)
    return -1;
  int64_t left_ns = deadline_ns - pollyufc_clock_now_ns();
  return left_ns <= 0 ? 0 : (int)((left_ns + POLLYUFC_MS - 1) / POLLYUFC_MS);
}

/* A signal may cut it short. */
static inline void pollyufc_clock_sleep(int64_t duration_ns) {
  struct timespec time = {duration_ns / POLLYUFC_SECOND, duration_ns % POLLYUFC_SECOND};
  nanosleep(&time, NULL);
}

#endif
