/* pollyufc sweep: a program's time, energy and EDP at each uncore frequency. */
#include "tool/commands.h"
#include "tool/measure/environment.h"
#include "tool/support/cli.h"
#include "tool/support/interrupt.h"
#include "tool/support/output.h"
#include "tool/support/terminal.h"
#include "tool/support/units.h"
#include "tool/sweep/sweeper.h"

#include <math.h>

enum { MAX_REPEATS = 1000, MAX_STEP_MHZ = 10000 };

struct options {
  int repeats;
  int step_mhz;
  gboolean simulate;
  gboolean wants_json;
  char *machine;
  char *output;
};

static double point_edp(const struct pollyufc_sweep_point *point) {
  return point->joules * point->seconds;
}

static json_t *point_to_json(const struct pollyufc_sweep_point *point) {
  if (!point)
    return json_null();
  return json_pack("{si so so so}", "uncore_khz", point->uncore_khz, "seconds",
                   pollyufc_json_figure(point->seconds), "joules",
                   pollyufc_json_figure(point->joules), "edp",
                   pollyufc_json_figure(point_edp(point)));
}

static json_t *result_to_json(const struct pollyufc_sweep_result *result,
                              const struct pollyufc_policy *policy) {
  const struct pollyufc_sweep *sweep = &result->sweep;
  json_t *points = json_array();
  for (unsigned i = 0; i < sweep->count; i++)
    json_array_append_new(points, point_to_json(&sweep->points[i]));
  json_t *chosen = point_to_json(sweep->chosen_khz ? &result->as_chosen : NULL);
  json_object_set_new(chosen, "in_force", json_boolean(!result->is_choice_unmet));
  return json_pack("{si ss so ss ss sf so so so}", "format", POLLYUFC_SWEEP_FORMAT, "kind", "sweep",
                   "program", pollyufc_json_text(sweep->program), "source",
                   sweep->is_simulated ? "simulated" : "measured", "objective",
                   pollyufc_objective_name(policy->objective), "max_slowdown_percent",
                   policy->max_slowdown_percent, "points", points, "best",
                   point_to_json(pollyufc_sweep_find_best(sweep, policy)), "chosen", chosen);
}

static void change_print(const char *name, double ratio) {
  if (isfinite(ratio))
    printf(", %s %+.1f%%", name, 100 * (ratio - 1));
  else
    printf(", %s unavailable", name);
}

/* Compares a point with the last one, which has no cap. */
static void verdict_print(const char *name, const struct pollyufc_sweep_point *point,
                          const struct pollyufc_sweep *sweep) {
  const struct pollyufc_sweep_point *top = &sweep->points[sweep->count - 1];
  printf("%-12s%s", name, pollyufc_cap(point->uncore_khz, top->uncore_khz).text);
  change_print("time", point->seconds / top->seconds);
  change_print("energy", point->joules / top->joules);
  change_print("EDP", point_edp(point) / point_edp(top));
  putchar('\n');
}

static void result_print(const struct pollyufc_sweep_result *result,
                         const struct pollyufc_policy *policy) {
  const struct pollyufc_sweep *sweep = &result->sweep;
  const struct pollyufc_sweep_point *best = pollyufc_sweep_find_best(sweep, policy);
  pollyufc_line_print("Sweep of %s (%s)", sweep->program,
                      sweep->is_simulated ? "simulated" : "measured");
  printf("%9s %12s %12s %12s\n", "cap", "time", "energy", "EDP");
  for (const struct pollyufc_sweep_point *point = sweep->points;
       point < sweep->points + sweep->count; point++)
    printf("%9s %12s %12s %12s%s%s\n",
           pollyufc_cap(point->uncore_khz, sweep->points[sweep->count - 1].uncore_khz).text,
           pollyufc_quantity(point->seconds, "s").text, pollyufc_quantity(point->joules, "J").text,
           pollyufc_quantity(point_edp(point), "J s").text, point == best ? "  best" : "",
           point->uncore_khz == sweep->chosen_khz ? "  chosen" : "");
  printf("\nFor %s within a slowdown of %g%%, against no cap:\n",
         pollyufc_objective_name(policy->objective), policy->max_slowdown_percent);
  if (best)
    verdict_print("Best cap:", best, sweep);
  else
    puts("Best cap:   unknown, as energy cannot be read; see 'pollyufc doctor'");
  if (sweep->chosen_khz)
    verdict_print("Chosen cap:", &result->as_chosen, sweep);
  else
    puts("Chosen cap: unknown, as the program entered no region");
  if (result->is_choice_unmet)
    puts("The chosen cap never came into force; 'pollyufc run' says why.");
}

static bool result_save(const struct pollyufc_sweep_result *result, const char *path,
                        struct pollyufc_error *error) {
  g_autofree char *csv = pollyufc_sweep_format(&result->sweep);
  return pollyufc_output_save(path, csv, error);
}

static int sweep_run(const struct options *options, const char *const *program) {
  if (!program[0])
    return pollyufc_complain_usage("name a program to run");
  if (options->repeats < 1 || options->repeats > MAX_REPEATS)
    return pollyufc_complain_usage("--repeat must be from 1 to %d", MAX_REPEATS);
  if (options->step_mhz < 0 || options->step_mhz > MAX_STEP_MHZ || options->step_mhz % 100)
    return pollyufc_complain_usage("--step must be a multiple of 100 MHz, up to %d", MAX_STEP_MHZ);
  static struct pollyufc_settings settings;
  struct pollyufc_sweep_request request = {program, &settings, (unsigned)options->repeats,
                                           (uint32_t)options->step_mhz * 1000};
  struct pollyufc_sweep_result result;
  struct pollyufc_error error;
  pollyufc_interrupt_catch();
  if (!pollyufc_environment_prepare(options->simulate, options->machine, &settings, &error) ||
      (options->output && !pollyufc_output_check_program(options->output, program, &error)) ||
      !pollyufc_sweep_measure(&request, &result, &error))
    return pollyufc_complain("%s", error.message);
  bool is_saved = !options->output || result_save(&result, options->output, &error);
  int status = 0;
  if (options->wants_json)
    status = pollyufc_json_print(result_to_json(&result, &settings.policy));
  else
    result_print(&result, &settings.policy);
  return is_saved ? status : pollyufc_complain("%s", error.message);
}

int pollyufc_sweep_main(int argc, char **argv) {
  struct options options = {.repeats = 3};
  const GOptionEntry entries[] = {
      {"output", 'o', 0, G_OPTION_ARG_FILENAME, &options.output,
       "Save the points as CSV, for 'pollyufc calibrate' and 'pollyufc report'", "FILE"},
      {"repeat", 'n', 0, G_OPTION_ARG_INT, &options.repeats,
       "Runs at each frequency, of which the median counts (default: 3)", "N"},
      {"step", 0, 0, G_OPTION_ARG_INT, &options.step_mhz,
       "Distance between frequencies (default: the hardware's step)", "MHZ"},
      {"simulate", 0, 0, G_OPTION_ARG_NONE, &options.simulate, "Use the simulated device", NULL},
      {"machine", 0, 0, G_OPTION_ARG_FILENAME, &options.machine, "The profile to use", "NAME|FILE"},
      {"json", 0, 0, G_OPTION_ARG_NONE, &options.wants_json, "Print the figures as JSON", NULL},
      G_OPTION_ENTRY_NULL,
  };
  const struct pollyufc_usage usage = {
      .operands = "[--] PROGRAM [ARGUMENT...]",
      .summary = "Measures a program's time, energy and EDP under each uncore cap, and shows the\n"
                 "best cap beside the one that the model chose. The program's output is dropped.",
      .options = entries,
      .runs_program = true,
  };
  g_auto(GStrv) operands = pollyufc_options_parse(&usage, argc, argv);
  int status = operands ? sweep_run(&options, (const char *const *)operands) : POLLYUFC_EXIT_USAGE;
  g_free(options.machine);
  g_free(options.output);
  pollyufc_interrupt_finish();
  return status;
}
