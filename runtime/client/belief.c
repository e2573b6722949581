/* Two things are taken for granted until a finding says otherwise. No work slows by more than the
 * uncore does. And curves are convex, so a straight line between two points lies above them. */
#include "client/belief.h"

#include <math.h>

/* A model is taken to be right within this factor. One on assumed constants is stretched by it, and
 * so spends half of the limit. */
static const double DOUBT = 2;
static const double REACH = 0.8;        /* A trial keeps this much of a frequency that is known. */
static const double TOLERANCE = 0.004;  /* A slowdown too small to argue about. */
static const double TIGHT = 0.04;       /* Bounds this close confirm whatever lies between them. */
static const double QUIET_ERROR = 0.01; /* With more noise, one odd round raises no suspicion. */
static const double HOPEFUL_ROUNDS = 4;
static const double POOLED_ERRORS = 3;

struct revision {
  const struct pollyufc_cost_curve *model;
  enum pollyufc_confidence basis;
  unsigned top;
  struct pollyufc_clock_finding findings[POLLYUFC_COST_POINTS]; /* The top's is firm, and 0. */
};

static double model_slowdown(const struct revision *revision, unsigned point) {
  return revision->model->seconds[point] - 1;
}

static double point_khz(const struct revision *revision, unsigned point) {
  return pollyufc_cost_curve_khz(revision->model, point);
}

/* How far `point` is on the way from `high` down to `low`. */
static double way(const struct revision *revision, unsigned high, unsigned point, unsigned low) {
  return (point_khz(revision, high) - point_khz(revision, point)) /
         (point_khz(revision, high) - point_khz(revision, low));
}

/* From a slowdown at `known`, for work of which a fixed part runs on the uncore's clock. */
static double deepened(const struct revision *revision, double slowdown, unsigned known,
                       unsigned point) {
  return slowdown * pollyufc_depth(revision->model, point) / pollyufc_depth(revision->model, known);
}

/* By how much the model is stretched. The lowest firm finding tells most about that. */
static double model_factor(const struct revision *revision) {
  double factor = revision->basis == POLLYUFC_CONFIDENCE_ASSUMED ? DOUBT : 1;
  for (unsigned i = 0; i < revision->top; i++) {
    double slowdown = model_slowdown(revision, i), high = revision->findings[i].high;
    if (revision->findings[i].is_firm && slowdown > 2 * TOLERANCE && high < factor * slowdown)
      return high < slowdown ? fmax(1 / DOUBT, high / slowdown)
                             : fmax(1, (high - TOLERANCE) / slowdown);
  }
  return factor;
}

static bool finding_bounds(const struct pollyufc_clock_finding *finding) {
  return finding->is_firm && isfinite(finding->high);
}

/* Noise scatters the rounds over many points. Each lower one bounds this one too, by its line to
 * the top, and together they do so more closely. */
static double pooled_bound(const struct revision *revision, unsigned point) {
  double bound = INFINITY, sum = 0, weights = 0;
  unsigned count = 0;
  for (unsigned low = point + 1; low-- > 0;) {
    const struct pollyufc_clock_finding *finding = &revision->findings[low];
    if (!finding_bounds(finding))
      continue;
    double share = way(revision, revision->top, point, low);
    double weight = 1 / pow(share * finding->error, 2);
    sum += weight * share * fmax(0, finding->slowdown);
    weights += weight;
    if (++count > 1)
      bound = fmin(bound, sum / weights + POOLED_ERRORS / sqrt(weights));
  }
  return bound;
}

/* The most that the firm findings allow. */
static double upper_bound(const struct revision *revision, unsigned point) {
  const struct pollyufc_clock_finding *findings = revision->findings;
  double bound = pooled_bound(revision, point);
  for (unsigned high = point; high <= revision->top; high++) {
    if (!finding_bounds(&findings[high]))
      continue;
    double start = fmax(0, findings[high].high);
    if (high < revision->top)
      bound = fmin(bound, (1 + start) * point_khz(revision, high) / point_khz(revision, point) - 1);
    for (unsigned low = 0; low <= point && low < high; low++)
      if (finding_bounds(&findings[low]))
        bound = fmin(bound, start + (fmax(0, findings[low].high) - start) *
                                        way(revision, high, point, low));
  }
  return bound;
}

/* A raise outlasts its rounds, so that the cap does not swing back as they are forgotten. */
static void model_raise(struct pollyufc_belief *belief, const struct revision *revision,
                        unsigned point) {
  const struct pollyufc_clock_finding *finding = &revision->findings[point];
  double slowdown = finding->slowdown + 1.5 * finding->error;
  for (unsigned i = 0; i < revision->top; i++)
    belief->raised[i] =
        fmax(belief->raised[i], i < point ? deepened(revision, slowdown, point, i)
                                          : slowdown * way(revision, revision->top, i, point));
  belief->has_risen = true;
}

static double prior_slowdown(const struct pollyufc_belief *belief, const struct revision *revision,
                             double factor, unsigned point) {
  return fmax(belief->raised[point], revision->basis ? factor * model_slowdown(revision, point)
                                                     : pollyufc_depth(revision->model, point));
}

static void findings_weigh(struct pollyufc_belief *belief, const struct revision *revision,
                           double factor) {
  belief->confidence = revision->basis;
  belief->is_suspect = belief->has_risen = false;
  belief->lowest_point = revision->top;
  for (unsigned i = revision->top; i-- > 0;) {
    const struct pollyufc_clock_finding *finding = &revision->findings[i];
    if (!finding->round_count)
      continue;
    belief->lowest_point = i;
    double prior = prior_slowdown(belief, revision, factor, i) + TOLERANCE;
    belief->is_suspect |= finding->slowdown - 2 * finding->error > prior &&
                          (finding->round_count > 1 || finding->error < QUIET_ERROR);
    if (finding->is_firm && finding->low > prior)
      model_raise(belief, revision, i);
    if (finding->is_firm && (pooled_bound(revision, i) < prior || finding->high < prior ||
                             finding->high - finding->low < TIGHT || belief->raised[i] > 0))
      belief->confidence = POLLYUFC_CONFIDENCE_MEASURED;
  }
}

static void safe_fill(struct pollyufc_belief *belief, const struct revision *revision,
                      double factor, double odd_share) {
  float *safe = belief->slowdowns[POLLYUFC_SAFE];
  double least = 0;
  for (unsigned i = revision->top; i-- > 0;) {
    const struct pollyufc_clock_finding *finding = &revision->findings[i];
    double prior = prior_slowdown(belief, revision, factor, i);
    double slowdown = fmin(prior, upper_bound(revision, i));
    if (finding->is_firm && finding->low > slowdown + TOLERANCE)
      least = fmax(least, finding->slowdown);
    safe[i] = fmax(least, slowdown + odd_share * (prior - slowdown));
  }
}

/* The nearest point with a finding, at or above `point`, and below it. The top if there is none. */
static unsigned known_above(const struct revision *revision, unsigned point) {
  while (point < revision->top && !revision->findings[point].round_count)
    point++;
  return point;
}

static unsigned known_below(const struct revision *revision, unsigned point) {
  while (point-- > 0)
    if (revision->findings[point].round_count)
      return point;
  return revision->top;
}

/* A finding that the noise leaves vague moves a model only a little. */
static double known_likely(const struct pollyufc_belief *belief, const struct revision *revision,
                           unsigned point) {
  const struct pollyufc_clock_finding *finding = &revision->findings[point];
  if (!revision->basis || point == revision->top)
    return fmax(0, finding->slowdown);
  double guess = fmax(belief->raised[point], model_slowdown(revision, point));
  double vagueness = pow(finding->error / (guess + 2 * TOLERANCE), 2);
  return finding->is_firm ? fmax(0, (finding->slowdown + vagueness * guess) / (1 + vagueness))
                          : guess;
}

static double likely_slowdown(const struct pollyufc_belief *belief, const struct revision *revision,
                              unsigned point) {
  unsigned high = known_above(revision, point), low = known_below(revision, point);
  double start = known_likely(belief, revision, high);
  if (high == point)
    return start;
  if (low < point)
    return start + (known_likely(belief, revision, low) - start) * way(revision, high, point, low);
  if (!revision->basis && high < revision->top)
    return deepened(revision, start, high, point);
  return fmax(start, fmax(belief->raised[point], model_slowdown(revision, point)));
}

/* Hope ends as precise rounds add up, so that trials move on from a point that is too close to
 * call. */
static double known_hope(const struct revision *revision, unsigned point) {
  const struct pollyufc_clock_finding *finding = &revision->findings[point];
  double errors =
      finding->error > TOLERANCE ? -1 : fmin(2, finding->round_count / HOPEFUL_ROUNDS - 1);
  return fmax(0, finding->slowdown + errors * finding->error);
}

/* Between two findings there may be a knee, so the curve sags. */
static double hopeful_slowdown(const struct pollyufc_belief *belief,
                               const struct revision *revision, unsigned point) {
  unsigned high = known_above(revision, point), low = known_below(revision, point);
  double start = known_hope(revision, high);
  double line = high < revision->top ? start * way(revision, revision->top, point, high) : 0;
  if (high == point)
    return start;
  if (low < point)
    return fmax(line, start + (known_hope(revision, low) - start) *
                                  pow(way(revision, high, point, low), 2));
  if (revision->basis && high == revision->top)
    return fmax(belief->raised[point], model_slowdown(revision, point)) / DOUBT;
  bool is_near =
      point + 1 == high || point_khz(revision, point) >= REACH * point_khz(revision, high);
  return is_near ? line : INFINITY;
}

void pollyufc_belief_revise(struct pollyufc_belief *belief, const struct pollyufc_cost_curve *model,
                            enum pollyufc_confidence basis,
                            const struct pollyufc_evidence *evidence) {
  struct revision revision = {.model = model, .basis = basis, .top = model->count - 1};
  for (unsigned i = 0; i < revision.top; i++)
    revision.findings[i] = pollyufc_evidence_find(evidence, i);
  revision.findings[revision.top].is_firm = true;
  double factor = model_factor(&revision);
  findings_weigh(belief, &revision, factor);
  double odd_share = pollyufc_evidence_odd_share(evidence);
  safe_fill(belief, &revision, factor, odd_share);
  for (unsigned i = 0; i < revision.top; i++) {
    double safe = belief->slowdowns[POLLYUFC_SAFE][i];
    belief->slowdowns[POLLYUFC_LIKELY][i] = fmin(safe, likely_slowdown(belief, &revision, i));
    /* No finding lifts what odd timings rule out, so a trial there would only lose time. */
    double odd = odd_share * prior_slowdown(belief, &revision, factor, i) / DOUBT;
    belief->slowdowns[POLLYUFC_HOPEFUL][i] =
        fmin(safe, fmax(odd, hopeful_slowdown(belief, &revision, i)));
  }
}
