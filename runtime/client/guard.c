#include "client/guard.h"

#include <math.h>

enum {
  SHORTEST_WINDOW_BITS = 25, /* 34 ms, well above the time that a change takes. */
  LONGEST_WINDOW_BITS = 48,
  FEWEST_ROUNDS = 3,
  LEARNING_ROUNDS = 8,
  STEADY_PERIOD = 64, /* In windows. */
};

static const double LEAST_DEVIATION = 0.002;
static const double AIM = 0.9; /* A raise aims at this share of the limit. */

/* Probes are tied to the clock, which all threads and ranks of a node share. They then go uncapped
 * together, instead of lifting each other's cap in turn. */
bool pollyufc_guard_wants_probe(const struct pollyufc_guard *guard, int learning_period,
                                int64_t now_ns) {
  int period = guard->is_settled ? STEADY_PERIOD : learning_period / (guard->is_suspect ? 4 : 1);
  return guard->capped_count >= 2 && (now_ns >> guard->window_bits) % period == 0;
}

struct sorted {
  unsigned count;
  float values[POLLYUFC_GUARD_ROUNDS];
};

/* By insertion, since qsort may allocate. */
static struct sorted sorted_make(const float *ring, uint64_t count, unsigned capacity) {
  struct sorted sorted = {.count = count < capacity ? count : capacity};
  for (unsigned i = 0; i < sorted.count; i++) {
    unsigned j = i;
    for (; j > 0 && sorted.values[j - 1] > ring[i]; j--)
      sorted.values[j] = sorted.values[j - 1];
    sorted.values[j] = ring[i];
  }
  return sorted;
}

static float sorted_median(struct sorted sorted) {
  return (sorted.values[(sorted.count - 1) / 2] + sorted.values[sorted.count / 2]) / 2;
}

static void round_close(struct pollyufc_guard *guard) {
  struct sorted capped = sorted_make(guard->capped, guard->capped_count, POLLYUFC_GUARD_TIMES);
  struct sorted uncapped =
      sorted_make(guard->uncapped, guard->uncapped_count, POLLYUFC_GUARD_TIMES);
  unsigned index = guard->round_count++ % POLLYUFC_GUARD_ROUNDS;
  unsigned quarter = capped.count / 4;
  guard->ratios[index] = sorted_median(capped) - sorted_median(uncapped);
  guard->spreads[index] = (capped.values[capped.count - 1 - quarter] - capped.values[quarter]) / 2;
  guard->capped_count = guard->uncapped_count = 0;
}

/* The logarithm of the slowdown, and how far noise may have moved it. */
struct finding {
  double mean;
  double margin;
};

/* Tukey and McLaughlin's test: the outer fifths of the rounds are pulled in, so that a preempted
 * one does no harm. A few rounds can agree by chance, so the noise is taken to be at least that
 * seen within them. The factor stays above Student's t for 99.5%. */
static struct finding rounds_judge(const struct pollyufc_guard *guard) {
  struct sorted ratios = sorted_make(guard->ratios, guard->round_count, POLLYUFC_GUARD_ROUNDS);
  unsigned trimmed = ratios.count / 5;
  double low = ratios.values[trimmed];
  double high = ratios.values[ratios.count - 1 - trimmed];
  double sum = 0;
  double squares = 0;
  for (unsigned i = 0; i < ratios.count; i++) {
    double ratio = fmin(high, fmax(low, ratios.values[i]));
    sum += ratio;
    squares += ratio * ratio;
  }
  double mean = sum / ratios.count;
  double freedom = ratios.count - 2.0 * trimmed - 1;
  if (ratios.count < FEWEST_ROUNDS)
    return (struct finding){mean, INFINITY};
  double within = sorted_median(sorted_make(guard->spreads, ratios.count, POLLYUFC_GUARD_ROUNDS));
  double deviation = fmax(sqrt(fmax(0, squares - sum * mean) / freedom), within);
  double error = fmax(deviation, LEAST_DEVIATION) / sqrt(freedom + 1);
  return (struct finding){mean, (2.7 + 12 / freedom + 20 / (freedom * freedom)) * error};
}

/* Takes the slowdown to fall in a straight line to the top. Real curves are convex, so one raise is
 * enough. That matters, because noise would hide a small excess that remained. */
static uint32_t cap_raise(uint32_t cap_khz, double slowdown, double limit,
                          struct pollyufc_guard_limits limits) {
  double wanted_khz = limits.max_khz - ((double)limits.max_khz - cap_khz) * AIM * limit / slowdown;
  double steps = fmax(1, ceil((wanted_khz - cap_khz) / limits.step_khz));
  return (uint32_t)fmin(limits.max_khz, cap_khz + steps * limits.step_khz);
}

/* A window at least as long as an execution, so that one starts in it. */
static void guard_restart(struct pollyufc_guard *guard, uint32_t cap_khz, double seconds) {
  double bits = fmin(LONGEST_WINDOW_BITS, fmax(SHORTEST_WINDOW_BITS, ceil(log2(seconds * 1e9))));
  *guard = (struct pollyufc_guard){.cap_khz = cap_khz, .window_bits = (unsigned)bits};
}

static struct pollyufc_guard_verdict guard_decide(struct pollyufc_guard *guard,
                                                  struct pollyufc_guard_limits limits) {
  double limit = limits.max_slowdown_percent / 100;
  struct finding finding = rounds_judge(guard);
  double slowdown = expm1(finding.mean);
  bool seems_safe = finding.mean + finding.margin / 4 < log1p(limit);
  guard->is_settled = guard->round_count >= (seems_safe ? LEARNING_ROUNDS : POLLYUFC_GUARD_ROUNDS);
  guard->is_suspect =
      (guard->is_suspect || guard->round_count == 1) &&
      guard->ratios[(guard->round_count - 1) % POLLYUFC_GUARD_ROUNDS] > log1p(limit);
  if (!(finding.mean - finding.margin > log1p(limit)))
    return (struct pollyufc_guard_verdict){0};
  return (struct pollyufc_guard_verdict){cap_raise(guard->cap_khz, slowdown, limit, limits),
                                         100 * slowdown};
}

struct pollyufc_guard_verdict pollyufc_guard_record(struct pollyufc_guard *guard,
                                                    struct pollyufc_guard_limits limits,
                                                    uint32_t cap_khz, double seconds) {
  struct pollyufc_guard_verdict verdict = {0};
  if (!(seconds > 0) || (!cap_khz && !guard->capped_count))
    return verdict;
  if (!cap_khz) {
    guard->uncapped[guard->uncapped_count++ % POLLYUFC_GUARD_TIMES] = log(seconds);
    return verdict;
  }
  if (cap_khz == guard->cap_khz && guard->uncapped_count) {
    round_close(guard);
    verdict = guard_decide(guard, limits);
  }
  if (cap_khz != guard->cap_khz || verdict.raised_khz)
    guard_restart(guard, cap_khz, seconds);
  guard->capped[guard->capped_count++ % POLLYUFC_GUARD_TIMES] = log(seconds);
  return verdict;
}
