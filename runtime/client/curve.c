#include "client/curve.h"

#include "client/state.h"
#include "support/assert.h"
#include "support/memory.h"

#include <math.h>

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

/* One core cannot saturate the memory, but a node's ranks together can. Whether they run at the
 * same moment is unknown, so the cap must suit both cases. */
static uint32_t stage_cap_khz(const struct pollyufc_region_info *region,
                              const struct pollyufc_stage *stage, unsigned copies) {
  if (copies == 1 || !stage->work_count)
    return stage->capped.uncore_khz;
  struct pollyufc_work works[POLLYUFC_MAX_STATEMENTS];
  for (unsigned i = 0; i < stage->work_count; i++)
    works[i] = work_multiply(&stage->works[i], copies);
  uint32_t crowded_khz =
      pollyufc_choose_cap_khz(region->machine, &region->policy, works, stage->work_count);
  return crowded_khz > stage->capped.uncore_khz ? crowded_khz : stage->capped.uncore_khz;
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

static void estimate_fill_stage(struct pollyufc_region_estimate *estimate,
                                const struct pollyufc_region_info *region,
                                const struct pollyufc_plan *plan,
                                const struct pollyufc_stage *stage) {
  uint32_t cap_khz = stage_cap_khz(region, stage, estimate->key.copies);
  POLLYUFC_ASSERT(stage->first_phase + stage->phase_count <= region->phase_count);
  for (unsigned i = stage->first_phase; i < stage->first_phase + stage->phase_count; i++)
    estimate->phases[i] = (struct pollyufc_phase_estimate){
        .stage = stage->first_phase,
        .stage_phases = ((UINT64_C(1) << stage->phase_count) - 1) << stage->first_phase,
        .model_cap_khz = cap_khz,
        .cap_khz = cap_khz,
        .compute_bound = stage->roofline.compute_bound,
        .visit_count = plan->phase_visits[i],
        .visit = visit_figures(region, plan, i),
    };
}

bool pollyufc_curve_evaluate(struct pollyufc_region_estimate *estimate,
                             const struct pollyufc_region_info *region,
                             const struct pollyufc_region_key *key) {
  struct pollyufc_plan *plan = region_plan(region, key);
  if (!plan)
    return false;
  estimate->key = *key;
  estimate->seconds = plan->seconds;
  for (unsigned i = 0; i < plan->stage_count; i++)
    estimate_fill_stage(estimate, region, plan, &plan->stages[i]);
  pollyufc_free(pollyufc_state_is_simulated() ? estimate->plan : plan);
  estimate->plan = pollyufc_state_is_simulated() ? plan : NULL;
  return true;
}

/* Code outside the model is taken to compute on one core. */
struct pollyufc_effect pollyufc_curve_simulate(const struct pollyufc_machine *machine,
                                               const struct pollyufc_region_estimate *estimate,
                                               unsigned phase, uint32_t cap_khz) {
  static const struct pollyufc_work computing = {.flops = 1e9, .threads = 1};
  const struct pollyufc_settings *settings = &pollyufc_state.settings;
  const struct pollyufc_machine *truth =
      settings->has_simulated_machine ? &settings->simulated_machine : machine;
  const struct pollyufc_stage *stage =
      estimate ? &estimate->plan->stages[estimate->plan->stage_of_phase[phase]] : NULL;
  bool has_work = stage && estimate->phases[phase].visit.seconds > 0;
  const struct pollyufc_work *works = has_work ? stage->works : &computing;
  unsigned count = has_work ? stage->work_count : 1;
  uint32_t khz = cap_khz ? fmax(truth->uncore_min_khz, fmin(cap_khz, truth->uncore_max_khz))
                         : truth->uncore_max_khz;
  struct pollyufc_prediction capped = pollyufc_predict(truth, works, count, khz);
  struct pollyufc_prediction uncapped =
      pollyufc_predict(truth, works, count, truth->uncore_max_khz);
  return (struct pollyufc_effect){capped.seconds / uncapped.seconds, capped.watts};
}
