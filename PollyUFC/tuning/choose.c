#include "tuning/tuning.h"

#include "tuning/candidate.h"
#include "tuning/legality.h"
#include "tuning/pack.h"
#include "tuning/price.h"
#include "tuning/rows.h"
#include "tuning/sizes.h"
#include "tuning/step.h"
#include "tuning/worthwhile.h"

#include <math.h>

/* A smaller nest is over before a better schedule could tell. */
enum { MIN_INSTANCES = 2048 };

/* The share of the best time so far that a candidate has to get under. The estimates are least sure
 * of the code that LLVM makes of the source, of short loops, and of Polly's schedule. */
static const double GAIN_OVER_ORIGINAL = 0.88;
static const double GAIN_OVER_SIMPLER = 0.97;
static const double GAIN_OF_SECOND_LEVEL = 0.8;
static const double GAIN_OF_POLLY = 0.6;

static const char QUOTA_NOTE[] =
    "the search ran out of its quota, and kept the best schedule so far";
static const char LIMIT_NOTE[] = "it has too many statements or loops to be rescheduled";
static const char MODEL_NOTE[] =
    "its traffic could not be modelled, so only core time was compared";

struct tuner {
  const struct pollyufc_study *study;
  const struct pollyufc_tuning_options *options;
  struct pollyufc_arranger *arranger;
  bool has_asked_polly;
  isl_schedule *polly;
  double longest_gain_seconds;
  double changes_seconds[POLLYUFC_STRATEGY_COUNT]; /* Over the chosen ones, where it was tried. */
  unsigned tried;
  struct pollyufc_choice choice;
};

/* The candidates of one nest. */
struct contest {
  pollyufc_group nest;
  bool ignores_traffic;
  struct pollyufc_candidate candidates[POLLYUFC_STRATEGY_COUNT];
  double seconds[POLLYUFC_STRATEGY_COUNT]; /* Infinite for those that are out. */
};

static struct pollyufc_quota begin_step(const struct tuner *tuner) {
  return pollyufc_step_begin(tuner->study->ctx, tuner->options->quota);
}

static bool end_step(struct tuner *tuner, struct pollyufc_quota step) {
  bool finished = pollyufc_step_end(step);
  if (!finished)
    tuner->choice.note = QUOTA_NOTE;
  return finished;
}

static double price(const struct tuner *tuner, const struct contest *contest,
                    __isl_keep isl_schedule *modelled, const struct pollyufc_packs *packs,
                    const double cycles[MAX_STATEMENTS]) {
  if (contest->ignores_traffic)
    return modelled ? pollyufc_price_core_seconds(tuner->study, contest->nest, cycles) : INFINITY;
  return pollyufc_price_seconds(tuner->study, contest->nest, modelled, packs, cycles);
}

/* Plans and prices one candidate. Returns false if that ran out of the quota. */
static bool enter(struct tuner *tuner, struct contest *contest, enum pollyufc_strategy strategy,
                  __isl_keep isl_schedule *given) {
  struct pollyufc_candidate *candidate = &contest->candidates[strategy];
  *candidate = (struct pollyufc_candidate){strategy, {.nest = contest->nest}, given};
  struct pollyufc_packs packs = {0};
  double cycles[MAX_STATEMENTS] = {0};
  isl_schedule *modelled = NULL;
  struct pollyufc_quota step = begin_step(tuner);
  if (given || pollyufc_candidate_plan(tuner->study, tuner->arranger, candidate))
    modelled = pollyufc_candidate_build(tuner->study, candidate, NULL, 0, &packs);
  if (modelled)
    pollyufc_candidate_cycles(tuner->study, candidate, modelled, cycles);
  bool finished = end_step(tuner, step);
  contest->seconds[strategy] =
      finished ? price(tuner, contest, modelled, &packs, cycles) : INFINITY;
  isl_schedule_free(modelled);
  pollyufc_packs_clear(&packs);
  return finished;
}

static enum pollyufc_strategy find_winner(const struct tuner *tuner,
                                          const struct contest *contest) {
  const double *seconds = contest->seconds;
  enum pollyufc_strategy winner = POLLYUFC_STRATEGY_ORIGINAL;
  if (tuner->options->forces_strategy)
    return isfinite(seconds[tuner->options->strategy]) ? tuner->options->strategy : winner;
  for (enum pollyufc_strategy s = winner + 1; s < POLLYUFC_STRATEGY_COUNT; s++) {
    double gain = winner == POLLYUFC_STRATEGY_ORIGINAL ? GAIN_OVER_ORIGINAL : GAIN_OVER_SIMPLER;
    if (s == POLLYUFC_STRATEGY_TILED_TWICE || s == POLLYUFC_STRATEGY_POLLY)
      gain = s == POLLYUFC_STRATEGY_POLLY ? GAIN_OF_POLLY : GAIN_OF_SECOND_LEVEL;
    if (seconds[s] < seconds[winner] * gain)
      winner = s;
  }
  return winner;
}

static const struct pollyufc_kernel *leading_kernel(const struct tuner *tuner,
                                                    const struct pollyufc_candidate *candidate) {
  const struct pollyufc_subject *leader =
      pollyufc_group_leader(tuner->study, candidate->recipe.nest);
  return pollyufc_layout_kernel(candidate->recipe.layout, leader - tuner->study->subjects);
}

/* Polly's scheduler takes most of a compile. It is worth asking where the busiest statement is left
 * in a scalar loop that is neither jammed nor free of the loops around it. */
static bool needs_polly(const struct tuner *tuner, const struct contest *contest) {
  if (tuner->options->forces_strategy)
    return tuner->options->strategy == POLLYUFC_STRATEGY_POLLY;
  const struct pollyufc_kernel *kernel =
      leading_kernel(tuner, &contest->candidates[POLLYUFC_STRATEGY_JAMMED]);
  return !kernel ||
         (kernel->band->level > 0 && kernel->lanes == 1 && !pollyufc_kernel_is_jammed(kernel));
}

static void enter_polly(struct tuner *tuner, struct contest *contest) {
  const struct pollyufc_tuning_hooks *hooks = &tuner->options->hooks;
  if (!tuner->has_asked_polly && hooks->schedule_with_polly &&
      !pollyufc_predict_stall(tuner->study->problem, false))
    tuner->polly = hooks->schedule_with_polly(hooks->user);
  tuner->has_asked_polly = true;
  if (tuner->polly)
    enter(tuner, contest, POLLYUFC_STRATEGY_POLLY, tuner->polly);
}

static void hold_contest(struct tuner *tuner, struct contest *contest) {
  const struct pollyufc_subject *leader = pollyufc_group_leader(tuner->study, contest->nest);
  isl_schedule *original = tuner->study->problem->original;
  for (unsigned s = 0; s < POLLYUFC_STRATEGY_COUNT; s++)
    contest->seconds[s] = INFINITY;
  contest->ignores_traffic = leader->depth == 0;
  bool in_time = enter(tuner, contest, POLLYUFC_STRATEGY_ORIGINAL, original);
  if (in_time && !isfinite(contest->seconds[POLLYUFC_STRATEGY_ORIGINAL])) {
    contest->ignores_traffic = true;
    tuner->choice.note = MODEL_NOTE;
    in_time = enter(tuner, contest, POLLYUFC_STRATEGY_ORIGINAL, original);
  }
  if (leader->depth < 2 || (leader->instances < MIN_INSTANCES && !tuner->options->forces_strategy))
    return;
  for (unsigned s = POLLYUFC_STRATEGY_INTERCHANGED; in_time && s < POLLYUFC_STRATEGY_POLLY; s++)
    in_time = enter(tuner, contest, s, NULL);
  if (in_time && needs_polly(tuner, contest))
    enter_polly(tuner, contest);
}

static __isl_give isl_schedule *append(__isl_take isl_schedule *earlier,
                                       __isl_take isl_schedule *later) {
  return earlier ? isl_schedule_sequence(earlier, later) : later;
}

/* Adds a candidate to the SCoP's schedule, unless it fails the check against the dependences. */
static bool adopt(struct tuner *tuner, const struct pollyufc_candidate *candidate) {
  const struct pollyufc_study *study = tuner->study;
  struct pollyufc_choice *choice = &tuner->choice;
  struct pollyufc_packs packs = {0}, same_packs = {0};
  struct pollyufc_quota step = begin_step(tuner);
  isl_schedule *schedule =
      pollyufc_candidate_build(study, candidate, tuner->options, choice->packs.count, &packs);
  isl_schedule *modelled =
      pollyufc_candidate_build(study, candidate, NULL, choice->packs.count, &same_packs);
  bool legal = modelled && (candidate->strategy == POLLYUFC_STRATEGY_ORIGINAL ||
                            pollyufc_schedule_is_legal(schedule, study->problem->dependences));
  pollyufc_packs_clear(&same_packs);
  if (!end_step(tuner, step) || !legal) {
    isl_schedule_free(schedule);
    isl_schedule_free(modelled);
    pollyufc_packs_clear(&packs);
    return false;
  }
  choice->schedule = append(choice->schedule, schedule);
  choice->modelled = append(choice->modelled, modelled);
  for (unsigned p = 0; p < packs.count; p++)
    choice->packs.packs[choice->packs.count++] = packs.packs[p];
  return true;
}

/* The nest that gains the most decides at which sizes the new code runs. */
static void record(struct tuner *tuner, const struct contest *contest,
                   enum pollyufc_strategy winner) {
  struct pollyufc_choice *choice = &tuner->choice;
  double seconds = isfinite(contest->seconds[winner]) ? contest->seconds[winner] : 0;
  choice->strategies |= 1u << winner;
  choice->chosen_seconds += seconds;
  for (unsigned s = 0; s < POLLYUFC_STRATEGY_COUNT; s++)
    if (isfinite(contest->seconds[s])) {
      tuner->tried |= 1u << s;
      tuner->changes_seconds[s] += contest->seconds[s] - seconds;
    }
  double gain = contest->seconds[POLLYUFC_STRATEGY_ORIGINAL] - seconds;
  const struct pollyufc_kernel *kernel = leading_kernel(tuner, &contest->candidates[winner]);
  if (!kernel || gain <= tuner->longest_gain_seconds || tuner->options->forces_strategy)
    return;
  tuner->longest_gain_seconds = gain;
  isl_set_free(choice->worthwhile);
  choice->worthwhile =
      pollyufc_worthwhile_sizes(tuner->study, &contest->candidates[winner].recipe, kernel);
}

static bool tune_nest(struct tuner *tuner, pollyufc_group nest) {
  struct contest contest = {.nest = nest};
  hold_contest(tuner, &contest);
  enum pollyufc_strategy winner;
  while (!adopt(tuner, &contest.candidates[winner = find_winner(tuner, &contest)])) {
    if (winner == POLLYUFC_STRATEGY_ORIGINAL)
      return false;
    contest.seconds[winner] = INFINITY;
  }
  record(tuner, &contest, winner);
  return true;
}

static void keep_original(struct pollyufc_choice *choice) {
  choice->schedule = isl_schedule_free(choice->schedule);
  choice->modelled = isl_schedule_free(choice->modelled);
  choice->worthwhile = isl_set_free(choice->worthwhile);
  pollyufc_packs_clear(&choice->packs);
  choice->strategies = 1u << POLLYUFC_STRATEGY_ORIGINAL;
}

static void tune_nests(struct tuner *tuner) {
  const struct pollyufc_study *study = tuner->study;
  struct pollyufc_choice *choice = &tuner->choice;
  pollyufc_group rest = UINT64_MAX >> (MAX_STATEMENTS - study->subject_count);
  while (rest) {
    pollyufc_group nest = pollyufc_group_in_loop(study, rest, pollyufc_group_first(rest), 0);
    if (!tune_nest(tuner, nest))
      break;
    rest &= ~nest;
  }
  for (unsigned s = 0; !rest && s < POLLYUFC_STRATEGY_COUNT; s++)
    choice->seconds[s] =
        tuner->tried >> s & 1 ? choice->chosen_seconds + tuner->changes_seconds[s] : 0;
  if (rest || choice->strategies == 1u << POLLYUFC_STRATEGY_ORIGINAL)
    keep_original(choice);
}

static struct pollyufc_choice tune(const struct pollyufc_problem *problem,
                                   const struct pollyufc_tuning_options *options) {
  struct pollyufc_choice kept = {.strategies = 1u << POLLYUFC_STRATEGY_ORIGINAL,
                                 .note = LIMIT_NOTE};
  struct pollyufc_quota step =
      pollyufc_step_begin(isl_schedule_get_ctx(problem->original), options->quota);
  struct pollyufc_study *study = pollyufc_study_make(problem);
  struct tuner tuner = {study, options, .arranger = pollyufc_arranger_make(study)};
  if (!pollyufc_step_end(step))
    kept.note = QUOTA_NOTE;
  else if (study && tuner.arranger) {
    tune_nests(&tuner);
    kept = tuner.choice;
    kept.assumed_length = pollyufc_assumed_length(problem);
  }
  isl_schedule_free(tuner.polly);
  pollyufc_arranger_free(tuner.arranger);
  pollyufc_study_free(study);
  return kept;
}

/* Tunes for these sizes only, at which there are fewer dependences. */
static struct pollyufc_choice tune_within(struct pollyufc_problem problem,
                                          struct pollyufc_tuning_options options,
                                          __isl_take isl_set *sizes) {
  problem.context = isl_set_intersect(isl_set_copy(problem.context), isl_set_copy(sizes));
  problem.dependences =
      isl_union_map_intersect_params(isl_union_map_copy(problem.dependences), isl_set_copy(sizes));
  options.hooks.schedule_with_polly = NULL; /* Polly would still see them all, and stall. */
  struct pollyufc_choice choice = tune(&problem, &options);
  isl_set_free(problem.context);
  isl_union_map_free(problem.dependences);
  choice.worthwhile = choice.worthwhile ? isl_set_intersect(choice.worthwhile, sizes) : sizes;
  return choice;
}

struct pollyufc_choice pollyufc_tune(const struct pollyufc_problem *problem,
                                     const struct pollyufc_tuning_options *options) {
  isl_set *apart = pollyufc_assume_rows_apart(problem);
  return apart ? tune_within(*problem, *options, apart) : tune(problem, options);
}

void pollyufc_choice_clear(struct pollyufc_choice *choice) { keep_original(choice); }
