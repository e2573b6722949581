/* The guard compares a repeating region's times with and without its cap, and raises a cap that
 * costs more than the slowdown limit. It never lowers one, so it cannot swing. Pure functions. */
#ifndef POLLYUFC_CLIENT_GUARD_H
#define POLLYUFC_CLIENT_GUARD_H

#include <stdbool.h>
#include <stdint.h>

enum { POLLYUFC_GUARD_TIMES = 7, POLLYUFC_GUARD_ROUNDS = 64 };

/* All zero at the start. A round is a run of capped times and the uncapped ones after it. Each
 * array keeps the latest of its logarithms, and its count says how many there have been. */
struct pollyufc_guard {
  uint32_t cap_khz;     /* The cap that the rounds are about. */
  unsigned window_bits; /* A probe lasts 2 to this power nanoseconds. */
  bool is_settled;      /* The cap seems to keep the limit, so probes are rare. */
  bool is_suspect;      /* Every round has put it over the limit, so they are frequent. */
  uint64_t capped_count;
  uint64_t uncapped_count;
  uint64_t round_count;
  float capped[POLLYUFC_GUARD_TIMES];
  float uncapped[POLLYUFC_GUARD_TIMES];
  float ratios[POLLYUFC_GUARD_ROUNDS];
  float spreads[POLLYUFC_GUARD_ROUNDS]; /* Half the distance between the capped quartiles. */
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

/* Whether an execution that starts now should run uncapped. Until the guard has settled, one window
 * in `learning_period` is a probe, or four times as many while the cap is suspect. */
bool pollyufc_guard_wants_probe(const struct pollyufc_guard *guard, int learning_period,
                                int64_t now_ns);

/* Takes the time of an execution under `cap_khz`, which is 0 for an uncapped one. */
struct pollyufc_guard_verdict pollyufc_guard_record(struct pollyufc_guard *guard,
                                                    struct pollyufc_guard_limits limits,
                                                    uint32_t cap_khz, double seconds);

#endif
