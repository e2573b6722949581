#include "tool/prove/experiment.h"

#include "tool/support/cli.h"
#include "tool/support/interrupt.h"
#include "tool/support/prefix.h"
#include "tool/support/process.h"

#include <math.h>

/* The size of a proof: each program runs `repeats` times, and once for the prediction, at each
 * frequency and under its own caps. */
static const struct effort {
  double run_seconds;
  unsigned gaps; /* Between the frequencies. */
  const char *repeats;
} full = {2, 12, "--repeat=3"}, quick = {0.15, 2, "--repeat=1"};

static char *words_run(const char *const *argv, const char *name, const char *setting,
                       struct pollyufc_error *error) {
  struct pollyufc_command command = {.argv = argv,
                                     .environment = (const char *const[]){setting, NULL},
                                     .output = POLLYUFC_OUTPUT_CAPTURE_STDOUT};
  g_auto(pollyufc_outcome) outcome = {0};
  if (!pollyufc_command_run(&command, &outcome, error))
    return NULL;
  if (outcome.status == 0 && !pollyufc_interrupted())
    return g_steal_pointer(&outcome.out);
  g_autofree char *ending = pollyufc_outcome_describe(&outcome);
  pollyufc_fail(error, "'%s' %s", name, ending);
  return NULL;
}

char *pollyufc_subcommand_run(const char *const *words, const char *setting,
                              struct pollyufc_error *error) {
  g_autofree char *self = pollyufc_executable_path();
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  g_strv_builder_add(builder, self);
  g_strv_builder_addv(builder, (const char **)words);
  g_auto(GStrv) argv = g_strv_builder_end(builder);
  return words_run((const char *const *)argv, words[0], setting, error);
}

static json_t *subcommand_ask(const char *const *words, const char *setting,
                              struct pollyufc_error *error) {
  g_autofree char *text = pollyufc_subcommand_run(words, setting, error);
  json_t *answer = text ? json_loads(text, 0, NULL) : NULL;
  if (text && !answer)
    pollyufc_fail(error, "'%s' gave no JSON", words[0]);
  return answer;
}

/* Several times all the last caches. */
static double data_bytes(const struct pollyufc_machine *machine) {
  const struct pollyufc_cache *last =
      &machine->hierarchy.levels[machine->hierarchy.level_count - 1];
  return fmax(4.0 * (double)last->bytes * machine->cores / MAX(last->cores, 1), 64 << 20);
}

static json_t *point_nearest(const json_t *sweep, double khz) {
  json_t *nearest = NULL, *point;
  size_t i;
  json_array_foreach(json_object_get(sweep, "points"), i, point) {
    if (!nearest || fabs(pollyufc_figure_at(point, "uncore_khz") - khz) <
                        fabs(pollyufc_figure_at(nearest, "uncore_khz") - khz))
      nearest = point;
  }
  return nearest;
}

static void point_predict(json_t *point, const json_t *predicted) {
  json_object_set(point, "predicted_seconds", json_object_get(predicted, "seconds"));
  json_object_set(point, "predicted_joules", json_object_get(predicted, "joules"));
}

/* `point` is null where the sweep has no such setting. */
static void setting_add(json_t *settings, const char *name, const json_t *point) {
  json_t *setting = json_deep_copy(point);
  if (json_object_set_new(setting, "name", json_string(name)) == 0)
    json_array_append(settings, setting);
  json_decref(setting);
}

/* Gives the measured sweep the predictions, and its three settings. */
static void sweep_compare(json_t *sweep, const json_t *predicted) {
  json_t *point, *settings = json_array();
  size_t i;
  json_array_foreach(json_object_get(sweep, "points"), i, point)
      point_predict(point, point_nearest(predicted, pollyufc_figure_at(point, "uncore_khz")));
  point_predict(json_object_get(sweep, "chosen"), json_object_get(predicted, "chosen"));
  double best_khz = pollyufc_figure_at(json_object_get(sweep, "best"), "uncore_khz");
  setting_add(settings, "no cap", point_nearest(sweep, UINT32_MAX));
  setting_add(settings, "best single cap", isnan(best_khz) ? NULL : point_nearest(sweep, best_khz));
  setting_add(settings, "PolyUFC", json_object_get(sweep, "chosen"));
  json_object_set_new(sweep, "settings", settings);
}

/* The prediction is the same sweep on a simulated device that follows the calibrated profile. */
static json_t *program_measure(const struct pollyufc_machine *machine, const struct effort *effort,
                               const char *const *program, struct pollyufc_error *error) {
  double range_mhz = (machine->uncore_max_khz - machine->uncore_min_khz) / 1e3;
  g_autofree char *step =
      g_strdup_printf("--step=%.0f", 100 * ceil(range_mhz / effort->gaps / 100));
  const char *words[] = {"sweep",    "--json",   step, effort->repeats, program[0], program[1],
                         program[2], program[3], NULL};
  json_auto_t *sweep = subcommand_ask(words, NULL, error);
  if (!sweep)
    return NULL;
  fputs("The model's prediction:\n", stderr);
  words[3] = "--simulate";
  g_autofree char *model =
      g_strconcat("POLLYUFC_SIMULATED_MACHINE=", g_getenv("POLLYUFC_MACHINE"), NULL);
  json_auto_t *predicted = subcommand_ask(words, model, error);
  if (!predicted)
    return NULL;
  sweep_compare(sweep, predicted);
  json_object_set_new(sweep, "program", json_string(program[1]));
  return json_incref(sweep);
}

json_t *pollyufc_experiment_run(const struct pollyufc_experiment *experiment, const char *kind,
                                struct pollyufc_error *error) {
  const struct effort *effort = experiment->is_quick ? &quick : &full;
  g_autofree char *bytes = g_strdup_printf("%.0f", data_bytes(experiment->machine));
  const char *program[] = {experiment->program, kind, bytes, "1", NULL};
  g_autofree char *round = words_run(program, kind, "POLLYUFC_BACKEND=off", error);
  if (!round)
    return NULL;
  g_autofree char *rounds =
      g_strdup_printf("%.0f", ceil(effort->run_seconds / fmax(g_ascii_strtod(round, NULL), 1e-4)));
  program[3] = rounds;
  return program_measure(experiment->machine, effort, program, error);
}
