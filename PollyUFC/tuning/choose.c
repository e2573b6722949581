#include "tuning/tuning.h"

#include "tuning/candidate.h"
#include "tuning/debug.h"
#include "tuning/legality.h"
#include "tuning/pack.h"
#include "tuning/price.h"
#include "tuning/profitability.h"
#include "tuning/rows.h"
#include "tuning/sizes.h"
#include "tuning/step.h"

#include <math.h>
#include <string.h>

/* A smaller nest is over before a better schedule could tell. */
enum { MIN_INSTANCES = 2048 };

/* The share of the best time so far that a candidate has to get under. docs/tuning.md has the
 * measurements. The search for a kernel has already made jamming pay for itself. */
static const double GAIN_OVER_ORIGINAL = 0.85;
static const double GAINS_OVER_SIMPLER[POLLYUFC_STRATEGY_COUNT] = {
    [POLLYUFC_STRATEGY_INTERCHANGED] = 1,   [POLLYUFC_STRATEGY_JAMMED] = 1,
    [POLLYUFC_STRATEGY_STRIP_MINED] = 0.97, [POLLYUFC_STRATEGY_TILED] = 0.97,
    [POLLYUFC_STRATEGY_PACKED] = 0.97,      [POLLYUFC_STRATEGY_TIME_TILED] = 0.97,
    [POLLYUFC_STRATEGY_FUSED] = 0.97,       [POLLYUFC_STRATEGY_BLOCKED] = 0.97,
    [POLLYUFC_STRATEGY_POLLY] = 0.6};
/* Prices take every kernel to keep its ports busy. Only a micro-kernel does. With AVX-512 its
 * panels outgrow L1, and the price misses that they are fetched ahead. */
static const double MICRO_KERNEL_GAIN = 1.6, WIDE_MICRO_KERNEL_GAIN = 3.2;

static const char QUOTA_NOTE[] =
    "the search ran out of its quota, and kept the best schedule so far";
static const char LIMIT_NOTE[] = "it has too many statements or loops to be rescheduled";
static const char MODEL_NOTE[] =
    "its traffic could not be modelled, so only core time was compared";

struct tuner {
  const struct pollyufc_scop *scop;
  const struct pollyufc_tuning_options *options;
  struct pollyufc_distributor distributor;
  bool has_asked_polly;
  isl_schedule *polly;
  double longest_gain_seconds;
  double changes_seconds[POLLYUFC_STRATEGY_COUNT]; /* Over the chosen ones, where it was tried. */
  unsigned tried;
  struct pollyufc_choice choice;
};

/* The candidates of one nest. */
struct candidates {
  pollyufc_stmt_set nest;
  bool ignores_traffic;
  struct pollyufc_candidate list[POLLYUFC_STRATEGY_COUNT];
  double seconds[POLLYUFC_STRATEGY_COUNT]; /* Infinite for those that are out. */
};

static struct pollyufc_quota begin_step(const struct tuner *tuner) {
  return pollyufc_step_begin(tuner->scop->ctx, tuner->options->quota);
}

static bool end_step(struct tuner *tuner, struct pollyufc_quota step) {
  bool finished = pollyufc_step_end(step);
  if (!finished)
    tuner->choice.note = QUOTA_NOTE;
  return finished;
}

/* Plans and prices one candidate. Returns false if that ran out of the quota. */
static bool enter(struct tuner *tuner, struct candidates *candidates,
                  enum pollyufc_strategy strategy, __isl_keep isl_schedule *baseline) {
  struct pollyufc_candidate *candidate = &candidates->list[strategy];
  *candidate = (struct pollyufc_candidate){strategy, baseline, .nest = candidates->nest};
  struct pollyufc_packs packs = {0};
  double cycles[MAX_STATEMENTS] = {0};
  isl_schedule *modelled = NULL;
  struct pollyufc_quota step = begin_step(tuner);
  if (baseline || pollyufc_candidate_plan(tuner->scop, &tuner->distributor, candidate))
    modelled = pollyufc_candidate_build(tuner->scop, candidate, NULL, 0, &packs);
  if (modelled)
    pollyufc_candidate_cycles(tuner->scop, candidate, modelled, cycles);
  bool finished = end_step(tuner, step);
  struct pollyufc_prediction price = {.seconds = INFINITY};
  if (finished && modelled)
    price = candidates->ignores_traffic ? pollyufc_price_core(tuner->scop, candidates->nest, cycles)
                                        : pollyufc_price(tuner->scop, modelled, &packs, cycles);
  candidates->seconds[strategy] = price.seconds;
  if (tuner->options->debug)
    pollyufc_debug_candidate(tuner->options->debug, tuner->scop, candidate, &price);
  isl_schedule_free(modelled);
  pollyufc_packs_clear(&packs);
  return finished;
}

static const struct pollyufc_kernel *dominant_kernel(const struct tuner *tuner,
                                                     const struct pollyufc_candidate *candidate) {
  const struct pollyufc_stmt *dominant = pollyufc_stmts_dominant(tuner->scop, candidate->nest);
  return pollyufc_parts_kernel(candidate->distribution, dominant - tuner->scop->stmts);
}

static double gain_over_simpler(const struct tuner *tuner,
                                const struct pollyufc_candidate *candidate) {
  const struct pollyufc_kernel *kernel = dominant_kernel(tuner, candidate);
  const struct pollyufc_target *target = &tuner->scop->input->target;
  if (!kernel || !pollyufc_kernel_is_micro(kernel))
    return GAINS_OVER_SIMPLER[candidate->strategy];
  return target->widest_vector_bytes < 64 ? MICRO_KERNEL_GAIN : WIDE_MICRO_KERNEL_GAIN;
}

static enum pollyufc_strategy find_winner(const struct tuner *tuner,
                                          const struct candidates *candidates) {
  const double *seconds = candidates->seconds;
  enum pollyufc_strategy winner = POLLYUFC_STRATEGY_ORIGINAL;
  if (tuner->options->forces_strategy)
    return isfinite(seconds[tuner->options->strategy]) ? tuner->options->strategy : winner;
  for (enum pollyufc_strategy s = winner + 1; s < POLLYUFC_STRATEGY_COUNT; s++) {
    if (isfinite(seconds[s]) &&
        seconds[s] < fmin(seconds[POLLYUFC_STRATEGY_ORIGINAL] * GAIN_OVER_ORIGINAL,
                          seconds[winner] * gain_over_simpler(tuner, &candidates->list[s])))
      winner = s;
  }
  return winner;
}

/* Polly's scheduler takes most of a compile. It is worth asking where the busiest statement is left
 * in a scalar loop that is neither jammed nor free of the loops around it. */
static bool needs_polly(const struct tuner *tuner, const struct candidates *candidates) {
  if (tuner->options->forces_strategy)
    return tuner->options->strategy == POLLYUFC_STRATEGY_POLLY;
  const struct pollyufc_kernel *kernel =
      dominant_kernel(tuner, &candidates->list[POLLYUFC_STRATEGY_JAMMED]);
  return !kernel ||
         (kernel->band->level > 0 && kernel->lanes == 1 && !pollyufc_kernel_is_jammed(kernel));
}

static void enter_polly(struct tuner *tuner, struct candidates *candidates) {
  const struct pollyufc_tuning_hooks *hooks = &tuner->options->hooks;
  if (!tuner->has_asked_polly && hooks->schedule_with_polly &&
      !pollyufc_predict_stall(tuner->scop->input, false))
    tuner->polly = hooks->schedule_with_polly(hooks->user);
  tuner->has_asked_polly = true;
  if (tuner->polly)
    enter(tuner, candidates, POLLYUFC_STRATEGY_POLLY, tuner->polly);
}

/* Two levels of tiles are the dearest to price, and seldom beat one. The sweeps of a time step gain
 * more from time tiles, if they can have them. */
static bool is_worth_trying(const struct tuner *tuner, const struct candidates *candidates,
                            enum pollyufc_strategy strategy) {
  const struct pollyufc_stmt *dominant = pollyufc_stmts_dominant(tuner->scop, candidates->nest);
  if (tuner->options->forces_strategy && tuner->options->strategy == strategy)
    return true;
  if (tuner->scop->input->is_sweeps)
    return pollyufc_strategy_is_for_sweeps(strategy);
  if (pollyufc_strategy_is_for_sweeps(strategy))
    return dominant->depth > 2 && pollyufc_stmt_is_repeated(dominant) &&
           !isfinite(candidates->seconds[POLLYUFC_STRATEGY_TIME_TILED]);
  return strategy != POLLYUFC_STRATEGY_TILED_TWICE;
}

static void enter_candidates(struct tuner *tuner, struct candidates *candidates) {
  const struct pollyufc_stmt *dominant = pollyufc_stmts_dominant(tuner->scop, candidates->nest);
  isl_schedule *original = tuner->scop->input->nest->schedule;
  for (unsigned s = 0; s < POLLYUFC_STRATEGY_COUNT; s++)
    candidates->seconds[s] = INFINITY;
  candidates->ignores_traffic = dominant->depth == 0;
  bool in_time = enter(tuner, candidates, POLLYUFC_STRATEGY_ORIGINAL, original);
  if (in_time && !isfinite(candidates->seconds[POLLYUFC_STRATEGY_ORIGINAL])) {
    candidates->ignores_traffic = true;
    tuner->choice.note = MODEL_NOTE;
    in_time = enter(tuner, candidates, POLLYUFC_STRATEGY_ORIGINAL, original);
  }
  if (dominant->depth < 2 ||
      (dominant->instances < MIN_INSTANCES && !tuner->options->forces_strategy))
    return;
  for (unsigned s = POLLYUFC_STRATEGY_INTERCHANGED; in_time && s < POLLYUFC_STRATEGY_POLLY; s++)
    if (is_worth_trying(tuner, candidates, s))
      in_time = enter(tuner, candidates, s, NULL);
  if (in_time && !dominant->window && is_worth_trying(tuner, candidates, POLLYUFC_STRATEGY_POLLY) &&
      needs_polly(tuner, candidates))
    enter_polly(tuner, candidates);
}

static __isl_give isl_schedule *append(__isl_take isl_schedule *earlier,
                                       __isl_take isl_schedule *later) {
  return earlier ? isl_schedule_sequence(earlier, later) : later;
}

/* Adds a candidate to the SCoP's schedule, unless it fails the check against the dependences. */
static bool adopt(struct tuner *tuner, const struct pollyufc_candidate *candidate) {
  const struct pollyufc_scop *scop = tuner->scop;
  struct pollyufc_choice *choice = &tuner->choice;
  struct pollyufc_packs packs = {0}, same_packs = {0};
  struct pollyufc_quota step = begin_step(tuner);
  isl_schedule *schedule =
      pollyufc_candidate_build(scop, candidate, tuner->options, choice->packs.count, &packs);
  isl_schedule *modelled =
      pollyufc_candidate_build(scop, candidate, NULL, choice->packs.count, &same_packs);
  bool legal = modelled && (candidate->strategy == POLLYUFC_STRATEGY_ORIGINAL ||
                            pollyufc_schedule_is_legal(schedule, scop->input->dependences));
  pollyufc_packs_clear(&same_packs);
  if (!end_step(tuner, step) || !legal) {
    isl_schedule_free(schedule);
    isl_schedule_free(modelled);
    pollyufc_packs_clear(&packs);
    return false;
  }
  choice->schedule = append(choice->schedule, schedule);
  choice->modelled = append(choice->modelled, modelled);
  POLLYUFC_ASSERT(choice->packs.count + packs.count <= POLLYUFC_TUNING_MAX_PACKS);
  for (unsigned p = 0; p < packs.count; p++)
    choice->packs.packs[choice->packs.count++] = packs.packs[p];
  return true;
}

/* The nest that gains the most decides at which sizes the new code runs. */
static void record(struct tuner *tuner, const struct candidates *candidates,
                   enum pollyufc_strategy winner) {
  struct pollyufc_choice *choice = &tuner->choice;
  double seconds = isfinite(candidates->seconds[winner]) ? candidates->seconds[winner] : 0;
  choice->strategies |= 1u << winner;
  choice->chosen_seconds += seconds;
  for (unsigned s = 0; s < POLLYUFC_STRATEGY_COUNT; s++)
    if (isfinite(candidates->seconds[s])) {
      tuner->tried |= 1u << s;
      tuner->changes_seconds[s] += candidates->seconds[s] - seconds;
    }
  double gain = candidates->seconds[POLLYUFC_STRATEGY_ORIGINAL] - seconds;
  const struct pollyufc_kernel *kernel = dominant_kernel(tuner, &candidates->list[winner]);
  if ((!kernel && !pollyufc_strategy_is_for_sweeps(winner)) ||
      gain <= tuner->longest_gain_seconds || tuner->options->forces_strategy)
    return;
  tuner->longest_gain_seconds = gain;
  isl_set_free(choice->profitable);
  choice->profitable = pollyufc_profitable_sizes(tuner->scop, &candidates->list[winner], kernel);
}

static bool tune_nest(struct tuner *tuner, pollyufc_stmt_set nest) {
  struct candidates candidates = {.nest = nest};
  FILE *debug = tuner->options->debug;
  if (debug)
    pollyufc_debug_nest(debug, tuner->scop, nest);
  enter_candidates(tuner, &candidates);
  enum pollyufc_strategy winner;
  while (!adopt(tuner, &candidates.list[winner = find_winner(tuner, &candidates)])) {
    if (debug)
      fprintf(debug, "  dropped %s: it is illegal, or ran out of the quota\n",
              pollyufc_strategy_name(winner));
    if (winner == POLLYUFC_STRATEGY_ORIGINAL)
      return false;
    candidates.seconds[winner] = INFINITY;
  }
  if (debug)
    fprintf(debug, "  chose %s\n", pollyufc_strategy_name(winner));
  record(tuner, &candidates, winner);
  return true;
}

static void keep_original(struct pollyufc_choice *choice) {
  choice->schedule = isl_schedule_free(choice->schedule);
  choice->modelled = isl_schedule_free(choice->modelled);
  choice->profitable = isl_set_free(choice->profitable);
  pollyufc_packs_clear(&choice->packs);
  choice->strategies = 1u << POLLYUFC_STRATEGY_ORIGINAL;
}

static void tune_nests(struct tuner *tuner) {
  const struct pollyufc_scop *scop = tuner->scop;
  struct pollyufc_choice *choice = &tuner->choice;
  pollyufc_stmt_set rest = UINT64_MAX >> (MAX_STATEMENTS - scop->stmt_count);
  while (rest) {
    pollyufc_stmt_set nest = pollyufc_stmts_in_loop(scop, rest, pollyufc_stmts_first(rest), 0);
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

static struct pollyufc_choice tune(const struct pollyufc_tuning_input *input,
                                   const struct pollyufc_tuning_options *options) {
  struct pollyufc_choice kept = {.strategies = 1u << POLLYUFC_STRATEGY_ORIGINAL,
                                 .note = LIMIT_NOTE};
  struct pollyufc_quota step =
      pollyufc_step_begin(isl_schedule_get_ctx(input->nest->schedule), options->quota);
  struct pollyufc_arena arena = {0};
  struct pollyufc_scop *scop = pollyufc_scop_make(input, &arena);
  struct tuner tuner = {scop, options, .distributor = {.scop = scop}};
  if (!pollyufc_step_end(step))
    kept.note = QUOTA_NOTE;
  else if (scop) {
    tune_nests(&tuner);
    kept = tuner.choice;
    memcpy(kept.sizes, scop->values, sizeof kept.sizes);
    kept.assumed_length = pollyufc_assumed_length(input);
  }
  isl_schedule_free(tuner.polly);
  pollyufc_scop_clear(scop);
  pollyufc_arena_release(&arena);
  return kept;
}

/* Tunes for these sizes only, at which there are fewer dependences. */
static struct pollyufc_choice tune_within(struct pollyufc_tuning_input input,
                                          struct pollyufc_tuning_options options,
                                          __isl_take isl_set *sizes) {
  input.context = isl_set_intersect(isl_set_copy(input.context), isl_set_copy(sizes));
  input.dependences =
      isl_union_map_intersect_params(isl_union_map_copy(input.dependences), isl_set_copy(sizes));
  options.hooks.schedule_with_polly = NULL; /* Polly would still see them all, and stall. */
  struct pollyufc_choice choice = tune(&input, &options);
  isl_set_free(input.context);
  isl_union_map_free(input.dependences);
  choice.profitable = choice.profitable ? isl_set_intersect(choice.profitable, sizes) : sizes;
  return choice;
}

struct pollyufc_choice pollyufc_tune(const struct pollyufc_tuning_input *input,
                                     const struct pollyufc_tuning_options *options) {
  isl_set *apart = pollyufc_assume_rows_apart(input);
  return apart ? tune_within(*input, *options, apart) : tune(input, options);
}

void pollyufc_choice_clear(struct pollyufc_choice *choice) { keep_original(choice); }
