#include "client/guard.h"

#include <math.h>

enum {
  SHORTEST_WINDOW_BITS = 25, /* 34 ms, well above the time that a change takes. */
  LONGEST_WINDOW_BITS = 48,
  FEWEST_ROUNDS = 3,
  LEARNING_ROUNDS = 8,
  REMEMBERED_ROUNDS = 64,
  LEARNING_PERIOD = 4, /* In windows. */
  STEADY_PERIOD = 32,
};

static const double LEAST_DEVIATION = 0.002;
static const double LARGEST_RATIO = 3;
static const double AIM = 0.9; /* A raise aims at this share of the limit. */

/* Probes are tied to the clock, which all threads and ranks of a node share. They then go uncapped
 * together, instead of lifting each other's cap in turn. */
bool pollyufc_guard_wants_probe(const struct pollyufc_guard *guard, int64_t now_ns) {
  int period = guard->rounds < LEARNING_ROUNDS ? LEARNING_PERIOD : STEADY_PERIOD;
  return guard->capped.count >= 2 && (now_ns >> guard->window_bits) % period == 0;
}

static void times_add(struct pollyufc_guard_times *times, double seconds) {
  times->seconds[times->count++ % POLLYUFC_GUARD_SAMPLES] = (float)seconds;
  if (times->count == 2 * POLLYUFC_GUARD_SAMPLES)
    times->count = POLLYUFC_GUARD_SAMPLES;
}

static void times_sort(struct pollyufc_guard_times *times) {
  if (times->count > POLLYUFC_GUARD_SAMPLES)
    times->count = POLLYUFC_GUARD_SAMPLES;
  for (unsigned i = 1; i < times->count; i++)
    for (unsigned j = i; j > 0 && times->seconds[j] < times->seconds[j - 1]; j--) {
      float earlier = times->seconds[j - 1];
      times->seconds[j - 1] = times->seconds[j];
      times->seconds[j] = earlier;
    }
}

/* The two below take sorted times. */
static double times_median(const struct pollyufc_guard_times *times) {
  return sqrt((double)times->seconds[(times->count - 1) / 2] * times->seconds[times->count / 2]);
}

static double times_quartile_ratio(const struct pollyufc_guard_times *times) {
  return times->seconds[times->count - 1 - times->count / 4] / times->seconds[times->count / 4];
}

static double ratio_logarithm(double ratio) {
  return log(fmin(LARGEST_RATIO, fmax(1 / LARGEST_RATIO, ratio)));
}

static void round_close(struct pollyufc_guard *guard) {
  times_sort(&guard->capped);
  times_sort(&guard->uncapped);
  double logarithm = ratio_logarithm(times_median(&guard->capped) / times_median(&guard->uncapped));
  double kept = guard->rounds < REMEMBERED_ROUNDS ? 1 : 1 - 1.0 / REMEMBERED_ROUNDS;
  guard->rounds = guard->rounds * kept + 1;
  guard->sum = guard->sum * kept + logarithm;
  guard->squares = guard->squares * kept + logarithm * logarithm;
  guard->spreads = guard->spreads * kept + ratio_logarithm(times_quartile_ratio(&guard->capped)) / 2;
  guard->capped.count = guard->uncapped.count = 0;
}

/* Whether the mean slowdown lies above the limit by more standard errors than noise explains. The
 * margin falls with the rounds, and stays above Student's t for 99.5%. A few rounds can
 * agree by chance, so the noise is taken to be at least that seen within them. */
static bool slowdown_is_proven(const struct pollyufc_guard *guard, double limit) {
  if (guard->rounds < FEWEST_ROUNDS)
    return false;
  double freedom = guard->rounds - 1;
  double mean = guard->sum / guard->rounds;
  double variance = fmax(0, guard->squares - guard->sum * mean) / freedom;
  double deviation = fmax(sqrt(variance), guard->spreads / guard->rounds);
  double error = fmax(deviation, LEAST_DEVIATION) / sqrt(guard->rounds);
  return mean - (3 + 6 / freedom + 20 / (freedom * freedom)) * error > log1p(limit);
}

/* Takes the slowdown to go with the uncore's cycle time. Real curves flatten sooner towards the
 * top, so this errs on the side of speed. */
static uint32_t cap_raise(uint32_t cap_khz, double slowdown, double limit,
                          struct pollyufc_guard_limits limits) {
  double top = 1.0 / limits.max_khz;
  double wanted_khz = 1 / (top + (1.0 / cap_khz - top) * AIM * limit / slowdown);
  double steps = fmax(1, ceil((wanted_khz - cap_khz) / limits.step_khz));
  return (uint32_t)fmin(limits.max_khz, cap_khz + steps * limits.step_khz);
}

/* A window at least as long as an execution, so that one starts in it. */
static void guard_restart(struct pollyufc_guard *guard, uint32_t cap_khz, double seconds) {
  double bits = fmin(LONGEST_WINDOW_BITS, fmax(SHORTEST_WINDOW_BITS, ceil(log2(seconds * 1e9))));
  *guard = (struct pollyufc_guard){.cap_khz = cap_khz, .window_bits = (unsigned)bits};
}

struct pollyufc_guard_verdict pollyufc_guard_record(struct pollyufc_guard *guard,
                                                    struct pollyufc_guard_limits limits,
                                                    uint32_t cap_khz, double seconds) {
  struct pollyufc_guard_verdict verdict = {0};
  if (!(seconds > 0))
    return verdict;
  if (!cap_khz) {
    if (guard->capped.count)
      times_add(&guard->uncapped, seconds);
    return verdict;
  }
  if (cap_khz != guard->cap_khz)
    guard_restart(guard, cap_khz, seconds);
  if (guard->uncapped.count) {
    round_close(guard);
    double limit = limits.max_slowdown_percent / 100;
    if (slowdown_is_proven(guard, limit)) {
      double slowdown = expm1(guard->sum / guard->rounds);
      guard_restart(guard, cap_khz, seconds);
      return (struct pollyufc_guard_verdict){cap_raise(cap_khz, slowdown, limit, limits),
                                             100 * slowdown};
    }
  }
  times_add(&guard->capped, seconds);
  return verdict;
}
