#include "client/curve.h"

#include "client/link.h"
#include "client/state.h"
#include "support/assert.h"
#include "support/hash.h"
#include "support/memory.h"

#include <math.h>
#include <string.h>

enum { MOST_CURVES = 256 }; /* Of one region. Later estimates take the nearest. */

/* Curves whose times are this close at every point are the same. */
static const double ALIKE = 0.003;

static struct pollyufc_plan *region_plan(const struct pollyufc_region_info *region,
                                         const struct pollyufc_region_key *key) {
  const struct pollyufc_machine *machine = region->machine;
  struct pollyufc_execution execution = {
      .sizes = key->sizes, .threads = key->threads, .warm_arrays = key->warm_arrays};
  if (region->summary)
    return pollyufc_plan_make(region->summary, region->core, &execution, machine, &region->policy);
  if (region->source == POLLYUFC_SOURCE_LIBRARY)
    return pollyufc_plan_make_for_call(&region->routine, &execution, machine, &region->policy);
  struct pollyufc_work work = pollyufc_work_from_counts(
      machine, pollyufc_mark_figure(key->sizes, POLLYUFC_MARK_FLOPS),
      pollyufc_mark_figure(key->sizes, POLLYUFC_MARK_BYTES), key->threads);
  return pollyufc_plan_make_for_work(&work, machine, &region->policy);
}

/* The work of `copies` executions side by side. */
static struct pollyufc_work work_multiply(const struct pollyufc_work *work, unsigned copies) {
  struct pollyufc_work total = *work;
  for (unsigned i = 1; i < copies; i++)
    total = pollyufc_work_sum((struct pollyufc_work[]){total, *work}, 2);
  total.threads = work->threads * copies;
  return total;
}

/* One core cannot saturate the memory, but the processes of a socket together can. Whether they run
 * at the same moment is unknown, so each point has the longer time of the two cases. */
static void works_predict(struct pollyufc_cost_curve *curve, const struct pollyufc_machine *machine,
                          const struct pollyufc_work *works, unsigned count, unsigned copies) {
  pollyufc_cost_curve_predict(curve, machine, works, count);
  if (copies == 1)
    return;
  struct pollyufc_work all[POLLYUFC_MAX_STATEMENTS];
  for (unsigned i = 0; i < count; i++)
    all[i] = work_multiply(&works[i], copies);
  struct pollyufc_cost_curve crowded = *curve;
  pollyufc_cost_curve_predict(&crowded, machine, all, count);
  for (unsigned i = 0; i < curve->count; i++) {
    curve->seconds[i] = fmax(curve->seconds[i], crowded.seconds[i]);
    curve->joules[i] = curve->seconds[i] * crowded.joules[i] / crowded.seconds[i];
  }
}

static void counts_predict(struct pollyufc_cost_curve *curve,
                           const struct pollyufc_machine *machine, double flops, double dram_bytes,
                           unsigned threads) {
  struct pollyufc_work work = pollyufc_work_from_counts(machine, flops, dram_bytes, threads);
  pollyufc_cost_curve_predict(curve, machine, &work, 1);
}

/* A thread that waits draws the power of one that computes. */
const struct pollyufc_outside *pollyufc_outside_get(const struct pollyufc_machine *machine,
                                                    unsigned threads) {
  static struct pollyufc_outside *list;
  threads = threads < machine->cores ? threads : machine->cores;
  for (struct pollyufc_outside *outside = list; outside; outside = outside->next)
    if (outside->machine == machine && outside->threads == threads)
      return outside;
  struct pollyufc_outside *outside = pollyufc_allocate(sizeof *outside);
  if (!outside)
    return NULL;
  *outside = (struct pollyufc_outside){.next = list, .machine = machine, .threads = threads};
  pollyufc_cost_curve_init(&outside->model, machine);
  outside->truth = outside->waiting_truth = outside->model;
  counts_predict(&outside->model, machine, 0, 1e9, threads);
  if (pollyufc_state.is_tracing || pollyufc_state_is_simulated()) {
    counts_predict(&outside->truth, pollyufc_state_truth(machine), 0, 1e9, threads);
    counts_predict(&outside->waiting_truth, pollyufc_state_truth(machine), 1e9, 0, threads);
  }
  return list = outside;
}

static unsigned power_of_two_above(unsigned count) {
  unsigned power = 1;
  while (power < count && power < 1U << 30)
    power *= 2;
  return power;
}

/* Threads count in powers of two, so that a pool that starts up makes few keys. */
unsigned pollyufc_region_copies(const struct pollyufc_region_info *region, unsigned threads) {
  uint64_t callers =
      power_of_two_above(atomic_load_explicit(&region->thread_count, memory_order_relaxed));
  uint64_t copies = callers * pollyufc_state.settings.node_ranks;
  uint64_t crowd = callers + pollyufc_link_neighbour_threads() / threads;
  uint64_t most = region->machine->cores > threads ? region->machine->cores / threads : 1;
  copies = crowd > copies ? power_of_two_above(crowd) : copies;
  return copies < most ? copies : most;
}

static double point_ratio(const struct pollyufc_region_curve *curve, enum pollyufc_outlook outlook,
                          unsigned point) {
  return 1.0 + atomic_load_explicit(&curve->slowdowns[outlook][point], memory_order_relaxed);
}

double pollyufc_curve_ratio(const struct pollyufc_region_curve *curve,
                            enum pollyufc_outlook outlook, uint32_t cap_khz) {
  return point_ratio(curve, outlook, pollyufc_cost_curve_point(&curve->model, cap_khz));
}

/* The clock says nothing of power, which stays the profile's. */
void pollyufc_curve_add(struct pollyufc_cost_curve *sum, const struct pollyufc_region_curve *curve,
                        enum pollyufc_outlook outlook, double seconds) {
  for (unsigned i = 0; i < sum->count; i++) {
    double ratio = point_ratio(curve, outlook == POLLYUFC_SAFE ? POLLYUFC_LIKELY : outlook, i);
    double stretched_seconds = seconds * ratio;
    sum->doubt_seconds[i] += (float)(seconds * (point_ratio(curve, outlook, i) - ratio));
    sum->seconds[i] += stretched_seconds;
    sum->joules[i] += stretched_seconds * curve->watts[i];
  }
}

static uint32_t cap_choose(const struct pollyufc_cost_curve *curve,
                           const struct pollyufc_region_info *region) {
  return region->machine->uncalibrated ? curve->max_khz
                                       : pollyufc_cost_curve_choose(curve, &region->policy, 0);
}

static uint32_t outlook_choose(const struct pollyufc_region_curve *curve,
                               const struct pollyufc_region_info *region,
                               enum pollyufc_outlook outlook) {
  struct pollyufc_cost_curve costs;
  pollyufc_cost_curve_init(&costs, region->machine);
  pollyufc_curve_add(&costs, curve, outlook, 1);
  return cap_choose(&costs, region);
}

void pollyufc_curve_revise(struct pollyufc_region_curve *curve,
                           const struct pollyufc_region_info *region, enum pollyufc_news news) {
  struct pollyufc_learner *learner = &curve->learner;
  const struct pollyufc_cost_curve *model = &curve->model;
  pollyufc_belief_revise(&learner->belief, model, curve->basis, &learner->evidence);
  for (unsigned outlook = 0; outlook < POLLYUFC_OUTLOOKS; outlook++)
    for (unsigned i = 0; i < model->count; i++)
      atomic_store_explicit(&curve->slowdowns[outlook][i], learner->belief.slowdowns[outlook][i],
                            memory_order_relaxed);
  bool is_known = learner->belief.confidence != POLLYUFC_CONFIDENCE_NONE;
  uint32_t cap_khz = is_known ? outlook_choose(curve, region, POLLYUFC_SAFE) : model->max_khz;
  uint32_t trial_khz = outlook_choose(curve, region, POLLYUFC_HOPEFUL);
  curve->is_known = is_known;
  curve->cap_khz = cap_khz;
  curve->trial_khz = trial_khz < cap_khz ? trial_khz : 0;
  pollyufc_search_follow(&learner->search, &learner->belief, news,
                         pollyufc_cost_curve_point(model, cap_khz),
                         pollyufc_cost_curve_point(model, trial_khz));
}

/* What a cap costs follows from how fast the last cache and the memory are under it. */
static enum pollyufc_confidence model_basis(const struct pollyufc_machine *machine) {
  const struct pollyufc_level_speed *speeds[] = {
      &machine->speeds[machine->hierarchy.level_count - 1], &machine->speeds[POLLYUFC_DRAM]};
  for (unsigned i = 0; pollyufc_state.settings.guard && i < 2; i++)
    if (pollyufc_machine_basis(machine, &speeds[i]->core_bytes_per_second) ==
        POLLYUFC_BASIS_ASSUMED)
      return POLLYUFC_CONFIDENCE_ASSUMED;
  return POLLYUFC_CONFIDENCE_MODEL;
}

/* Adds a copy of `wanted` that draws the power of `power`. NULL without memory. */
static struct pollyufc_region_curve *curve_make(struct pollyufc_region_info *region,
                                                const struct pollyufc_region_curve *wanted,
                                                const struct pollyufc_cost_curve *power) {
  struct pollyufc_region_curve *curve = pollyufc_allocate(sizeof *curve);
  if (!curve)
    return NULL;
  memcpy(curve, wanted, sizeof *curve);
  curve->basis = region->source == POLLYUFC_SOURCE_LEARNED ? POLLYUFC_CONFIDENCE_NONE
                                                           : model_basis(region->machine);
  for (unsigned i = 0; i < power->count; i++)
    curve->watts[i] = (float)(power->joules[i] / power->seconds[i]);
  pollyufc_curve_revise(curve, region, POLLYUFC_NEWS_DOUBT);
  curve->next = region->curves;
  return region->curves = curve;
}

/* Work that computes saves the least power under a cap. */
struct pollyufc_region_curve *pollyufc_mark_curve_get(struct pollyufc_region_info *region,
                                                      const struct pollyufc_outside *outside) {
  for (struct pollyufc_region_curve *curve = region->curves; curve; curve = curve->next)
    if (curve->outside == outside)
      return curve;
  struct pollyufc_cost_curve power = outside->model;
  counts_predict(&power, region->machine, 1e9, 0, outside->threads);
  return curve_make(
      region, &(struct pollyufc_region_curve){.outside = outside, .model = outside->model}, &power);
}

static double curves_distance(const struct pollyufc_cost_curve *a,
                              const struct pollyufc_cost_curve *b) {
  double distance = 0;
  for (unsigned i = 0; i < a->count; i++)
    distance = fmax(distance, fabs(a->seconds[i] / b->seconds[i] - 1));
  return distance;
}

/* The region's curve that is like `wanted`, which is copied if there is none. NULL without memory.
 */
static struct pollyufc_region_curve *curve_get(struct pollyufc_region_info *region,
                                               const struct pollyufc_region_curve *wanted) {
  struct pollyufc_region_curve *nearest = NULL;
  double least = INFINITY;
  unsigned count = 0;
  for (struct pollyufc_region_curve *curve = region->curves; curve; curve = curve->next, count++) {
    double distance = curves_distance(&curve->model, &wanted->model);
    if (curve->outside != wanted->outside || cap_choose(&curve->model, region) != wanted->cap_khz)
      distance += 2 * ALIKE;
    if (curve->phase == wanted->phase && distance < least) {
      least = distance;
      nearest = curve;
    }
  }
  if (nearest && (least <= ALIKE || count >= MOST_CURVES))
    return nearest;
  return curve_make(region, wanted, &wanted->model);
}

static struct pollyufc_figures visit_figures(const struct pollyufc_region_info *region,
                                             const struct pollyufc_plan *plan, unsigned phase) {
  double visits = plan->phase_visits[phase];
  struct pollyufc_figures figures = {.seconds = plan->phase_seconds[phase] / visits};
  const struct pollyufc_stage *stage = &plan->stages[plan->stage_of_phase[phase]];
  if (figures.seconds > 0)
    figures.joules = stage->capped.joules * figures.seconds / stage->uncapped.seconds;
  unsigned count = region->summary ? pollyufc_summary_statement_count(region->summary) : 1;
  for (unsigned i = 0; i < count; i++)
    if (!region->summary || pollyufc_summary_statement_phase(region->summary, i) == phase) {
      struct pollyufc_class class = pollyufc_classify(region->machine, &plan->statements[i], 1);
      figures.flops += class.flops / visits;
      figures.dram_bytes += class.dram_bytes / visits;
    }
  return figures;
}

/* An estimate in the making. */
struct evaluation {
  struct pollyufc_region_info *region;
  const struct pollyufc_region_key *key;
  const struct pollyufc_plan *plan;
  const struct pollyufc_outside *outside; /* NULL for the trace, which needs no curves. */
  struct pollyufc_cost_curve *truths;
  struct pollyufc_phase_estimate phases[POLLYUFC_MAX_PHASES];
};

static bool evaluation_fill_stage(struct evaluation *evaluation,
                                  const struct pollyufc_stage *stage) {
  struct pollyufc_region_info *region = evaluation->region;
  POLLYUFC_ASSERT(stage->first_phase + stage->phase_count <= region->phase_count);
  struct pollyufc_region_curve wanted = {.outside = evaluation->outside};
  pollyufc_cost_curve_init(&wanted.model, region->machine);
  struct pollyufc_cost_curve truth = wanted.model;
  works_predict(&wanted.model, region->machine, stage->works, stage->work_count,
                evaluation->key->copies);
  wanted.cap_khz = cap_choose(&wanted.model, region);
  if (evaluation->truths)
    works_predict(&truth, pollyufc_state_truth(region->machine), stage->works, stage->work_count,
                  evaluation->key->copies);
  for (unsigned i = stage->first_phase; i < stage->first_phase + stage->phase_count; i++) {
    wanted.phase = i;
    evaluation->phases[i] = (struct pollyufc_phase_estimate){
        .stage_phases = ((UINT64_C(1) << stage->phase_count) - 1) << stage->first_phase,
        .model_cap_khz = wanted.cap_khz,
        .compute_bound = stage->roofline.compute_bound,
        .visit_count = evaluation->plan->phase_visits[i],
        .visit = visit_figures(region, evaluation->plan, i),
        .curve = evaluation->outside ? curve_get(region, &wanted) : NULL,
    };
    if (evaluation->truths)
      evaluation->truths[i] = truth;
    if (evaluation->outside && !evaluation->phases[i].curve)
      return false;
  }
  return true;
}

static bool evaluation_fill(struct evaluation *evaluation, enum pollyufc_purpose purpose) {
  const struct pollyufc_region_info *region = evaluation->region;
  if (purpose == POLLYUFC_FOR_CHOICE)
    evaluation->outside =
        pollyufc_outside_get(region->machine, evaluation->key->threads * evaluation->key->copies);
  if (pollyufc_state_is_simulated())
    evaluation->truths = pollyufc_allocate(region->phase_count * sizeof *evaluation->truths);
  bool is_whole = (evaluation->outside || purpose != POLLYUFC_FOR_CHOICE) &&
                  (evaluation->truths || !pollyufc_state_is_simulated());
  for (unsigned i = 0; is_whole && i < evaluation->plan->stage_count; i++)
    is_whole = evaluation_fill_stage(evaluation, &evaluation->plan->stages[i]);
  return is_whole;
}

bool pollyufc_curve_evaluate(struct pollyufc_region_estimate *estimate,
                             struct pollyufc_region_info *region,
                             const struct pollyufc_region_key *key, enum pollyufc_purpose purpose) {
  struct pollyufc_plan *plan = region_plan(region, key);
  struct evaluation evaluation = {.region = region, .key = key, .plan = plan};
  bool is_made = plan && evaluation_fill(&evaluation, purpose);
  pollyufc_free(is_made ? estimate->truths : evaluation.truths);
  if (is_made) {
    estimate->key = *key;
    estimate->key_hash =
        pollyufc_hash(key->sizes, region->size_count * sizeof *key->sizes) + key->warm_arrays;
    estimate->seconds = plan->seconds;
    estimate->truths = evaluation.truths;
    memcpy(estimate->phases, evaluation.phases, region->phase_count * sizeof *evaluation.phases);
  }
  pollyufc_free(plan);
  return is_made;
}
