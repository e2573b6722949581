/* pollyufc run */
#include "client/trace_path.h"
#include "governor/diagnosis.h"
#include "protocol/control.h"
#include "tool/commands.h"
#include "tool/formats/trace.h"
#include "tool/measure/environment.h"
#include "tool/measure/trial.h"
#include "tool/run/compare.h"
#include "tool/run/view.h"
#include "tool/support/cli.h"
#include "tool/support/interrupt.h"
#include "tool/support/output.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { RESULT_FORMAT = 1, DEFAULT_PAIRS = 10, MOST_PAIRS = 10000, EXIT_NOT_STARTED = 127 };
enum { UNSET_PAIRS = INT_MIN };

struct options {
  gboolean json;
  gboolean compare;
  gboolean simulate;
  int pairs; /* UNSET_PAIRS unless they were given. */
  char *machine;
  char *trace;
  struct stat old_trace; /* The file that stood there at the start. */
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

static void result_add_device(json_t *result, const json_t *header, bool lacks_processes) {
  static const char *const keys[] = {"machine", "backend",      "simulated",     "capping",
                                     "reason",  "uncalibrated", "uncore_max_khz"};
  for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
    json_t *value = json_object_get(header, keys[i]);
    json_object_set(result, keys[i], value ? value : json_null());
  }
  if (!header)
    json_object_update_new(
        result,
        json_pack("{s:b, s:b, s:s}", "simulated", false, "capping", false, "reason",
                  lacks_processes
                      ? "no process left a trace, so none is known to have asked"
                      : "the program left no trace; build it with pollyufc-clang, and do not set "
                        "POLLYUFC_BACKEND to off"));
}

/* A program never waits for the governor, so its trace cannot tell what the governor made of it.
 * The reason for no cap is the one that `doctor` gives. */
static void result_add_obstacle(json_t *result) {
  static struct pollyufc_diagnosis diagnosis;
  enum pollyufc_backend_kind kind;
  struct pollyufc_error reason;
  if (json_is_true(json_object_get(result, "was_capped")) ||
      json_is_true(json_object_get(result, "simulated")) || !*pollyufc_text_at(result, "machine") ||
      !pollyufc_backend_kind_parse(g_getenv("POLLYUFC_BACKEND"), &kind, &reason))
    return;
  const struct pollyufc_finding *obstacle = pollyufc_diagnose(kind, &diagnosis);
  const char *step = obstacle ? obstacle->step.message : "Run 'pollyufc calibrate'.";
  if (obstacle && g_str_equal(obstacle->name, "governor") &&
      !strstr(obstacle->detail.message, "governor"))
    pollyufc_fail(&reason, "governor: %.500s", obstacle->detail.message);
  else if (obstacle)
    reason = obstacle->detail;
  else if (json_is_true(json_object_get(result, "uncalibrated")) &&
           !*pollyufc_text_at(result, "reason"))
    pollyufc_fail(&reason, "there is no profile for this CPU");
  else
    return;
  json_object_update_new(result, json_pack("{s:b, s:o, s:o}", "capping", false, "reason",
                                           pollyufc_json_text(reason.message), "next_step",
                                           pollyufc_json_text(step)));
}

/* The trace names the back end that was asked for, and the governor the one that it found. */
static void result_add_backend(json_t *result) {
  static struct pollyufc_status status;
  enum pollyufc_backend_kind kind;
  struct pollyufc_error error;
  if (!json_is_true(json_object_get(result, "capping")) ||
      !pollyufc_backend_kind_parse(pollyufc_text_at(result, "backend"), &kind, &error))
    return;
  struct pollyufc_control *control = pollyufc_control_open(kind, &error);
  if (control && pollyufc_control_status(control, &status, &error))
    json_object_set_new(result, "backend", json_string(pollyufc_backend_kind_name(status.backend)));
  pollyufc_control_close(control);
}

static json_t *result_make(const char *const *argv, const struct pollyufc_trial *trial) {
  json_t *command = json_array();
  for (; *argv; argv++)
    json_array_append_new(command, pollyufc_json_text(*argv));
  json_t *result = json_pack("{s:i, s:s, s:o, s:i}", "format", RESULT_FORMAT, "kind", "run",
                             "command", command, "status", trial->outcome.status);
  result_add_device(result, pollyufc_traces_header(trial->events),
                    json_array_size(trial->missing) > 0);
  json_object_set_new(result, "was_capped", json_boolean(pollyufc_traces_show_cap(trial->events)));
  result_add_backend(result);
  result_add_obstacle(result);
  json_t *regions = pollyufc_traces_regions(trial->events);
  json_object_set_new(result, "measured", measured_json(trial));
  json_object_set_new(result, "unavailable", unavailable_json(trial));
  json_object_set_new(result, "predicted", predicted_json(regions));
  if (trial->is_simulated)
    json_object_set_new(result, "simulation",
                        json_pack("{s:o, s:o}", "seconds", pollyufc_json_figure(trial->seconds),
                                  "joules", pollyufc_json_figure(trial->joules)));
  json_object_set_new(result, "regions", regions);
  json_object_set(result, "missing", trial->missing);
  return result;
}

/* Fails, with the reason, where a comparison would show nothing. */
static bool comparison_check(const json_t *result, const struct options *options,
                             const struct pollyufc_outcome *first, struct pollyufc_error *error) {
  const char *reason = pollyufc_text_at(result, "reason");
  int signal = first->received_signal ? first->received_signal : pollyufc_interrupted();
  if (first->status)
    return pollyufc_fail(error, "the first run failed");
  if (signal)
    return pollyufc_fail(error, "the first run got signal %d (%s)", signal, g_strsignal(signal));
  if (*reason && options->pairs == UNSET_PAIRS &&
      json_is_string(json_object_get(result, "backend")))
    return pollyufc_fail(error, "nothing is capped: %s. With --pairs it is made all the same",
                         reason);
  if (*reason)
    pollyufc_complain("comparing, though nothing is capped: %s", reason);
  else if (!json_is_true(json_object_get(result, "was_capped")) &&
           !json_is_true(json_object_get(result, "simulated")))
    pollyufc_complain("comparing, though no cap came into force in the first run");
  return true;
}

/* Returns the exit status. The first run has warmed the machine up, and is not counted. A file on
 * stdin is read afresh by each run. */
static int result_compare(json_t *result, const char *const *argv, const struct options *options,
                          const struct pollyufc_trial *first) {
  struct stat input = {0};
  fstat(STDIN_FILENO, &input);
  struct pollyufc_error error;
  json_t *comparison = NULL;
  bool can_compare = comparison_check(result, options, &first->outcome, &error);
  if (can_compare)
    comparison = pollyufc_compare(argv, S_ISREG(input.st_mode) ? "/proc/self/fd/0" : NULL,
                                  options->pairs == UNSET_PAIRS ? DEFAULT_PAIRS : options->pairs,
                                  first->is_simulated, &error);
  if (comparison) {
    json_object_set_new(comparison, "lacks_piped_input", json_boolean(S_ISFIFO(input.st_mode)));
    return json_object_set_new(result, "comparison", comparison);
  }
  json_object_set_new(json_object_get(result, "unavailable"), "comparison",
                      pollyufc_json_text(error.message));
  pollyufc_complain("no comparison was made: %s", error.message);
  return can_compare ? POLLYUFC_EXIT_FAILURE : 0;
}

/* Another command that saved to the same name meanwhile, as another rank's does, keeps its trace.
 * The lock on the folder orders those that end together. */
static int trace_save(const struct options *options, json_t *events) {
  g_autofree char *folder = g_path_get_dirname(options->trace);
  int lock = open(folder, O_RDONLY | O_CLOEXEC);
  for (int attempt = 0; attempt < 500 && flock(lock, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK;
       attempt++)
    g_usleep(10000);
  struct stat now;
  bool is_taken = !g_str_has_prefix(options->trace, "/dev/std") &&
                  stat(options->trace, &now) == 0 && S_ISREG(now.st_mode) &&
                  (now.st_ino != options->old_trace.st_ino ||
                   memcmp(&now.st_mtim, &options->old_trace.st_mtim, sizeof now.st_mtim) != 0);
  g_autofree char *path =
      is_taken ? g_strdup_printf("%s.%s-%d", options->trace, g_get_host_name(), getpid())
               : g_strdup(options->trace);
  struct pollyufc_error error;
  bool is_saved = pollyufc_json_save(json_pack("{s:O}", "traceEvents", events), path, &error);
  close(lock);
  if (is_saved && is_taken)
    pollyufc_complain("%s was written during the run, so this trace is %s", options->trace, path);
  return is_saved ? 0 : pollyufc_complain("%s", error.message);
}

/* A reader that has left, as `head` does, or a closed stdout is no failure of the program's. */
static int result_print(json_t *result, const json_t *events, bool as_json) {
  signal(SIGPIPE, SIG_IGN);
  if (as_json)
    return pollyufc_json_print(json_incref(result));
  pollyufc_view_print(result, events);
  if (fflush(stdout) != 0 && (errno == EPIPE || errno == EBADF))
    clearerr(stdout);
  return pollyufc_stdout_flush();
}

static int outcome_check(const char *program, const struct pollyufc_outcome *outcome) {
  g_autofree char *ending = pollyufc_outcome_describe(outcome);
  if (outcome->status)
    pollyufc_complain("%s %s", program, ending);
  return outcome->status;
}

/* Returns the exit status: the program's, unless something else fails. If a signal ended the
 * program, it ends us too. */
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
  int save_status = options->trace ? trace_save(options, trial.events) : 0;
  json_auto_t *result = result_make(argv, &trial);
  int compare_status = options->compare ? result_compare(result, argv, options, &trial) : 0;
  int print_status = result_print(result, trial.events, options->json);
  if (trial.outcome.signal)
    pollyufc_signal_obey(trial.outcome.signal);
  if (compare_status)
    pollyufc_interrupt_finish();
  return status ? status : MAX(save_status, MAX(compare_status, print_status));
}

/* Passes the options on through the environment, and refuses what the program would refuse. */
static bool environment_prepare(struct options *options, struct pollyufc_error *error) {
  static struct pollyufc_settings settings;
  if (!pollyufc_environment_prepare(options->simulate, options->machine, &settings, error))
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
static bool trace_check(struct options *options, char **program, struct pollyufc_error *error) {
  if (!options->trace)
    return true;
  g_autofree char *folder = g_path_get_dirname(options->trace);
  if (access(folder, F_OK) != 0)
    return pollyufc_fail(error, "cannot write %s: %s", options->trace, strerror(errno));
  stat(options->trace, &options->old_trace);
  return pollyufc_output_check_program(options->trace, (const char *const *)program, error);
}

static int options_run(char **program, struct options *options) {
  if (!*program)
    return pollyufc_complain_usage("name a program to run");
  if (options->pairs != UNSET_PAIRS && (options->pairs < 2 || options->pairs > MOST_PAIRS))
    return pollyufc_complain_usage("--pairs takes a number from 2 to %d", MOST_PAIRS);
  struct pollyufc_error error;
  if (!environment_prepare(options, &error) || !trace_check(options, program, &error))
    return pollyufc_complain("%s", error.message);
  pollyufc_interrupt_catch();
  return program_run((const char *const *)program, options);
}

int pollyufc_run_main(int argc, char **argv) {
  struct options options = {.pairs = UNSET_PAIRS};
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
