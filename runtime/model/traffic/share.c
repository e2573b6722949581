/* Outcomes are taken to be a Markov chain, so that tests that pass in long runs touch fewer lines
 * than those that pass here and there. A size holds the share that passes and the share of
 * neighbours that differ, as two digits of a number that starts at 1. */
#include "model/traffic/share.h"

#include "model/traffic/sampled.h"

#include <math.h>

enum { STEPS = 128, BASE = 1000 };

int64_t pollyufc_share_measure(const bool *passed, unsigned burst_count, unsigned burst_length) {
  unsigned count = burst_count * burst_length;
  if (count == 0)
    return 0;
  double passes = 0;
  double changes = 0;
  for (unsigned i = 0; i < count; i++) {
    passes += passed[i];
    changes += i % burst_length > 0 && passed[i] != passed[i - 1];
  }
  double passing = passes / count;
  double changing =
      burst_length > 1 ? changes / (count - burst_count) : 2 * passing * (1 - passing);
  return 1 + lround(passing * STEPS) + BASE * lround(changing * STEPS);
}

struct share pollyufc_share_of(const struct condition *condition, const int64_t *sizes) {
  struct share share = {1, 1};
  int64_t size = condition->share ? sizes[condition->share - 1] : 0;
  if (size > 0) {
    double sampled = fmin((double)((size - 1) % BASE) / STEPS, 1);
    int64_t changes = (size - 1) / BASE;
    share.passing = condition->is_else ? 1 - sampled : sampled;
    if (share.passing < 1)
      share.starting = fmin((double)changes / STEPS / 2 / (1 - share.passing), 1);
  }
  double unsampled = ldexp(1, -(int)(condition->halvings + (condition->share && size <= 0)));
  return (struct share){share.passing * unsampled, share.starting * unsampled};
}

double pollyufc_share_any(struct share share, double tests) {
  return 1 - (1 - share.passing) * pow(1 - share.starting, tests - 1);
}
