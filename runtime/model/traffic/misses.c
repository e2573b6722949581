/* Spends a bounded effort on the strata, always where it is likely to remove the most error. */
#include "model/traffic/misses.h"

#include "model/traffic/stratum.h"

#include <math.h>

/* In the units of a nest's effort. None depends on the sizes. */
enum {
  BASE_EFFORT = 18000,
  EFFORT_PER_STRATUM = 400,
  MAX_USUAL_EFFORT = 50000,
  CHEAP_PROBE = 1500,
  MAX_SURVEY = 400000,
  MAX_EFFORT = 1600000,
};

/* Nests of this many loops run long enough to repay more than the usual effort: so many times that
 * of one probe in each stratum. */
enum { DEEP_NEST = 3, EXTRA_ROUNDS = 24 };

struct budget {
  long usual, most;
};

/* An error below this share of the last level's misses is left alone. The levels above bear less on
 * a cap, and write-backs are at most half of the traffic. */
static const double tolerance = 0.003;
static const double upper_level_importance = 0.3;
static const double writeback_importance = 0.3;

/* More than the usual effort is spent while the errors add up to more than a limit. It starts low,
 * and grows with the effort. */
static const double first_error_limit = 0.035;
static const double last_error_limit = 0.1;

static double mean_pairs(const struct stratum *stratum) {
  return stratum->pairs.points ? stratum->pairs.sum / stratum->pairs.points : 0;
}

static struct outcome mean_outcome(const struct stratum *stratum, unsigned level) {
  if (stratum->carrier == CARRIER_NONE)
    return (struct outcome){.compulsory = 1};
  const struct outcome *sum = &stratum->levels[level].sum;
  double pairs = stratum->probes.sum > 0 ? stratum->probes.sum : 1;
  return (struct outcome){sum->compulsory / pairs, sum->capacity / pairs, sum->conflict / pairs, 0};
}

static double miss_ratio(const struct stratum *stratum, unsigned level) {
  struct outcome outcome = mean_outcome(stratum, level);
  return outcome_misses(&outcome);
}

static bool has_one_iteration(const struct stratum *stratum) {
  return stratum->depth == 0 && stratum->carrier != CARRIER_LOOP;
}

/* The likely error in the number of pairs. Equal samples do not prove it 0 where a last tile may be
 * shorter. */
static double pairs_error(const struct sized_nest *nest, const struct stratum *stratum) {
  if (has_one_iteration(stratum))
    return 0;
  double points = stratum->pairs.points;
  double mean = mean_pairs(stratum);
  double deviation = sqrt(fmax(stratum->pairs.squares / points - mean * mean, 0));
  bool has_sums = nest->parts[stratum->selection.later.first].piece->sum_count > 0;
  return (deviation + (!has_sums ? 0.02 : points > 1 ? 0.3 : 0.6) * mean) / points;
}

/* Whether windows may be far larger in some corner than at the first samples, as in a triangle. */
static bool is_uneven(const struct sized_nest *nest, const struct stratum *stratum) {
  return nest->parts[heaviest_part(nest, stratum->selection.later)].piece->domain_sum_count > 0;
}

/* The likely error in the miss ratio. Equal outcomes do not prove it 0 where a window came close to
 * the cache's size. */
static double ratio_error(const struct sized_nest *nest, const struct stratum *stratum,
                          unsigned level) {
  if (stratum->carrier == CARRIER_NONE)
    return 0;
  double points = stratum->probes.points;
  if (stratum->probes.sum == 0)
    return points < 27 ? 0.01 / points : 0;
  const struct level_sums *totals = &stratum->levels[level];
  double mean = miss_ratio(stratum, level);
  double deviation = sqrt(fmax(totals->squares / stratum->probes.sum - mean * mean, 0));
  double least_closeness = stratum->carrier != CARRIER_LOOP ? 0.02
                           : is_uneven(nest, stratum)       ? 0.1
                                                            : 0.25;
  double unseen = 0;
  if (totals->closeness > least_closeness)
    unseen = fmax(pow(totals->closeness, 1 + points / 4) / 2,
                  points < 9 || stratum->carrier != CARRIER_LOOP ? 0.15 : 0);
  return fmax(deviation / sqrt(points * sqrt(points)), (unseen + 0.05 * mean) / points);
}

struct choice {
  struct stratum *stratum;
  bool probes;
  double gain; /* Error for each unit of effort. */
};

/* The best refinement within each of the budget's two limits. */
struct choices {
  struct budget left;
  struct choice usual, most;
  double error; /* Of all that could be refined. */
};

static void consider(struct choices *choices, struct stratum *stratum, bool probes, double error) {
  const struct lattice_sums *totals = probes ? &stratum->probes : &stratum->pairs;
  long effort = 2 * totals->effort + 1;
  if (!stratum->counts_misses)
    error *= writeback_importance;
  if (error <= tolerance || totals->points == MAX_LATTICE_POINTS || effort > choices->left.most)
    return;
  struct choice choice = {stratum, probes, error / (double)effort};
  choices->error += error;
  if (choice.gain > choices->most.gain)
    choices->most = choice;
  if (choice.gain > choices->usual.gain && effort <= choices->left.usual)
    choices->usual = choice;
}

/* For each level, the importance of an error of one miss. */
static void weigh_levels(const struct sized_nest *nest, const struct stratum *strata,
                         double *weights) {
  unsigned level_count = nest->hierarchy->level_count;
  for (unsigned level = 0; level < level_count; level++) {
    double misses = 1;
    for (const struct stratum *stratum = strata; stratum; stratum = stratum->next)
      if (stratum->counts_misses)
        misses += mean_pairs(stratum) * fmax(miss_ratio(stratum, level),
                                             stratum->carrier == CARRIER_REPETITION ? 0.1 : 0);
    weights[level] = (level + 1 < level_count ? upper_level_importance : 1) / misses;
  }
}

static struct choice choose(struct sized_nest *nest, struct stratum *strata, struct budget budget) {
  double weights[POLLYUFC_MAX_LEVELS];
  weigh_levels(nest, strata, weights);
  struct choices choices = {.left = {budget.usual - nest->effort, budget.most - nest->effort}};
  for (struct stratum *stratum = strata; stratum && stratum->pairs.points;
       stratum = stratum->next) {
    double of_ratio = 0;
    double of_pairs = 0;
    for (unsigned level = 0; level < nest->hierarchy->level_count; level++) {
      of_ratio = fmax(of_ratio, weights[level] * ratio_error(nest, stratum, level));
      of_pairs = fmax(of_pairs, weights[level] * miss_ratio(stratum, level));
    }
    consider(&choices, stratum, true, of_ratio * mean_pairs(stratum));
    consider(&choices, stratum, false, of_pairs * pairs_error(nest, stratum));
    nest->effort += 2 * nest->hierarchy->level_count;
  }
  double limit = first_error_limit * fmax((double)nest->effort / (double)budget.usual, 1);
  return choices.error > fmin(limit, last_error_limit) ? choices.most : choices.usual;
}

static void probe_once(struct sized_nest *nest, struct workspace *workspace,
                       struct stratum *strata) {
  for (struct stratum *stratum = strata; stratum; stratum = stratum->next)
    if (nest->effort < (stratum->carrier == CARRIER_NONE ? MAX_EFFORT : MAX_SURVEY))
      pollyufc_stratum_refine(nest, workspace, stratum, stratum->carrier != CARRIER_NONE);
}

/* Whether one probe has found pairs and leaves further ones to `choose`: because they are dear, or
 * because a lone reference reused its line at once, as it then does everywhere. In a triangle one
 * iteration says little of the others. */
static bool is_surveyed(const struct sized_nest *nest, const struct stratum *stratum) {
  if (stratum->probes.sum == 0)
    return stratum->carrier == CARRIER_NONE;
  if (is_uneven(nest, stratum) && !has_one_iteration(stratum))
    return false;
  return stratum->probes.effort > CHEAP_PROBE ||
         (stratum->carrier == CARRIER_LOOP && stratum->reference_count == 1 &&
          stratum->levels[0].closeness < 0.03 && miss_ratio(stratum, 0) == 0);
}

/* Gives the other strata three probes. One in which they find no pair may still have some in a
 * corner, so its pairs are sought a little longer. */
static void survey(struct sized_nest *nest, struct workspace *workspace, struct stratum *strata) {
  for (struct stratum *stratum = strata; stratum && nest->effort < MAX_SURVEY;
       stratum = stratum->next) {
    if (is_surveyed(nest, stratum))
      continue;
    pollyufc_stratum_refine(nest, workspace, stratum, true);
    if (stratum->pairs.sum == 0 && !has_one_iteration(stratum))
      pollyufc_stratum_refine(nest, workspace, stratum, true);
  }
}

/* Takes the effort spent so far for that of one probe in each stratum. */
static struct budget plan_budget(const struct sized_nest *nest, unsigned stratum_count) {
  long usual = min64(BASE_EFFORT + EFFORT_PER_STRATUM * stratum_count, MAX_USUAL_EFFORT);
  for (unsigned i = 0; i < nest->part_count; i++)
    if (nest->parts[i].piece->domain_variable_count >= DEEP_NEST)
      return (struct budget){usual, min64(2 * usual + EXTRA_ROUNDS * nest->effort, MAX_EFFORT)};
  return (struct budget){usual, usual};
}

/* A line can be written back only as often as it was loaded. Pairs of writes overstate that where
 * reads between them keep it in the cache. */
static double writeback_scale(const struct stratum *strata, unsigned array, unsigned level) {
  double misses = 0;
  double writebacks = 0;
  for (const struct stratum *stratum = strata; stratum; stratum = stratum->next) {
    double lines = stratum->array == array ? mean_pairs(stratum) * miss_ratio(stratum, level) : 0;
    misses += stratum->counts_misses ? lines : 0;
    writebacks += stratum->counts_writebacks ? lines : 0;
  }
  return writebacks > misses ? misses / writebacks : 1;
}

static void credit(const struct sized_nest *nest, const struct stratum *stratum, unsigned level,
                   double writeback_share, struct pollyufc_work *statements) {
  struct outcome outcome = mean_outcome(stratum, level);
  struct slice parts = stratum->selection.later;
  for (unsigned i = parts.first; i < parts.end; i++) {
    struct pollyufc_level_traffic *traffic =
        &statements[nest->parts[i].piece->statement].caches[level];
    double pairs = nest->weight * stratum->pairs_by_part[i - parts.first] / stratum->pairs.points;
    double misses = pairs * outcome_misses(&outcome);
    if (stratum->counts_writebacks)
      traffic->writebacks += misses * writeback_share;
    if (!stratum->counts_misses)
      continue;
    traffic->compulsory += pairs * outcome.compulsory;
    traffic->capacity += pairs * outcome.capacity;
    traffic->conflict += pairs * outcome.conflict;
    traffic->strided_misses += misses * stratum->strided_pairs / stratum->pairs.sum;
    traffic->indirect_misses += misses * stratum->indirect_pairs / stratum->pairs.sum;
    nest->parts[i].misses[level] += misses / nest->weight;
  }
}

bool pollyufc_misses_estimate(struct sized_nest *nest, struct pollyufc_work *statements) {
  struct workspace workspace;
  struct stratum *strata = NULL;
  unsigned count = 0;
  if (!pollyufc_workspace_create(nest, &workspace) || !pollyufc_strata_list(nest, &strata, &count))
    return false;
  probe_once(nest, &workspace, strata);
  struct budget budget = plan_budget(nest, count);
  survey(nest, &workspace, strata);
  while (!nest->execution->is_rough) {
    struct choice choice = choose(nest, strata, budget);
    if (!choice.stratum)
      break;
    pollyufc_stratum_refine(nest, &workspace, choice.stratum, choice.probes);
  }
  for (unsigned level = 0; level < nest->hierarchy->level_count; level++) {
    double shares[POLLYUFC_MAX_ARRAYS];
    for (unsigned array = 0; array < nest->summary->array_count; array++)
      shares[array] = writeback_scale(strata, array, level);
    for (const struct stratum *stratum = strata; stratum; stratum = stratum->next)
      if (stratum->pairs.sum > 0)
        credit(nest, stratum, level, shares[stratum->array], statements);
  }
  return true;
}
