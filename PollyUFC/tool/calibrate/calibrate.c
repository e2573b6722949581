/* pollyufc calibrate: writes a profile, from microbenchmarks or from sweeps. */
#include "tool/calibrate/findings.h"
#include "tool/calibrate/host.h"
#include "tool/commands.h"
#include "tool/support/cli.h"
#include "tool/support/interrupt.h"
#include "tool/support/output.h"

#include <stdlib.h>

struct options {
  gboolean is_quick;
  gboolean wants_json;
  char *output;
  char *machine;
  char **sweep_paths;
};

static bool sweeps_gather(char *const *paths, GPtrArray *sweeps, struct pollyufc_error *error) {
  for (; paths && *paths; paths++) {
    GPtrArray *more = pollyufc_sweeps_read(*paths, error);
    if (!more)
      return false;
    unsigned first = sweeps->len;
    g_ptr_array_extend_and_steal(sweeps, more);
    struct pollyufc_error cause;
    for (unsigned i = first; i < sweeps->len; i++)
      if (!pollyufc_fit_check_sweep(sweeps->pdata[i], &cause))
        return pollyufc_fail(error, "%s: %s", *paths, cause.message);
  }
  return true;
}

/* Sweeps refit the profile in use. Microbenchmarks start afresh from the built-in one, so that a
 * broken or stale calibration can be replaced. */
static bool start_load(const struct options *options, bool is_refit,
                       struct pollyufc_machine *machine, struct pollyufc_error *error) {
  if (options->machine || is_refit)
    return pollyufc_machine_load(options->machine ? options->machine : g_getenv("POLLYUFC_MACHINE"),
                                 machine, error);
  struct pollyufc_host host = pollyufc_host_get();
  host.user_folder[0] = 0;
  host.site_folder = "";
  return pollyufc_machine_find(&host, machine, error);
}

/* Reads the text back first: what is saved must open. */
static bool profile_save(const struct pollyufc_machine *machine, const char *path,
                         struct pollyufc_error *error) {
  g_autofree char *text = pollyufc_machine_format(machine);
  struct pollyufc_machine reread;
  struct pollyufc_error cause = {"out of memory"};
  if (!text || !pollyufc_machine_parse(text, "profile", &reread, &cause))
    return pollyufc_fail(error, "the figures make no valid profile: %s", cause.message);
  return pollyufc_output_save(path, text, error);
}

/* Only these two of the variables count: the profile that another names may be yet to write. */
static bool policy_read(struct pollyufc_policy *policy, struct pollyufc_error *error) {
  const char *objective = g_getenv("POLLYUFC_OBJECTIVE");
  const char *slowdown = g_getenv("POLLYUFC_MAX_SLOWDOWN");
  *policy = pollyufc_policy_default();
  return (!objective || !*objective || pollyufc_policy_parse_objective(objective, policy, error)) &&
         (!slowdown || !*slowdown || pollyufc_policy_parse_max_slowdown(slowdown, policy, error));
}

/* A host that has no profile to refit is calibrated first. */
static bool profile_make(const struct options *options, struct pollyufc_findings *findings,
                         struct pollyufc_error *error) {
  struct pollyufc_machine *machine = &findings->machine;
  bool is_refit = findings->sweeps->len > 0;
  if (!policy_read(&findings->policy, error) || !start_load(options, is_refit, machine, error))
    return false;
  if (!is_refit || machine->uncalibrated) {
    if (!pollyufc_host_calibrate(machine, options->is_quick || is_refit, error))
      return false;
    if (machine->noisy && !pollyufc_interrupted())
      fputs("This calibration was noisy: figures varied by over 10%, or other programs took the "
            "cores.\nThe profile says so. Repeat it on an idle machine.\n",
            stderr);
  }
  if (pollyufc_interrupted())
    return pollyufc_fail(error, "interrupted; the limits are restored, and no profile is written");
  if (is_refit && !pollyufc_fit(machine, findings->sweeps, findings->programs, error))
    return false;
  machine->uncalibrated = machine->uncalibrated && !is_refit;
  return profile_save(machine, options->output, error);
}

/* The profile that a refit starts from is an input, also where it is the one in use. */
static bool output_check(const struct options *options, char *const *operands,
                         struct pollyufc_error *error) {
  struct pollyufc_host host = pollyufc_host_get();
  g_autofree char *own = g_build_filename(host.user_folder, "machine.ini", NULL);
  g_autofree char *site = g_build_filename(host.site_folder, "machine.ini", NULL);
  const char *named = g_getenv("POLLYUFC_MACHINE");
  const char *in_use = named && *named ? named : g_file_test(own, G_FILE_TEST_EXISTS) ? own : site;
  bool is_refit = *operands || options->sweep_paths;
  const char *start[] = {options->machine ? options->machine : is_refit ? in_use : NULL, NULL};
  return pollyufc_output_check(options->output, (const char *const *)options->sweep_paths, error) &&
         pollyufc_output_check(options->output, (const char *const *)operands, error) &&
         pollyufc_output_check(options->output, start, error) &&
         (!g_str_has_suffix(options->output, ".csv") ||
          pollyufc_fail(error, "a profile is INI, and '%s' is named like a sweep",
                        options->output));
}

static int calibrate_run(const struct options *options, char *const *operands) {
  if (!options->output)
    return pollyufc_complain_usage("name the profile to write with -o FILE; programs look for "
                                   "%s/machine.ini",
                                   pollyufc_host_get().user_folder);
  struct pollyufc_error error;
  g_autoptr(GPtrArray) sweeps = pollyufc_sweeps_new();
  if (!output_check(options, operands, &error) ||
      !sweeps_gather(options->sweep_paths, sweeps, &error) ||
      !sweeps_gather(operands, sweeps, &error))
    return pollyufc_complain("%s", error.message);
  pollyufc_interrupt_catch();
  g_autofree struct pollyufc_program_fit *programs =
      g_new(struct pollyufc_program_fit, sweeps->len);
  struct pollyufc_findings findings = {
      .path = options->output, .sweeps = sweeps, .programs = programs};
  if (!profile_make(options, &findings, &error))
    return pollyufc_complain("%s", error.message);
  if (options->wants_json)
    return pollyufc_json_print(pollyufc_findings_to_json(&findings));
  pollyufc_findings_print(&findings);
  return 0;
}

int pollyufc_calibrate_main(int argc, char **argv) {
  struct options options = {0};
  const GOptionEntry entries[] = {
      {"output", 'o', 0, G_OPTION_ARG_FILENAME, &options.output, "The profile to write", "FILE"},
      {"quick", 0, 0, G_OPTION_ARG_NONE, &options.is_quick,
       "Take under a minute, with shorter runs and fewer frequencies", NULL},
      {"from", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options.sweep_paths,
       "Refit a profile to a file from 'pollyufc sweep'; may be repeated", "SWEEP.csv"},
      {"machine", 0, 0, G_OPTION_ARG_FILENAME, &options.machine,
       "The profile to start from (default: this host's)", "NAME|FILE"},
      {"json", 0, 0, G_OPTION_ARG_NONE, &options.wants_json, "Print the figures as JSON", NULL},
      G_OPTION_ENTRY_NULL,
  };
  const struct pollyufc_usage usage = {
      .operands = "-o FILE [SWEEP.csv...]",
      .summary =
          "Writes a profile of this machine, measured on the cores that the command may use.\n"
          "Given sweeps, it refits the curves of a profile to them instead.",
      .options = entries,
  };
  g_auto(GStrv) operands = pollyufc_options_parse(&usage, argc, argv);
  int status = operands ? calibrate_run(&options, operands) : POLLYUFC_EXIT_USAGE;
  g_free(options.output);
  g_free(options.machine);
  g_strfreev(options.sweep_paths);
  pollyufc_interrupt_finish();
  return status;
}
