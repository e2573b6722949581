#include "model/roofline/plan.h"

#include "support/assert.h"
#include "support/memory.h"

#include <math.h>

/* Copies the statements into `sorted` phase by phase, so that each stage's lie together, and
 * records in `starts` where each phase begins. */
static void statements_sort(const struct pollyufc_summary *summary,
                            const struct pollyufc_work *statements, struct pollyufc_work *sorted,
                            unsigned *starts) {
  unsigned phase_count = pollyufc_summary_phase_count(summary), count = 0;
  for (unsigned phase = 0; phase < phase_count; phase++) {
    starts[phase] = count;
    for (unsigned i = 0; i < pollyufc_summary_statement_count(summary); i++)
      if (pollyufc_summary_statement_phase(summary, i) == phase)
        sorted[count++] = statements[i];
  }
  POLLYUFC_ASSERT(count == pollyufc_summary_statement_count(summary));
  starts[phase_count] = count;
}

static double phase_visits(const struct pollyufc_summary *summary,
                           const struct pollyufc_work *statements, unsigned phase) {
  double visits = 0;
  for (unsigned i = 0; i < pollyufc_summary_statement_count(summary); i++)
    if (pollyufc_summary_statement_phase(summary, i) == phase &&
        pollyufc_summary_statement_starts_phase(summary, i))
      visits += statements[i].instances;
  return fmax(visits, 1);
}

static struct pollyufc_stage stage_make(const struct pollyufc_machine *machine,
                                        const struct pollyufc_policy *policy,
                                        const struct pollyufc_span *span,
                                        const struct pollyufc_work *works, unsigned count) {
  uint32_t cap_khz = pollyufc_choose_cap_khz(machine, policy, works, count);
  return (struct pollyufc_stage){
      .first_phase = span->first_phase,
      .phase_count = span->phase_count,
      .works = works,
      .work_count = count,
      .roofline = pollyufc_classify(machine, works, count),
      .uncapped = pollyufc_predict(machine, works, count, machine->uncore_max_khz),
      .capped = pollyufc_predict(machine, works, count, cap_khz),
  };
}

/* Finds the work of each statement. Its cycles are those of `core` or, if given, `estimated`. */
static struct pollyufc_plan *plan_count(const struct pollyufc_summary *summary,
                                        struct pollyufc_core_table core, const double *estimated,
                                        const struct pollyufc_execution *execution,
                                        const struct pollyufc_machine *machine) {
  unsigned count = pollyufc_summary_statement_count(summary);
  struct pollyufc_plan *plan =
      pollyufc_allocate(sizeof *plan + 2 * count * sizeof *plan->statements);
  struct pollyufc_hierarchy caches = pollyufc_machine_usable_caches(machine);
  if (plan && pollyufc_traffic_estimate(summary, execution, &caches, plan->statements)) {
    for (unsigned i = 0; estimated && i < count; i++)
      plan->statements[i].core_cycles = estimated[i] * plan->statements[i].instances;
    plan->core_from_code = pollyufc_core_table_apply(core, machine->cpu, machine->core_limits,
                                                     plan->statements, count);
    if (pollyufc_work_count_pages(summary, execution, machine, plan->statements))
      return plan;
  }
  pollyufc_free(plan);
  return NULL;
}

/* Divides a plan whose statements are known into stages. */
static void plan_divide(struct pollyufc_plan *plan, const struct pollyufc_summary *summary,
                        const struct pollyufc_machine *machine,
                        const struct pollyufc_policy *policy) {
  struct pollyufc_work *sorted = plan->statements + pollyufc_summary_statement_count(summary);
  unsigned starts[POLLYUFC_MAX_PHASES + 1], phase_count = pollyufc_summary_phase_count(summary);
  statements_sort(summary, plan->statements, sorted, starts);

  struct pollyufc_span spans[POLLYUFC_MAX_PHASES];
  for (unsigned phase = 0; phase < phase_count; phase++) {
    double seconds = pollyufc_predict(machine, sorted + starts[phase],
                                      starts[phase + 1] - starts[phase], machine->uncore_max_khz)
                         .seconds;
    plan->phase_seconds[phase] = seconds;
    plan->seconds += seconds;
    plan->phase_visits[phase] = phase_visits(summary, plan->statements, phase);
    spans[phase] = (struct pollyufc_span){phase, 1, seconds, plan->phase_visits[phase]};
  }

  plan->stage_count = pollyufc_spans_merge(machine, spans, phase_count);
  for (unsigned i = 0; i < plan->stage_count; i++) {
    unsigned first = spans[i].first_phase, end = first + spans[i].phase_count;
    plan->stages[i] =
        stage_make(machine, policy, &spans[i], sorted + starts[first], starts[end] - starts[first]);
    for (unsigned phase = first; phase < end; phase++)
      plan->stage_of_phase[phase] = i;
  }
}

struct pollyufc_plan *pollyufc_plan_make(const struct pollyufc_summary *summary,
                                         struct pollyufc_core_table core,
                                         const struct pollyufc_execution *execution,
                                         const struct pollyufc_machine *machine,
                                         const struct pollyufc_policy *policy) {
  struct pollyufc_plan *plan = plan_count(summary, core, NULL, execution, machine);
  if (plan)
    plan_divide(plan, summary, machine, policy);
  return plan;
}

struct pollyufc_plan *pollyufc_plan_make_for_work(const struct pollyufc_work *work,
                                                  const struct pollyufc_machine *machine,
                                                  const struct pollyufc_policy *policy) {
  struct pollyufc_plan *plan = pollyufc_allocate(sizeof *plan + sizeof *plan->statements);
  if (!plan)
    return NULL;
  plan->statements[0] = *work;
  plan->stage_count = 1;
  plan->stages[0] =
      stage_make(machine, policy, &(struct pollyufc_span){.phase_count = 1}, plan->statements, 1);
  plan->seconds = plan->phase_seconds[0] = plan->stages[0].uncapped.seconds;
  plan->phase_visits[0] = 1;
  return plan;
}

struct pollyufc_plan *pollyufc_plan_make_for_call(const struct pollyufc_routine *routine,
                                                  const struct pollyufc_execution *execution,
                                                  const struct pollyufc_machine *machine,
                                                  const struct pollyufc_policy *policy) {
  struct pollyufc_hierarchy caches = pollyufc_machine_usable_caches(machine);
  struct pollyufc_work work = pollyufc_call_estimate(routine, execution, &caches);
  return pollyufc_plan_make_for_work(&work, machine, policy);
}

struct pollyufc_prediction pollyufc_plan_price(const struct pollyufc_summary *summary,
                                               const double *cycles,
                                               const struct pollyufc_execution *execution,
                                               const struct pollyufc_machine *machine) {
  struct pollyufc_plan *plan =
      plan_count(summary, (struct pollyufc_core_table){0}, cycles, execution, machine);
  struct pollyufc_prediction price = {.seconds = INFINITY};
  if (plan)
    price = pollyufc_predict(machine, plan->statements, pollyufc_summary_statement_count(summary),
                             machine->uncore_max_khz);
  pollyufc_free(plan);
  return price;
}
