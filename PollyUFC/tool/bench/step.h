/* Runs one command of a recipe, with or without meters around it. */
#ifndef POLLYUFC_TOOL_BENCH_STEP_H
#define POLLYUFC_TOOL_BENCH_STEP_H

#include "measure/counters.h"
#include "measure/energy.h"
#include "tool/bench/recipe.h"
#include "tool/support/process.h"

struct pollyufc_step {
  const struct pollyufc_bench_recipe *recipe; /* Gives the folder and the environment. */
  char **prefix;                              /* Words in front of the command; may be NULL. */
  char **command;
  double timeout_seconds;
  bool counted;                   /* By the hardware. */
  struct pollyufc_energy *energy; /* May be NULL. */
};

struct pollyufc_step_result {
  struct pollyufc_outcome outcome;
  struct pollyufc_counts counts; /* NAN unless counted, as are the joules. */
  double joules;
  struct pollyufc_error failure;
};

/* Whether the command exited with status 0 and no interrupt came. Clear the result in any case. */
bool pollyufc_step_run(const struct pollyufc_step *step, struct pollyufc_step_result *result);
void pollyufc_step_result_clear(struct pollyufc_step_result *result);

typedef struct pollyufc_step_result pollyufc_step_result;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(pollyufc_step_result, pollyufc_step_result_clear)

#endif
