/* Whether a thread's short regions repeat back to back, and the cap that they then share. */
#ifndef POLLYUFC_CLIENT_DUTY_CYCLE_H
#define POLLYUFC_CLIENT_DUTY_CYCLE_H

#include <stdbool.h>
#include <stdint.h>

struct pollyufc_duty_cycle {
  int64_t start_ns; /* Of the current window. */
  int64_t busy_ns;  /* Spent in short regions since then. */
  int64_t start_cpu_ns;
  long start_sleeps;
  bool is_dense;
  uint32_t cap_khz;
  uint32_t previous_cap_khz;
};

/* Whether short regions filled the last window of time. */
bool pollyufc_duty_cycle_is_dense(struct pollyufc_duty_cycle *duty, int64_t now_ns);

/* Counts a timed execution that stands for `weight` of them. */
void pollyufc_duty_cycle_add(struct pollyufc_duty_cycle *duty, double seconds, uint32_t weight);

/* The highest cap that short regions have lately wanted, this one included. */
uint32_t pollyufc_duty_cycle_share_cap(struct pollyufc_duty_cycle *duty, uint32_t cap_khz);

#endif
