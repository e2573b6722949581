/* Whether a thread's short regions repeat back to back, and the cap that they then share. */
#ifndef POLLYUFC_CLIENT_PACE_H
#define POLLYUFC_CLIENT_PACE_H

#include <stdbool.h>
#include <stdint.h>

struct pollyufc_pace {
  int64_t start_ns; /* Of the current window. */
  int64_t busy_ns;  /* Spent in short regions since then. */
  int64_t start_cpu_ns;
  long start_sleeps;
  bool is_dense;
  uint32_t cap_khz;
  uint32_t previous_cap_khz;
};

/* Whether short regions filled the last window of time. */
bool pollyufc_pace_is_dense(struct pollyufc_pace *pace, int64_t now_ns);

/* Counts a timed execution that stands for `weight` of them. */
void pollyufc_pace_add(struct pollyufc_pace *pace, double seconds, uint32_t weight);

/* The highest cap that short regions have lately wanted, this one included. */
uint32_t pollyufc_pace_share_cap(struct pollyufc_pace *pace, uint32_t cap_khz);

#endif
