/* The whole way from a summary to a cap for each phase. The plugin's report, the tuner and the
 * runtime all take it. */
#ifndef POLLYUFC_MODEL_ROOFLINE_PLAN_H
#define POLLYUFC_MODEL_ROOFLINE_PLAN_H

#include "model/core/table.h"
#include "model/library/estimate.h"
#include "model/roofline/roofline.h"
#include "model/traffic/traffic.h"

/* Neighbouring phases under one cap. A phase joins a neighbour when a visit to it is too short to
 * pay for a change of frequency. */
struct pollyufc_stage {
  unsigned first_phase;
  unsigned phase_count;
  const struct pollyufc_work *works; /* Of its statements; owned by the plan. */
  unsigned work_count;
  struct pollyufc_class roofline;
  struct pollyufc_prediction uncapped;
  struct pollyufc_prediction capped; /* Its uncore_khz is the cap. */
};

struct pollyufc_plan {
  unsigned stage_count;
  struct pollyufc_stage stages[POLLYUFC_MAX_PHASES];
  unsigned stage_of_phase[POLLYUFC_MAX_PHASES];
  double phase_seconds[POLLYUFC_MAX_PHASES]; /* Uncapped, over all visits. */
  double phase_visits[POLLYUFC_MAX_PHASES];
  double seconds;                    /* Uncapped, of the whole region. */
  bool core_from_code;               /* If not, in-core time is flops over peak. */
  struct pollyufc_work statements[]; /* One for each statement of the summary. */
};

/* The uncapped time of a phase, or of neighbouring phases, and how often the region comes to it. */
struct pollyufc_span {
  unsigned first_phase;
  unsigned phase_count;
  double seconds;
  double visits;
};

/* Merges spans in place until each pays for its changes or one is left. Returns their number. */
unsigned pollyufc_spans_merge(const struct pollyufc_machine *machine, struct pollyufc_span *spans,
                              unsigned count);

/* Sets the page_misses of works that are otherwise complete, if the profile has a TLB and they
 * could matter. That takes a second estimate of the traffic. Fails only without memory. */
bool pollyufc_work_count_pages(const struct pollyufc_summary *summary,
                               const struct pollyufc_execution *execution,
                               const struct pollyufc_machine *machine, struct pollyufc_work *works);

/* The caller frees the result with pollyufc_free. NULL without memory. */
struct pollyufc_plan *pollyufc_plan_make(const struct pollyufc_summary *summary,
                                         struct pollyufc_core_table core,
                                         const struct pollyufc_execution *execution,
                                         const struct pollyufc_machine *machine,
                                         const struct pollyufc_policy *policy);

/* Plans of one phase and one statement, likewise. */
struct pollyufc_plan *pollyufc_plan_make_for_work(const struct pollyufc_work *work,
                                                  const struct pollyufc_machine *machine,
                                                  const struct pollyufc_policy *policy);
struct pollyufc_plan *pollyufc_plan_make_for_call(const struct pollyufc_routine *routine,
                                                  const struct pollyufc_execution *execution,
                                                  const struct pollyufc_machine *machine,
                                                  const struct pollyufc_policy *policy);

/* A summary's uncapped figures while there is no machine code, given the cycles of an instance
 * of each statement. The time is infinite without memory. */
struct pollyufc_prediction pollyufc_plan_price(const struct pollyufc_summary *summary,
                                               const double *cycles,
                                               const struct pollyufc_execution *execution,
                                               const struct pollyufc_machine *machine);

#endif
