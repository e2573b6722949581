/* The guard compares a repeating region's times with and without its cap, and raises a cap that
 * costs more than the slowdown limit. It never lowers one, so it cannot swing. Pure functions. */
#ifndef POLLYUFC_CLIENT_GUARD_H
#define POLLYUFC_CLIENT_GUARD_H

#include <stdbool.h>
#include <stdint.h>

enum { POLLYUFC_GUARD_SAMPLES = 7 };

/* The latest times of one kind. */
struct pollyufc_guard_times {
  unsigned count;
  float seconds[POLLYUFC_GUARD_SAMPLES];
};

/* All zero at the start. A round is a run of capped times and the uncapped ones after it. */
struct pollyufc_guard {
  uint32_t cap_khz;     /* The cap that the rounds are about. */
  unsigned window_bits; /* A probe lasts 2 to this power nanoseconds. */
  struct pollyufc_guard_times capped;
  struct pollyufc_guard_times uncapped;
  double rounds;
  double sum; /* Of the logarithm of each round's ratio, and of its square. */
  double squares;
  double spreads; /* Of half the distance between the quartiles of its capped times. */
};

struct pollyufc_guard_limits {
  double max_slowdown_percent;
  uint32_t max_khz;
  uint32_t step_khz;
};

struct pollyufc_guard_verdict {
  uint32_t raised_khz; /* 0 if the cap stands. */
  double slowdown_percent;
};

/* Whether an execution that starts now should run uncapped. */
bool pollyufc_guard_wants_probe(const struct pollyufc_guard *guard, int64_t now_ns);

/* Takes the time of an execution under `cap_khz`, which is 0 for an uncapped one. */
struct pollyufc_guard_verdict pollyufc_guard_record(struct pollyufc_guard *guard,
                                                    struct pollyufc_guard_limits limits,
                                                    uint32_t cap_khz, double seconds);

#endif
