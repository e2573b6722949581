/* pollyufc run */
#include "client/trace_path.h"
#include "tool/commands.h"
#include "tool/measure/environment.h"
#include "tool/measure/trial.h"
#include "tool/run/compare.h"
#include "tool/run/result.h"
#include "tool/run/view.h"
#include "tool/support/cli.h"
#include "tool/support/interrupt.h"
#include "tool/support/output.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { DEFAULT_PAIRS = 10, MOST_PAIRS = 10000, EXIT_NOT_STARTED = 127 };
enum { UNSET_PAIRS = INT_MIN };

struct options {
  gboolean json;
  gboolean compare;
  gboolean simulate;
  gboolean preload;
  int pairs; /* UNSET_PAIRS unless they were given. */
  char *machine;
  char *cap;
  uint32_t cap_khz;
  char *trace;
  char *output;
  bool is_trace_named;   /* By the option. POLLYUFC_TRACE loses no file, as in the runtime. */
  struct stat old_trace; /* The file that had its name at the start. */
};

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
                                  first->is_simulated, options->cap_khz, &error);
  if (comparison) {
    json_object_set_new(comparison, "lacks_piped_input", json_boolean(S_ISFIFO(input.st_mode)));
    return json_object_set_new(result, "comparison", comparison);
  }
  json_object_set_new(json_object_get(result, "unavailable"), "comparison",
                      pollyufc_json_text(error.message));
  pollyufc_complain("no comparison was made: %s", error.message);
  return can_compare ? POLLYUFC_EXIT_FAILURE : 0;
}

/* As in the runtime, the name goes to the latest run. Fails for a file that is no trace. */
static bool trace_move_aside(const char *path) {
  g_autofree char *real = realpath(path, NULL);
  g_autoptr(GMappedFile) file = real ? g_mapped_file_new(real, FALSE, NULL) : NULL;
  if (!file || !g_strstr_len(g_mapped_file_get_contents(file),
                             (gssize)MIN(g_mapped_file_get_length(file), 128), "\"traceEvents\""))
    return false;
  g_autofree char *aside = g_strdup_printf("%s.old.%d", real, getpid());
  return access(aside, F_OK) != 0 && rename(real, aside) == 0;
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
                  stat(options->trace, &now) == 0 && S_ISREG(now.st_mode) && now.st_size > 0 &&
                  (now.st_ino != options->old_trace.st_ino ||
                   memcmp(&now.st_mtim, &options->old_trace.st_mtim, sizeof now.st_mtim) != 0 ||
                   (!options->is_trace_named && !trace_move_aside(options->trace)));
  g_autofree char *path =
      is_taken ? g_strdup_printf("%s.%s-%d", options->trace, g_get_host_name(), getpid())
               : g_strdup(options->trace);
  struct pollyufc_error error;
  bool is_saved = pollyufc_json_save(json_pack("{s:O}", "traceEvents", events), path, &error);
  close(lock);
  if (is_saved && is_taken)
    pollyufc_complain("%s is taken, so this trace is %s", options->trace, path);
  return is_saved ? 0 : pollyufc_complain("%s", error.message);
}

/* The table is printed to memory first, so that the file is replaced whole. */
static int result_save(json_t *result, const json_t *events, const struct options *options) {
  struct pollyufc_error error;
  if (options->json)
    return pollyufc_json_save(json_incref(result), options->output, &error)
               ? 0
               : pollyufc_complain("%s", error.message);
  g_autofree char *table = NULL;
  size_t byte_count;
  FILE *terminal = stdout, *memory = open_memstream(&table, &byte_count);
  if (!memory)
    return pollyufc_complain("out of memory");
  stdout = memory;
  pollyufc_view_print(result, events);
  stdout = terminal;
  fclose(memory);
  return pollyufc_output_save(options->output, table, &error)
             ? 0
             : pollyufc_complain("%s", error.message);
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
                                           .output = options->json && !options->output
                                                         ? POLLYUFC_OUTPUT_TO_STDERR
                                                         : POLLYUFC_OUTPUT_INHERIT,
                                           .traces = true,
                                           .counts = POLLYUFC_COUNTS_ROOFLINE,
                                           .cap_khz = options->cap_khz};
  g_auto(pollyufc_trial) trial = {0};
  struct pollyufc_error error;
  if (!pollyufc_trial_run(&request, &trial, &error)) {
    pollyufc_complain("%s", error.message);
    return EXIT_NOT_STARTED;
  }
  int status = outcome_check(argv[0], &trial.outcome);
  json_auto_t *result = pollyufc_run_result_make(argv, &trial);
  int compare_status = options->compare ? result_compare(result, argv, options, &trial) : 0;
  pollyufc_run_result_conclude(result, &trial);
  int save_status = options->trace ? trace_save(options, trial.events) : 0;
  int print_status = options->output ? result_save(result, trial.events, options)
                                     : result_print(result, trial.events, options->json);
  if (trial.outcome.signal)
    pollyufc_signal_obey(trial.outcome.signal);
  if (compare_status)
    pollyufc_interrupt_finish();
  return status ? status : MAX(save_status, MAX(compare_status, print_status));
}

/* Passes the options on through the environment, and refuses what the program would refuse. */
static bool environment_prepare(struct options *options, struct pollyufc_error *error) {
  static struct pollyufc_settings settings;
  if (!pollyufc_environment_prepare(options->simulate, options->machine, &settings, error) ||
      (options->preload && !pollyufc_environment_preload(error)))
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

static bool output_check(const struct options *options, char **program,
                         struct pollyufc_error *error) {
  if (!options->output)
    return true;
  g_autofree char *output = g_canonicalize_filename(options->output, NULL);
  g_autofree char *trace = options->trace ? g_canonicalize_filename(options->trace, NULL) : NULL;
  if (g_strcmp0(output, trace) == 0)
    return pollyufc_fail(error, "the trace already goes to %s", options->output);
  return pollyufc_output_check_program(options->output, (const char *const *)program, error);
}

static int options_run(char **program, struct options *options) {
  if (!*program)
    return pollyufc_complain_usage("name a program to run");
  if (options->pairs != UNSET_PAIRS && (options->pairs < 2 || options->pairs > MOST_PAIRS))
    return pollyufc_complain_usage("--pairs takes a number from 2 to %d", MOST_PAIRS);
  struct pollyufc_error error;
  if (options->cap && !pollyufc_frequency_parse(options->cap, &options->cap_khz, &error))
    return pollyufc_complain_usage("--cap: %s", error.message);
  options->is_trace_named = options->trace;
  if (!environment_prepare(options, &error) || !trace_check(options, program, &error) ||
      !output_check(options, program, &error))
    return pollyufc_complain("%s", error.message);
  pollyufc_interrupt_catch();
  return program_run((const char *const *)program, options);
}

int pollyufc_run_main(int argc, char **argv) {
  struct options options = {.pairs = UNSET_PAIRS};
  const GOptionEntry entries[] = {
      {"cap", 0, 0, G_OPTION_ARG_FILENAME, &options.cap,
       "Hold one cap, such as 1.8GHz, for the whole job", "FREQUENCY"},
      {"compare", 0, 0, G_OPTION_ARG_NONE, &options.compare,
       "Then alternate capped and uncapped runs, and give the change", NULL},
      {"pairs", 'n', 0, G_OPTION_ARG_INT, &options.pairs, "Pairs of runs to compare (10)", "N"},
      {"machine", 0, 0, G_OPTION_ARG_FILENAME, &options.machine, "The profile to use", "NAME|FILE"},
      {"simulate", 0, 0, G_OPTION_ARG_NONE, &options.simulate, "Use the simulated device", NULL},
      {"preload", 0, 0, G_OPTION_ARG_NONE, &options.preload,
       "Cap the library calls of a program that was not rebuilt", NULL},
      {"trace", 0, 0, G_OPTION_ARG_FILENAME, &options.trace, "Save the trace of all processes",
       "FILE"},
      {"output", 'o', 0, G_OPTION_ARG_FILENAME, &options.output,
       "Write the result there, and leave stdout to the program", "FILE"},
      {"json", 0, 0, G_OPTION_ARG_NONE, &options.json,
       "Print JSON; the program's output goes to stderr", NULL},
      G_OPTION_ENTRY_NULL};
  const struct pollyufc_usage usage = {
      .operands = "[--] PROGRAM [ARGUMENT...]",
      .summary =
          "Runs a program, and says what capping changed and where the time went. Then it shows\n"
          "the regions, the caps over time, and the measurements beside the predictions.",
      .options = entries,
      .runs_program = true};
  g_auto(GStrv) program = pollyufc_options_parse(&usage, argc, argv);
  int status = program ? options_run(program, &options) : POLLYUFC_EXIT_USAGE;
  g_free(options.cap);
  g_free(options.machine);
  g_free(options.trace);
  g_free(options.output);
  return status;
}
