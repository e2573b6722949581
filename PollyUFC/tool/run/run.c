/* pollyufc run */
#include "client/settings.h"
#include "client/trace_path.h"
#include "protocol/control.h"
#include "tool/commands.h"
#include "tool/formats/trace.h"
#include "tool/measure/trial.h"
#include "tool/run/compare.h"
#include "tool/run/view.h"
#include "tool/support/cli.h"
#include "tool/support/interrupt.h"

#include <errno.h>
#include <math.h>
#include <string.h>

enum { RESULT_FORMAT = 1, DEFAULT_PAIRS = 10, MOST_PAIRS = 10000, EXIT_NOT_STARTED = 127 };

struct options {
  gboolean json;
  gboolean compare;
  gboolean simulate;
  int pairs;
  char *machine;
  char *trace;
};

static json_t *measured_json(const struct pollyufc_trial *trial) {
  const double *counts = trial->counts.values;
  const struct {
    const char *key;
    double figure;
  } figures[] = {
      {"seconds", trial->outcome.wall_seconds},
      {"cpu_seconds", trial->outcome.cpu_seconds},
      {"joules", pollyufc_energy_total_joules(trial->energy)},
      {"package_joules", trial->energy.package_joules},
      {"dram_joules", trial->energy.dram_joules},
      {"flops", counts[POLLYUFC_COUNT_FLOPS]},
      {"flops_coverage",
       isnan(counts[POLLYUFC_COUNT_FLOPS]) ? NAN : trial->counts.coverage[POLLYUFC_COUNT_FLOPS]},
      {"dram_bytes", counts[POLLYUFC_COUNT_DRAM_BYTES]},
      {"dram_fill_bytes", counts[POLLYUFC_COUNT_DRAM_FILL_BYTES]},
  };
  json_t *measured = json_pack("{s:s?}", "energy_source", trial->energy_source);
  for (size_t i = 0; i < G_N_ELEMENTS(figures); i++)
    json_object_set_new(measured, figures[i].key, pollyufc_json_figure(figures[i].figure));
  return measured;
}

static json_t *unavailable_json(const struct pollyufc_trial *trial) {
  json_t *lacks = json_object();
  if (*trial->energy_lack.message)
    json_object_set_new(lacks, "joules", pollyufc_json_text(trial->energy_lack.message));
  for (unsigned count = 0; count < POLLYUFC_COUNT_KINDS; count++)
    if (POLLYUFC_COUNTS_ROOFLINE >> count & 1 && *trial->count_lacks[count].message)
      json_object_set_new(lacks, pollyufc_count_name(count),
                          pollyufc_json_text(trial->count_lacks[count].message));
  return lacks;
}

static json_t *regions_total(const json_t *regions, const char *key) {
  double total = json_array_size(regions) ? 0 : NAN;
  size_t i;
  const json_t *region;
  json_array_foreach(regions, i, region) total += pollyufc_event_figure(region, key);
  return pollyufc_json_figure(total);
}

static json_t *predicted_json(const json_t *regions) {
  return json_pack("{s:o, s:o, s:o, s:o}", "seconds", regions_total(regions, "predicted_seconds"),
                   "joules", regions_total(regions, "predicted_joules"), "flops",
                   regions_total(regions, "flops"), "dram_bytes",
                   regions_total(regions, "dram_bytes"));
}

static void result_add_device(json_t *result, const json_t *header) {
  static const char *const keys[] = {"machine", "backend",      "simulated",     "capping",
                                     "reason",  "uncalibrated", "uncore_max_khz"};
  for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
    json_t *value = json_object_get(header, keys[i]);
    json_object_set(result, keys[i], value ? value : json_null());
  }
  if (!header)
    json_object_update_new(
        result, json_pack("{s:b, s:b, s:s}", "simulated", false, "capping", false, "reason",
                          "the program left no trace; build it with pollyufc-clang, and do not set "
                          "POLLYUFC_BACKEND to off"));
}

/* A program never waits for the governor, so its trace cannot tell what the governor made of it. */
static void result_add_governor(json_t *result) {
  static struct pollyufc_status status;
  enum pollyufc_backend_kind kind;
  struct pollyufc_error error;
  if (!json_is_true(json_object_get(result, "capping")) ||
      json_is_true(json_object_get(result, "simulated")) ||
      !pollyufc_backend_kind_parse(json_string_value(json_object_get(result, "backend")), &kind,
                                   &error))
    return;
  struct pollyufc_control *control = pollyufc_control_open(kind, &error);
  bool answers = control && pollyufc_control_status(control, &status, &error);
  pollyufc_control_close(control);
  if (!answers)
    return;
  json_object_set_new(result, "backend", json_string(pollyufc_backend_kind_name(status.backend)));
  const char *reason = !status.admits_you    ? "the governor's settings do not let this user ask"
                       : status.pause_count    ? pollyufc_verdict_text(POLLYUFC_VERDICT_PAUSED)
                       : status.is_observing ? pollyufc_verdict_text(POLLYUFC_VERDICT_OBSERVED)
                                             : NULL;
  if (reason && !json_is_true(json_object_get(result, "was_capped")))
    json_object_update_new(result, json_pack("{s:b, s:s}", "capping", false, "reason", reason));
}

static json_t *result_make(const char *const *argv, const struct pollyufc_trial *trial) {
  json_t *command = json_array();
  for (; *argv; argv++)
    json_array_append_new(command, pollyufc_json_text(*argv));
  json_t *result = json_pack("{s:i, s:s, s:o, s:i}", "format", RESULT_FORMAT, "kind", "run",
                             "command", command, "status", trial->outcome.status);
  result_add_device(result, pollyufc_traces_header(trial->events));
  json_object_set_new(result, "was_capped", json_boolean(pollyufc_traces_show_cap(trial->events)));
  result_add_governor(result);
  json_t *regions = pollyufc_traces_regions(trial->events);
  json_object_set_new(result, "measured", measured_json(trial));
  json_object_set_new(result, "unavailable", unavailable_json(trial));
  json_object_set_new(result, "predicted", predicted_json(regions));
  if (trial->is_simulated)
    json_object_set_new(result, "simulation",
                        json_pack("{s:o, s:o}", "seconds", pollyufc_json_figure(trial->seconds),
                                  "joules", pollyufc_json_figure(trial->joules)));
  json_object_set_new(result, "regions", regions);
  return result;
}

/* Returns the exit status. The first run has warmed the machine up, and is not counted. */
static int result_compare(json_t *result, const char *const *argv, const struct options *options,
                          const struct pollyufc_trial *first) {
  struct pollyufc_error error;
  json_t *comparison = pollyufc_compare(argv, options->pairs, first->is_simulated, &error);
  json_object_set_new(result, "comparison", comparison);
  return comparison ? 0 : pollyufc_complain("%s", error.message);
}

static int outcome_check(const char *program, const struct pollyufc_outcome *outcome) {
  g_autofree char *ending = pollyufc_outcome_describe(outcome);
  if (outcome->status)
    pollyufc_complain("%s %s", program, ending);
  return outcome->status;
}

/* Returns the exit status: the program's, unless something else fails. */
static int program_run(const char *const *argv, const struct options *options) {
  struct pollyufc_trial_request request = {.argv = argv,
                                           .output = options->json ? POLLYUFC_OUTPUT_TO_STDERR
                                                                   : POLLYUFC_OUTPUT_INHERIT,
                                           .traces = true,
                                           .counts = POLLYUFC_COUNTS_ROOFLINE};
  g_auto(pollyufc_trial) trial = {0};
  struct pollyufc_error error;
  if (!pollyufc_trial_run(&request, &trial, &error)) {
    pollyufc_complain("%s", error.message);
    return EXIT_NOT_STARTED;
  }
  int status = outcome_check(argv[0], &trial.outcome);
  json_auto_t *result = result_make(argv, &trial);
  if (options->compare && !status && !pollyufc_interrupted())
    status = result_compare(result, argv, options, &trial);

  int own_status = 0;
  if (options->json)
    own_status = pollyufc_json_print(json_incref(result));
  else
    pollyufc_view_print(result, trial.events);
  if (options->trace &&
      !pollyufc_json_save(json_pack("{s:O}", "traceEvents", trial.events), options->trace, &error))
    own_status = pollyufc_complain("%s", error.message);
  return status ? status : own_status;
}

/* Passes the options on through the environment, and refuses what the program would refuse. */
static bool environment_prepare(struct options *options, struct pollyufc_error *error) {
  if (options->simulate)
    g_setenv("POLLYUFC_BACKEND", "simulate", TRUE);
  if (options->machine)
    g_setenv("POLLYUFC_MACHINE", options->machine, TRUE);
  static struct pollyufc_settings settings;
  if (!pollyufc_settings_read(&settings, error))
    return false;
  g_autofree char *pattern = options->trace ? options->trace : g_strdup(settings.trace);
  char path[PATH_MAX];
  bool has_process_id;
  bool has_path = pattern && pollyufc_trace_path_expand(path, NULL, pattern, settings.rank,
                                                        &has_process_id, error);
  options->trace = has_path ? g_strdup(path) : NULL;
  return has_path || !pattern;
}

/* A long run should not end with the news that its trace cannot be saved. */
static bool trace_check(const char *path, struct pollyufc_error *error) {
  FILE *file = path ? fopen(path, "ae") : NULL;
  if (file)
    fclose(file);
  return file || !path || pollyufc_fail(error, "cannot write %s: %s", path, strerror(errno));
}

static int options_run(char **program, struct options *options) {
  if (!*program)
    return pollyufc_complain_usage("name a program to run");
  if (options->pairs < 2 || options->pairs > MOST_PAIRS)
    return pollyufc_complain_usage("--pairs takes a number from 2 to %d", MOST_PAIRS);
  struct pollyufc_error error;
  if (!environment_prepare(options, &error) || !trace_check(options->trace, &error))
    return pollyufc_complain("%s", error.message);
  pollyufc_interrupt_catch();
  int status = program_run((const char *const *)program, options);
  pollyufc_interrupt_finish();
  return status;
}

int pollyufc_run_main(int argc, char **argv) {
  struct options options = {.pairs = DEFAULT_PAIRS};
  const GOptionEntry entries[] = {
      {"compare", 0, 0, G_OPTION_ARG_NONE, &options.compare,
       "Then alternate capped and uncapped runs, and give the change", NULL},
      {"pairs", 'n', 0, G_OPTION_ARG_INT, &options.pairs, "Pairs of runs to compare (10)", "N"},
      {"machine", 0, 0, G_OPTION_ARG_FILENAME, &options.machine, "The profile to use", "NAME|FILE"},
      {"simulate", 0, 0, G_OPTION_ARG_NONE, &options.simulate, "Use the simulated device", NULL},
      {"trace", 0, 0, G_OPTION_ARG_FILENAME, &options.trace, "Save the trace of all processes",
       "FILE"},
      {"json", 0, 0, G_OPTION_ARG_NONE, &options.json,
       "Print JSON; the program's output goes to stderr", NULL},
      G_OPTION_ENTRY_NULL};
  const struct pollyufc_usage usage = {
      .operands = "[--] PROGRAM [ARGUMENT...]",
      .summary =
          "Runs a program, and shows its regions, its caps over time, and its time, energy,\n"
          "flops and DRAM traffic beside the predictions.",
      .options = entries,
      .runs_program = true};
  g_auto(GStrv) program = pollyufc_options_parse(&usage, argc, argv);
  int status = program ? options_run(program, &options) : POLLYUFC_EXIT_USAGE;
  g_free(options.machine);
  g_free(options.trace);
  return status;
}
