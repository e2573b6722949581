/* Decides when a nest's data are sampled, steers its probe, and turns the samples into sizes. */
#include "client/sampler.h"

#include "client/guest.h"
#include "model/traffic/sampled.h"

#include <fenv.h>
#include <math.h>

/* A sample takes up to some 400,000 instructions. The nest must have done this many operations
 * since the last: for its first keys, for late ones, and for a known one. Between the first two,
 * each key needs four times as many as the last. */
enum { NEW_KEY_OPERATIONS = 1 << 22, LATE_KEY_OPERATIONS = 1 << 28, REPEAT_OPERATIONS = 1 << 30 };
enum { FIRST_KEYS = 3 };

enum { LENGTH_PROBES = 64, SHARE_BURSTS = 32, SHARE_BURST = 4, ADDRESS_BURSTS = 8, MEAN_BITS = 5 };

/* One thread samples at a time. Any other goes on with the sizes that there are. */
static atomic_flag is_sampling = ATOMIC_FLAG_INIT;
static struct {
  fenv_t environment;
  bool is_thorough; /* Localities are worth their cost. */
  unsigned index;   /* Of the measure at hand. */
  struct pollyufc_measure measure;
  unsigned first_word, parts;
  unsigned burst, burst_count, burst_length;
  unsigned whole_bursts, filled, misses_left;
  unsigned level; /* The one that moved last. */
  double entries, iterations;
  int64_t size;
  union {
    int64_t addresses[POLLYUFC_MAX_SAMPLES];
    bool passed[SHARE_BURSTS * SHARE_BURST];
  };
} sample;

/* Threads that run one nest share its sampler, and any mix of their sizes will do. */
static int64_t shared_get(const int64_t *word) { return __atomic_load_n(word, __ATOMIC_RELAXED); }

// NOLINTNEXTLINE(readability-non-const-parameter): the builtin writes it.
static void shared_set(int64_t *word, int64_t value) {
  if (shared_get(word) != value)
    __atomic_store_n(word, value, __ATOMIC_RELAXED);
}

/* -1 if it is not known. */
static int sampler_find_key(const struct pollyufc_sampler *sampler, int64_t key) {
  for (int slot = 0; slot < POLLYUFC_SAMPLER_KEYS; slot++)
    if (shared_get(&sampler->keys[slot]) == key)
      return slot;
  return -1;
}

/* The first execution is always sampled, as only its lengths tell how much work it is. */
static bool sampler_is_due(struct pollyufc_sampler *sampler, int64_t key, int64_t operations) {
  if (operations < 0 || operations > REPEAT_OPERATIONS)
    operations = REPEAT_OPERATIONS;
  operations += shared_get(&sampler->operations);
  shared_set(&sampler->operations, operations);
  int slot = sampler_find_key(sampler, key);
  if (slot >= 0) {
    for (unsigned i = 0; i < POLLYUFC_MAX_MEASURES && sampler->measures[i].word_count; i++)
      shared_set(&sampler->sizes[i], shared_get(&sampler->known[slot][i]));
    return operations >= REPEAT_OPERATIONS;
  }
  int64_t count = shared_get(&sampler->sample_count);
  int64_t needed = NEW_KEY_OPERATIONS;
  for (int64_t i = FIRST_KEYS; i <= count && needed < LATE_KEY_OPERATIONS; i++)
    needed *= 4;
  return !count || operations >= needed;
}

static void sampler_remember(struct pollyufc_sampler *sampler, int64_t key) {
  int64_t count = shared_get(&sampler->sample_count), longest = 1;
  shared_set(&sampler->sample_count, count + 1);
  for (unsigned i = 0; i < POLLYUFC_MAX_MEASURES && sampler->measures[i].word_count; i++) {
    int64_t length = shared_get(&sampler->sizes[i]) / POLLYUFC_MEAN_SCALE + 1;
    if (sampler->measures[i].kind == POLLYUFC_MEASURE_LENGTH && length > longest)
      longest = length;
  }
  /* It never falls again, so that short data do not keep the nest from seeing longer ones. */
  if (!count || longest > shared_get(&sampler->longest))
    shared_set(&sampler->longest, longest);
  if (!sample.is_thorough)
    return;
  int slot = sampler_find_key(sampler, key);
  if (slot < 0)
    slot = (int)(count % POLLYUFC_SAMPLER_KEYS);
  for (unsigned i = 0; i < POLLYUFC_MAX_MEASURES; i++)
    shared_set(&sampler->known[slot][i], shared_get(&sampler->sizes[i]));
  shared_set(&sampler->keys[slot], key);
  shared_set(&sampler->operations, 0);
}

static int64_t pick(int64_t fraction, int64_t offset) {
  return offset * (1 << POLLYUFC_PICK_BITS) + fraction;
}

/* Multiples of the golden ratio and of square roots fill a box evenly, and follow no period. */
static int64_t scatter(unsigned count, unsigned level) {
  static const unsigned steps[POLLYUFC_PROBE_LEVELS] = {40503, 27145, 47975, 42319, 20751, 39685};
  return (count + 1) * steps[level] % POLLYUFC_PICK_WHOLE;
}

/* Bursts of addresses are evenly spread, and the last one ends where its loop does. */
static void burst_start(int64_t *picks) {
  const struct pollyufc_measure *measure = &sample.measure;
  bool is_locality = measure->kind == POLLYUFC_MEASURE_LOCALITY;
  for (unsigned level = 0; level < POLLYUFC_PROBE_LEVELS; level++)
    picks[level] = is_locality || level > measure->last_level ? 0 : scatter(sample.burst, level);
  if (is_locality) {
    int64_t back = sample.burst_length / measure->word_count;
    picks[measure->first_level] = pick(POLLYUFC_PICK_WHOLE * sample.burst / (ADDRESS_BURSTS - 1),
                                       -back * sample.burst / (ADDRESS_BURSTS - 1));
  }
  sample.filled = 0;
  sample.level = measure->last_level;
  sample.misses_left = measure->kind == POLLYUFC_MEASURE_LENGTH ? 1 : sample.burst_length;
}

/* Moves on in the order of execution. A miss is taken for the end of the loop that moved last. */
static void burst_advance(int64_t *picks, bool was_reached) {
  if (was_reached)
    sample.level = sample.measure.last_level;
  else if (sample.level > sample.measure.first_level)
    picks[sample.level--] = 0;
  picks[sample.level] += pick(0, 1);
}

/* Returns whether the nest would get to the probed iteration. */
static bool burst_add(const int64_t *results) {
  unsigned start = sample.whole_bursts * sample.burst_length, before = sample.filled;
  if (sample.measure.kind == POLLYUFC_MEASURE_LOCALITY) {
    for (unsigned i = 0; i < sample.measure.word_count && sample.filled < sample.burst_length; i++)
      if (results[i])
        sample.addresses[start + sample.filled++] = results[i];
  } else if (results[0] > 0 && sample.measure.kind == POLLYUFC_MEASURE_SHARE) {
    sample.passed[start + sample.filled++] = results[0] > 1;
  } else if (results[0] > 0) {
    sample.entries += (double)results[0];
    sample.iterations += (double)results[0] * (double)(results[1] > 0 ? results[1] : 0);
    sample.filled++;
  }
  return sample.filled > before;
}

static int64_t mean_round(double mean) {
  int exponent;
  double digits = frexp(fmin(mean, 0x1p40) * POLLYUFC_MEAN_SCALE, &exponent);
  return (int64_t)fmax(ldexp(round(ldexp(digits, MEAN_BITS)), exponent - MEAN_BITS), 1);
}

static void measure_task(void *unused) {
  (void)unused;
  if (sample.measure.kind == POLLYUFC_MEASURE_LENGTH)
    sample.size = mean_round(sample.iterations / sample.entries);
  else if (sample.measure.kind == POLLYUFC_MEASURE_SHARE)
    sample.size = pollyufc_share_measure(sample.passed, sample.whole_bursts, sample.burst_length);
  else
    sample.size = pollyufc_locality_measure(sample.addresses, sample.whole_bursts,
                                            sample.burst_length, sample.measure.word_count,
                                            sample.measure.first_level ? 1 : sample.parts);
}

static void measure_plan_bursts(void) {
  const struct pollyufc_measure *measure = &sample.measure;
  bool is_length = measure->kind == POLLYUFC_MEASURE_LENGTH;
  sample.burst_count = is_length ? LENGTH_PROBES : SHARE_BURSTS;
  sample.burst_length = is_length ? 1 : SHARE_BURST;
  if (measure->kind == POLLYUFC_MEASURE_LOCALITY) {
    bool is_plain = measure->first_level == measure->last_level && measure->word_count == 1;
    unsigned room = POLLYUFC_MAX_SAMPLES / ADDRESS_BURSTS / (is_plain ? 2 : 1);
    sample.burst_count = ADDRESS_BURSTS;
    sample.burst_length = room - room % measure->word_count;
  }
  sample.burst = sample.whole_bursts = 0;
  sample.entries = sample.iterations = 0;
}

/* Starts the first measure from `index` on that is worth its cost. False if there is none. */
static bool measure_start(const struct pollyufc_sampler *sampler, unsigned index, int64_t *picks) {
  sample.first_word = POLLYUFC_PROBE_LEVELS;
  for (unsigned i = 0; i < POLLYUFC_MAX_MEASURES && sampler->measures[i].word_count; i++) {
    if (i >= index &&
        (sample.is_thorough || sampler->measures[i].kind != POLLYUFC_MEASURE_LOCALITY)) {
      sample.index = i;
      sample.measure = sampler->measures[i];
      measure_plan_bursts();
      burst_start(picks);
      return true;
    }
    sample.first_word += sampler->measures[i].word_count;
  }
  return false;
}

/* Takes in one run of the probe. False if it was the last. */
static bool sample_continue(struct pollyufc_sampler *sampler, int64_t *words) {
  bool was_reached = burst_add(words + sample.first_word);
  if (sample.filled == sample.burst_length) {
    sample.whole_bursts++;
  } else if (was_reached || --sample.misses_left) {
    burst_advance(words, was_reached);
    return true;
  }
  if (++sample.burst < sample.burst_count) {
    burst_start(words);
    return true;
  }
  if (sample.whole_bursts && pollyufc_call(measure_task, 0, POLLYUFC_STACK_POSITION()))
    shared_set(&sampler->sizes[sample.index], sample.size);
  return measure_start(sampler, sample.index + 1, words);
}

__attribute__((visibility("default"))) uint32_t pollyufc_sample(struct pollyufc_sampler *sampler,
                                                                int64_t *words, uint32_t step,
                                                                int64_t key, int64_t operations,
                                                                uint32_t parts) {
  key |= INT64_MIN; /* An empty slot holds 0. */
  if (!step) {
    if (!pollyufc_is_on() || !sampler_is_due(sampler, key, operations) ||
        atomic_flag_test_and_set_explicit(&is_sampling, memory_order_acquire))
      return 0;
    feholdexcept(&sample.environment);
    sample.parts = parts;
    sample.is_thorough = shared_get(&sampler->operations) >= NEW_KEY_OPERATIONS;
  }
  if (step ? sample_continue(sampler, words) : measure_start(sampler, 0, words))
    return step + 1;
  sampler_remember(sampler, key);
  fesetenv(&sample.environment);
  atomic_flag_clear_explicit(&is_sampling, memory_order_release);
  return 0;
}
