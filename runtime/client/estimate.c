#include "client/estimate.h"

#include "client/process.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static struct pollyufc_plan *mark_plan(const struct pollyufc_record *record,
                                       const struct pollyufc_question *question) {
  const struct pollyufc_machine *machine = record->machine;
  struct pollyufc_plan *plan = calloc(1, sizeof *plan + sizeof *plan->statements);
  if (!plan)
    return NULL;
  struct pollyufc_work *work = plan->statements;
  *work = pollyufc_work_from_counts(
      machine, pollyufc_mark_figure(question->sizes, POLLYUFC_MARK_FLOPS),
      pollyufc_mark_figure(question->sizes, POLLYUFC_MARK_BYTES), question->threads);
  uint32_t cap_khz = pollyufc_choose_cap_khz(machine, &record->policy, work, 1);
  plan->stage_count = 1;
  plan->stages[0] = (struct pollyufc_stage){
      .phase_count = 1,
      .works = work,
      .work_count = 1,
      .roofline = pollyufc_classify(machine, work, 1),
      .uncapped = pollyufc_predict(machine, work, 1, machine->uncore_max_khz),
      .capped = pollyufc_predict(machine, work, 1, cap_khz),
  };
  plan->seconds = plan->phase_seconds[0] = plan->stages[0].uncapped.seconds;
  plan->phase_visits[0] = 1;
  return plan;
}

static struct pollyufc_plan *site_plan(const struct pollyufc_record *record,
                                       const struct pollyufc_question *question) {
  struct pollyufc_execution execution = {
      .sizes = question->sizes, .threads = question->threads, .warm_arrays = question->warm_arrays};
  return pollyufc_plan_make(record->summary, record->core, &execution, record->machine,
                            &record->policy);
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
static uint32_t stage_cap_khz(const struct pollyufc_record *record,
                              const struct pollyufc_stage *stage, unsigned copies) {
  if (copies == 1 || !stage->work_count)
    return stage->capped.uncore_khz;
  struct pollyufc_work works[POLLYUFC_MAX_STATEMENTS];
  for (unsigned i = 0; i < stage->work_count; i++)
    works[i] = work_multiply(&stage->works[i], copies);
  uint32_t crowded_khz =
      pollyufc_choose_cap_khz(record->machine, &record->policy, works, stage->work_count);
  return crowded_khz > stage->capped.uncore_khz ? crowded_khz : stage->capped.uncore_khz;
}

static struct pollyufc_figures visit_figures(const struct pollyufc_record *record,
                                             const struct pollyufc_plan *plan, unsigned phase) {
  double visits = plan->phase_visits[phase];
  struct pollyufc_figures figures = {.seconds = plan->phase_seconds[phase] / visits};
  const struct pollyufc_stage *stage = &plan->stages[plan->stage_of_phase[phase]];
  if (figures.seconds > 0)
    figures.joules = stage->capped.joules * figures.seconds / stage->uncapped.seconds;
  unsigned count = record->summary ? pollyufc_summary_statement_count(record->summary) : 1;
  for (unsigned i = 0; i < count; i++)
    if (!record->summary || pollyufc_summary_statement_phase(record->summary, i) == phase) {
      struct pollyufc_class class = pollyufc_classify(record->machine, &plan->statements[i], 1);
      figures.flops += class.flops / visits;
      figures.dram_bytes += class.dram_bytes / visits;
    }
  return figures;
}

static void answer_fill_stage(struct pollyufc_answer *answer, const struct pollyufc_record *record,
                              const struct pollyufc_plan *plan,
                              const struct pollyufc_stage *stage) {
  uint32_t cap_khz = stage_cap_khz(record, stage, answer->question.copies);
  for (unsigned i = stage->first_phase; i < stage->first_phase + stage->phase_count; i++) {
    struct pollyufc_phase_answer *phase = &answer->phases[i];
    phase->stage = stage->first_phase;
    phase->cap_khz = phase->model_cap_khz = cap_khz;
    phase->compute_bound = stage->roofline.compute_bound;
    phase->visit_count = plan->phase_visits[i];
    phase->visit = visit_figures(record, plan, i);
  }
}

struct pollyufc_answer *pollyufc_estimate_answer(const struct pollyufc_record *record,
                                                 const struct pollyufc_question *question) {
  struct pollyufc_plan *plan =
      record->summary ? site_plan(record, question) : mark_plan(record, question);
  struct pollyufc_answer *answer =
      plan ? calloc(1, sizeof *answer + record->phase_count * sizeof *answer->phases) : NULL;
  if (answer) {
    answer->references = 1;
    answer->question = *question;
    answer->question.sizes =
        memcpy(answer->sizes, question->sizes, record->size_count * sizeof *answer->sizes);
    answer->seconds = plan->seconds;
    for (unsigned i = 0; i < plan->stage_count; i++)
      answer_fill_stage(answer, record, plan, &plan->stages[i]);
  }
  if (answer && pollyufc_process_is_simulated())
    answer->plan = plan;
  else
    free(plan);
  return answer;
}

/* Code outside the model is taken to compute on one core. */
struct pollyufc_effect pollyufc_estimate_effect(const struct pollyufc_machine *machine,
                                                const struct pollyufc_answer *answer,
                                                unsigned phase, uint32_t cap_khz) {
  static const struct pollyufc_work computing = {.flops = 1e9, .threads = 1};
  const struct pollyufc_machine *truth = pollyufc_process_truth(machine);
  const struct pollyufc_stage *stage =
      answer ? &answer->plan->stages[answer->plan->stage_of_phase[phase]] : NULL;
  bool has_work = stage && answer->phases[phase].visit.seconds > 0;
  const struct pollyufc_work *works = has_work ? stage->works : &computing;
  unsigned count = has_work ? stage->work_count : 1;
  uint32_t khz = (uint32_t)fmax(truth->uncore_min_khz, fmin(cap_khz, truth->uncore_max_khz));
  struct pollyufc_prediction capped = pollyufc_predict(truth, works, count, khz);
  struct pollyufc_prediction uncapped =
      pollyufc_predict(truth, works, count, truth->uncore_max_khz);
  return (struct pollyufc_effect){capped.seconds / uncapped.seconds, capped.watts};
}
