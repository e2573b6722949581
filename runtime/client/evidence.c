#include "client/evidence.h"

#include "support/assert.h"

#include <math.h>
#include <string.h>

enum {
  FEWEST_STEPS = 3,
  FIRM_ROUNDS = 4,    /* One disturbed timing can spoil two. */
  FRESH_ROUNDS = 12,  /* A finding that is not firm lapses after so many others, */
  FRESH_TIMINGS = 32, /* or so many timings without any. */
  FARTHEST_NEIGHBOUR = 3,
  USUAL_TIMINGS = 6,
  SLOWER_TIMINGS = 2, /* To call it other work. Slower work may be losing time to its cap. */
  FASTER_TIMINGS = 4,
  DISSENTING_ROUNDS = 3,
  ODD_TIMINGS = 128,
};

static const double LEAST_NOISE = 0.002;
static const double WIDEST_MARGIN = 0.3; /* Times that vary more are too far from normal. */
static const double LEAST_SHIFT = 0.1;
static const double LEAST_DISSENT = 0.02;
static const double ODD_SHIFT = 1.1; /* Three times as long. */
/* Near the top, a timing cannot show whether a cap would make it odd. */
static const double SHALLOW_WEIGHT = 0.1;
static const double SHARED_TIMINGS = 1.5; /* Rounds that share one are worth less than two. */

/* By insertion, since qsort may allocate. */
static void values_sort(float *values, unsigned count) {
  for (unsigned i = 1; i < count; i++) {
    float value = values[i];
    unsigned j = i;
    for (; j > 0 && values[j - 1] > value; j--)
      values[j] = values[j - 1];
    values[j] = value;
  }
}

/* Sorts them. */
static double values_median(float *values, unsigned count) {
  values_sort(values, count);
  return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

/* Their standard deviation about `centre` if they are normal, whatever the farthest quarter does.
 * Overwrites them. */
static double values_spread(float *values, unsigned count, double centre) {
  for (unsigned i = 0; i < count; i++)
    values[i] = (float)fabs(values[i] - centre);
  values_sort(values, count);
  return values[(3 * count - 1) / 4] / 1.15;
}

static unsigned ring_size(uint64_t count, unsigned capacity) {
  return count < capacity ? count : capacity;
}

bool pollyufc_evidence_knows_noise(const struct pollyufc_evidence *evidence) {
  return evidence->step_count >= FEWEST_STEPS;
}

/* A drift that noise could explain counts as noise. */
static void steps_judge(struct pollyufc_evidence *evidence) {
  float steps[POLLYUFC_KEPT_STEPS];
  unsigned count = ring_size(evidence->step_count, POLLYUFC_KEPT_STEPS);
  memcpy(steps, evidence->steps, sizeof steps);
  double drift = values_median(steps, count), spread = values_spread(steps, count, drift);
  bool drifts = fabs(drift) > spread * (2 / sqrt(count) + 8.0 / count);
  evidence->drift = drifts ? drift : 0;
  evidence->noise = fmax(LEAST_NOISE, drifts ? spread : hypot(spread, drift));
}

static bool levels_are_alike(const struct pollyufc_level *a, const struct pollyufc_level *b) {
  return a->serial && a->point == b->point && fabsf(a->depth - b->depth) < 0.02 + 0.15 * b->depth;
}

static void step_add(struct pollyufc_evidence *evidence, const struct pollyufc_level *level) {
  if (!levels_are_alike(&evidence->last, level))
    return;
  evidence->steps[evidence->step_count++ % POLLYUFC_KEPT_STEPS] =
      level->value - evidence->last.value;
  if (evidence->step_count < POLLYUFC_KEPT_STEPS / 2 || evidence->step_count % 8 == 0)
    steps_judge(evidence);
}

/* The centre is Huber's: a round pulls it by at most two deviations. A few rounds can agree by
 * chance, so they are taken to be at least as noisy as the steps. The factor of the margin stays
 * above Student's t for 99.5%. */
struct pollyufc_clock_finding pollyufc_evidence_find(const struct pollyufc_evidence *evidence,
                                                     unsigned point) {
  float rounds[POLLYUFC_KEPT_ROUNDS];
  unsigned count = 0;
  bool is_fresh = false;
  for (unsigned age = 0; age < ring_size(evidence->round_count, POLLYUFC_KEPT_ROUNDS); age++) {
    unsigned index = (evidence->round_count - 1 - age) % POLLYUFC_KEPT_ROUNDS;
    if (evidence->round_points[index] == point) {
      rounds[count++] = evidence->rounds[index];
      is_fresh |= age < FRESH_ROUNDS;
    }
  }
  if (count < FIRM_ROUNDS &&
      (!is_fresh || evidence->timing_count - evidence->round_serial >= FRESH_TIMINGS))
    return (struct pollyufc_clock_finding){0};
  double median = values_median(rounds, count), centre = median;
  double pull = 2 * evidence->noise;
  for (unsigned i = 0; i < count; i++)
    centre += fmax(-pull, fmin(pull, rounds[i] - median)) / count;
  double deviation = fmax(evidence->noise, values_spread(rounds, count, centre));
  double error = deviation * sqrt(SHARED_TIMINGS / count);
  double freedom = (count + ring_size(evidence->step_count, POLLYUFC_KEPT_STEPS)) / 2.0;
  double margin = (2.6 + 8 / freedom) * error;
  return (struct pollyufc_clock_finding){.round_count = count,
                                         .is_firm = count >= FIRM_ROUNDS,
                                         .slowdown = expm1(centre),
                                         .error = exp(centre) * error,
                                         .low = expm1(centre - margin),
                                         .high = margin < WIDEST_MARGIN ? expm1(centre + margin)
                                                                        : INFINITY};
}

void pollyufc_evidence_change_unit(struct pollyufc_evidence *evidence) {
  evidence->last.serial = evidence->reference.serial = 0;
  memset(evidence->usual, 0, sizeof evidence->usual);
  evidence->shift_count = 0;
}

/* The noise is the machine's as much as the work's, so it is kept. */
void pollyufc_evidence_restart(struct pollyufc_evidence *evidence) {
  pollyufc_evidence_change_unit(evidence);
  evidence->restart_count += evidence->round_count > 0;
  evidence->round_count = 0;
  evidence->dissent_count = 0;
}

/* Counts on in the direction of `change`. */
static int run_extend(int count, double change) {
  return change > 0 ? (count > 0 ? count : 0) + 1 : (count < 0 ? count : 0) - 1;
}

/* One alone is put down to a stopped process. */
static bool odd_add(struct pollyufc_evidence *evidence, const struct pollyufc_level *level,
                    double seconds, double shift) {
  if (shift < ODD_SHIFT && (shift < 0 || level->depth < LEAST_SHIFT))
    return false;
  if (shift < ODD_SHIFT)
    seconds *= fmin(1 / (1 + level->depth), -expm1(-shift) / level->depth);
  bool recurs = evidence->odd_serial && evidence->timing_count - evidence->odd_serial < ODD_TIMINGS;
  evidence->odd_serial = evidence->timing_count;
  evidence->odd_seconds += recurs ? seconds : 0;
  return recurs;
}

double pollyufc_evidence_odd_share(const struct pollyufc_evidence *evidence) {
  return evidence->odd_seconds > 0 ? fmin(1, evidence->odd_seconds / evidence->seconds) : 0;
}

/* Moves what is usual at the level's point to the front. It starts as the level itself. */
static struct pollyufc_level *usual_get(struct pollyufc_evidence *evidence,
                                        const struct pollyufc_level *level) {
  struct pollyufc_level *usual = evidence->usual;
  unsigned index = 0;
  while (index + 1 < sizeof evidence->usual / sizeof *usual && usual[index].point != level->point)
    index++;
  struct pollyufc_level found = usual[index];
  memmove(usual + 1, usual, index * sizeof *usual);
  bool holds = levels_are_alike(&found, level) && level->serial - found.serial <= USUAL_TIMINGS &&
               pollyufc_evidence_knows_noise(evidence);
  *usual = holds ? found : *level;
  usual->value += (float)(evidence->drift * (double)(level->serial - usual->serial));
  usual->serial = level->serial;
  return usual;
}

/* Starts over if the time at one point has moved and stays there. */
static enum pollyufc_news shift_watch(struct pollyufc_evidence *evidence,
                                      const struct pollyufc_level *level, double seconds) {
  struct pollyufc_level *usual = usual_get(evidence, level);
  double shift = level->value - usual->value;
  if (fabs(shift) < fmax(LEAST_SHIFT, 3 * evidence->noise)) {
    usual->value += (float)(shift / 2);
    evidence->shift_count = level->point == evidence->shift_point ? 0 : evidence->shift_count;
    return POLLYUFC_NEWS_NONE;
  }
  evidence->shift_count =
      run_extend(level->point == evidence->shift_point ? evidence->shift_count : 0, shift);
  evidence->shift_point = level->point;
  if (evidence->shift_count < SLOWER_TIMINGS && evidence->shift_count > -FASTER_TIMINGS)
    return odd_add(evidence, level, seconds, shift) ? POLLYUFC_NEWS_FINDING : POLLYUFC_NEWS_NONE;
  pollyufc_evidence_restart(evidence);
  return POLLYUFC_NEWS_DOUBT;
}

/* Starts over if rounds keep contradicting a firm finding. */
static enum pollyufc_news dissent_watch(struct pollyufc_evidence *evidence, unsigned point,
                                        double round) {
  struct pollyufc_clock_finding finding = pollyufc_evidence_find(evidence, point);
  if (!finding.is_firm)
    return POLLYUFC_NEWS_FINDING;
  double dissent = round - log1p(finding.slowdown);
  if (fabs(dissent) < fmax(LEAST_DISSENT, 3 * evidence->noise + 2 * finding.error)) {
    evidence->dissent_count = 0;
    return POLLYUFC_NEWS_FINDING;
  }
  int count = evidence->dissent_count = run_extend(evidence->dissent_count, dissent);
  if (count == DISSENTING_ROUNDS || count == -DISSENTING_ROUNDS)
    pollyufc_evidence_restart(evidence);
  return count == 1 || count == -1 ? POLLYUFC_NEWS_FINDING : POLLYUFC_NEWS_DOUBT;
}

/* A limit takes some milliseconds to change, so each timing has had a little of another. The round
 * is scaled to the point's whole depth, and dropped if that would be a guess. */
static enum pollyufc_news round_add(struct pollyufc_evidence *evidence,
                                    const struct pollyufc_cost_curve *range,
                                    const struct pollyufc_level *capped,
                                    const struct pollyufc_level *top) {
  double dose = (capped->depth - top->depth) / pollyufc_depth(range, capped->point);
  if (dose < 0.6 || dose > 1.25 || !pollyufc_evidence_knows_noise(evidence))
    return POLLYUFC_NEWS_NONE;
  double distance = (double)(int64_t)(capped->serial - top->serial);
  double round = (capped->value - top->value - evidence->drift * distance) / dose;
  enum pollyufc_news news = dissent_watch(evidence, capped->point, round);
  unsigned index = evidence->round_count++ % POLLYUFC_KEPT_ROUNDS;
  evidence->round_serial = evidence->timing_count;
  evidence->rounds[index] = (float)round;
  evidence->round_points[index] = capped->point;
  return news;
}

/* A timing at the top is compared with the one before it, and with the first at each point after
 * it. */
static enum pollyufc_news rounds_add(struct pollyufc_evidence *evidence,
                                     const struct pollyufc_cost_curve *range,
                                     const struct pollyufc_level *level) {
  const struct pollyufc_level *last = &evidence->last, *reference = &evidence->reference;
  if (level->point == range->count - 1) {
    evidence->reference = *level;
    evidence->compared_points = 0;
    return last->serial && last->point != level->point ? round_add(evidence, range, last, level)
                                                       : POLLYUFC_NEWS_NONE;
  }
  if (!reference->serial || level->serial - reference->serial > FARTHEST_NEIGHBOUR ||
      evidence->compared_points >> level->point & 1)
    return POLLYUFC_NEWS_NONE;
  enum pollyufc_news news = round_add(evidence, range, level, reference);
  evidence->compared_points |= (uint64_t)(news != POLLYUFC_NEWS_NONE) << level->point;
  return news;
}

enum pollyufc_news pollyufc_evidence_add(struct pollyufc_evidence *evidence,
                                         const struct pollyufc_cost_curve *range,
                                         struct pollyufc_timing timing) {
  POLLYUFC_ASSERT(timing.point < range->count);
  if (!(timing.seconds > 0 && timing.units > 0))
    return POLLYUFC_NEWS_NONE;
  struct pollyufc_level level = {++evidence->timing_count, timing.point, (float)timing.depth,
                                 (float)log(timing.seconds / timing.units)};
  evidence->odd_seconds *= 1 - 1.0 / ODD_TIMINGS;
  evidence->seconds = evidence->seconds * (1 - 1.0 / ODD_TIMINGS) +
                      timing.seconds * (timing.depth < LEAST_SHIFT ? SHALLOW_WEIGHT : 1);
  double noise = evidence->noise;
  step_add(evidence, &level);
  enum pollyufc_news shift = shift_watch(evidence, &level, timing.seconds);
  enum pollyufc_news round = rounds_add(evidence, range, &level);
  evidence->last = level;
  if (!round && evidence->round_count &&
      (evidence->noise > 2 * noise ||
       evidence->timing_count - evidence->round_serial == FRESH_TIMINGS))
    round = POLLYUFC_NEWS_FINDING;
  return shift > round ? shift : round;
}
