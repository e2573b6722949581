#include "tool/bench/step.h"

#include "tool/bench/output.h"
#include "tool/support/interrupt.h"

#include <errno.h>

/* The caller frees the result. */
static GStrv step_words(const struct pollyufc_step *step) {
  g_autoptr(GStrvBuilder) words = g_strv_builder_new();
  if (step->prefix)
    g_strv_builder_addv(words, (const char **)step->prefix);
  g_strv_builder_addv(words, (const char **)step->command);
  return g_strv_builder_end(words);
}

static void energy_tick(void *energy, int pid) {
  (void)pid;
  pollyufc_energy_read(energy);
}

static bool step_start(const struct pollyufc_step *step, struct pollyufc_step_result *result) {
  g_auto(GStrv) words = step_words(step);
  struct pollyufc_command command = {
      .argv = (const char *const *)words,
      .environment = (const char *const *)step->recipe->environment,
      .directory = step->recipe->folder,
      .output = POLLYUFC_OUTPUT_CAPTURE,
      .timeout_seconds = step->timeout_seconds,
      .tick = energy_tick,
      .tick_data = step->energy,
  };
  struct pollyufc_counters *counters =
      step->counted ? pollyufc_counters_open(POLLYUFC_COUNTS_PIPELINE) : NULL;
  struct pollyufc_energy_reading before = pollyufc_energy_read(step->energy);
  bool started = pollyufc_command_run(&command, &result->outcome, &result->failure);
  result->joules = pollyufc_energy_total_joules(
      pollyufc_energy_between(before, pollyufc_energy_read(step->energy)));
  result->counts = pollyufc_counters_read(counters);
  pollyufc_counters_close(counters);
  return started;
}

static bool failure_describe(const struct pollyufc_step *step,
                             struct pollyufc_step_result *result) {
  g_autofree char *program = g_path_get_basename(step->command[0]);
  if (result->outcome.timed_out)
    return pollyufc_fail(&result->failure, "%s was stopped after %g s", program,
                         step->timeout_seconds);
  g_autofree char *end = pollyufc_outcome_describe(&result->outcome);
  g_autofree char *cause = pollyufc_output_cause(result->outcome.err);
  return pollyufc_fail(&result->failure, "%s %s%s%s", program, end, *cause ? ": " : "", cause);
}

bool pollyufc_step_run(const struct pollyufc_step *step, struct pollyufc_step_result *result) {
  *result = (struct pollyufc_step_result){0};
  if (g_mkdir_with_parents(step->recipe->folder, 0777) != 0)
    return pollyufc_fail(&result->failure, "cannot make %s: %s", step->recipe->folder,
                         g_strerror(errno));
  if (!pollyufc_interrupted() && !step_start(step, result))
    return false;
  if (pollyufc_interrupted())
    return pollyufc_fail(&result->failure, "interrupted");
  return result->outcome.status == 0 || failure_describe(step, result);
}

void pollyufc_step_result_clear(struct pollyufc_step_result *result) {
  pollyufc_outcome_clear(&result->outcome);
}
