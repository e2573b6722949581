/* pollyufc prove: what capping does on this machine, measured against predicted. */
#include "support/file.h"
#include "tool/commands.h"
#include "tool/measure/environment.h"
#include "tool/measure/meter.h"
#include "tool/measure/uncore.h"
#include "tool/page/document.h"
#include "tool/prove/experiment.h"
#include "tool/support/cli.h"
#include "tool/support/interrupt.h"
#include "tool/support/output.h"
#include "tool/support/terminal.h"

#include <string.h>

enum { PROOF_FORMAT = 1, MOST_PROFILE_BYTES = 1 << 20 };

extern const char pollyufc_proof_programs[];

static const char *const kinds[] = {"compute", "stream", "columns", "phases"};
enum { STEP_COUNT = 2 + G_N_ELEMENTS(kinds) };

struct prover {
  gboolean is_quick;
  gboolean simulate;
  char *start_profile;
  char *folder;
  char *source, *program, *profile, *results, *page; /* In the folder. */
  json_t *proof;
};

static void step_tell(unsigned step, const char *action, const char *object) {
  fprintf(stderr, "== Step %u of %d: %s %s\n", step, STEP_COUNT, action, object);
}

static bool energy_check(struct pollyufc_error *error) {
  struct pollyufc_energy_meter meter;
  pollyufc_meter_open(&meter);
  pollyufc_meter_close(&meter);
  return meter.source || pollyufc_fail(error, "cannot measure energy: %s", meter.lack.message);
}

/* The uncore is really set, as only a write shows a lock. The doctor says what to do. */
static bool hardware_check(const struct pollyufc_settings *settings, struct pollyufc_error *error) {
  static struct pollyufc_machine machine;
  if (!pollyufc_machine_load(g_getenv("POLLYUFC_MACHINE"), &machine, error))
    return false;
  struct pollyufc_error cause;
  struct pollyufc_uncore *uncore = pollyufc_uncore_open(settings->backend, &machine, false, &cause);
  bool is_fit = uncore ? energy_check(error)
                       : pollyufc_fail(error,
                                       "cannot set the uncore frequency: %.400s; --simulate "
                                       "tries the command without it",
                                       cause.message);
  pollyufc_uncore_close(uncore);
  g_autofree char *advice =
      is_fit ? NULL : pollyufc_subcommand_run((const char *[]){"doctor", NULL}, NULL, &cause);
  pollyufc_captured_print(advice ? advice : "");
  return is_fit;
}

/* The simulated device follows the profile that was named, or else a server's. */
static bool machine_check(struct prover *prover, struct pollyufc_error *error) {
  static struct pollyufc_settings settings;
  g_unsetenv("POLLYUFC_CAP_KHZ");
  g_unsetenv("POLLYUFC_TRACE");
  if (!pollyufc_environment_prepare(prover->simulate, prover->start_profile, &settings, error))
    return false;
  prover->simulate = settings.backend == POLLYUFC_BACKEND_SIMULATE;
  if (!prover->simulate)
    return hardware_check(&settings, error);
  g_setenv("POLLYUFC_BACKEND", "simulate", TRUE);
  if (!settings.has_simulated_machine)
    g_setenv("POLLYUFC_SIMULATED_MACHINE",
             settings.has_machine ? g_getenv("POLLYUFC_MACHINE") : "skylake-sp", TRUE);
  return true;
}

static bool proof_save(const struct prover *prover, struct pollyufc_error *error) {
  return pollyufc_json_save(json_incref(prover->proof), prover->results, error);
}

/* Goes on with an unfinished proof of the same terms, and replaces nothing else. */
static bool proof_open(struct prover *prover, struct pollyufc_error *error) {
  json_auto_t *fresh = json_pack("{si ss sb ss ss sb ss}", "format", PROOF_FORMAT, "kind", "proof",
                                 "complete", false, "version", POLLYUFC_VERSION, "source",
                                 prover->simulate ? "simulated" : "measured", "quick",
                                 prover->is_quick, "cpuid", pollyufc_host_get().cpuid);
  g_autoptr(GDir) entries = g_dir_open(prover->folder, 0, NULL);
  if (!entries || !g_dir_read_name(entries)) {
    json_object_set_new(fresh, "programs", json_array());
    prover->proof = json_incref(fresh);
    return proof_save(prover, error);
  }
  prover->proof = json_load_file(prover->results, 0, NULL);
  bool is_same = json_is_array(json_object_get(prover->proof, "programs"));
  const char *key;
  json_t *term;
  json_object_foreach(fresh, key, term) is_same &=
      json_equal(term, json_object_get(prover->proof, key));
  return is_same ||
         pollyufc_fail(error,
                       "%s is not empty, and holds no unfinished proof of these options; "
                       "name another folder with -o",
                       prover->folder);
}

static bool programs_build(const struct prover *prover, struct pollyufc_error *error) {
  const char *words[] = {"cc",           "-O3", "-march=native", "-fopenmp",
                         prover->source, "-o",  prover->program, NULL};
  g_autofree char *output = pollyufc_output_save(prover->source, pollyufc_proof_programs, error)
                                ? pollyufc_subcommand_run(words, NULL, error)
                                : NULL;
  return output;
}

static bool profile_make(struct prover *prover, struct pollyufc_error *error) {
  const char *kept = pollyufc_text_at(prover->proof, "profile");
  if (*kept)
    return pollyufc_output_save(prover->profile, kept, error);
  step_tell(2, "calibrating", prover->simulate ? "the simulated device" : "this machine");
  const char *words[7] = {"calibrate", "-o", prover->profile}, **more = words + 3;
  if (prover->is_quick)
    *more++ = "--quick";
  if (prover->start_profile) {
    *more++ = "--machine";
    *more = prover->start_profile;
  }
  g_autofree char *output = pollyufc_subcommand_run(words, NULL, error);
  POLLYUFC_AUTO_FILE file = {0};
  if (!output || !pollyufc_file_read(prover->profile, MOST_PROFILE_BYTES, &file, error))
    return false;
  json_object_set_new(prover->proof, "profile", pollyufc_json_text(file.text));
  return proof_save(prover, error);
}

static bool programs_measure(struct prover *prover, struct pollyufc_error *error) {
  static struct pollyufc_machine machine;
  if (!pollyufc_machine_load(prover->profile, &machine, error))
    return false;
  g_autofree char *threads = g_strdup_printf("%u", MIN(machine.cores, g_get_num_processors()));
  g_setenv("OMP_NUM_THREADS", threads, FALSE);
  g_setenv("POLLYUFC_MACHINE", prover->profile, TRUE);
  struct pollyufc_experiment experiment = {prover->program, &machine, prover->is_quick};
  json_t *programs = json_object_get(prover->proof, "programs");
  for (size_t i = json_array_size(programs); i < G_N_ELEMENTS(kinds); i++) {
    step_tell(3 + i, "measuring the program", kinds[i]);
    json_t *program = pollyufc_experiment_run(&experiment, kinds[i], error);
    if (json_array_append_new(programs, program) != 0 || !proof_save(prover, error))
      return false;
  }
  json_object_set_new(prover->proof, "complete", json_true());
  return proof_save(prover, error);
}

static int proof_show(const struct prover *prover) {
  struct pollyufc_error error;
  g_autoptr(pollyufc_document) document =
      pollyufc_document_read((const char *[]){prover->results, NULL}, NULL, &error);
  if (!document || !pollyufc_document_write_page(document, prover->page, &error))
    return pollyufc_complain("%s", error.message);
  pollyufc_document_print_summary(document);
  pollyufc_line_print("Wrote %s, and %s to share", prover->page, prover->results);
  return 0;
}

static int prover_run(struct prover *prover) {
  struct pollyufc_error error;
  step_tell(1, "checking the machine and building", "the programs");
  if (!machine_check(prover, &error) || !proof_open(prover, &error))
    return pollyufc_complain("%s", error.message);
  bool is_done = programs_build(prover, &error) && profile_make(prover, &error) &&
                 programs_measure(prover, &error);
  int status = json_array_size(json_object_get(prover->proof, "programs")) ? proof_show(prover) : 0;
  return is_done ? status
                 : pollyufc_complain("%s; what was measured is kept, and the same command goes on "
                                     "from there",
                                     pollyufc_interrupted() ? "interrupted" : error.message);
}

int pollyufc_prove_main(int argc, char **argv) {
  struct prover prover = {0};
  g_autofree char *output = NULL;
  const GOptionEntry entries[] = {
      {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
       "A new folder for the results (pollyufc-proof)", "FOLDER"},
      {"quick", 0, 0, G_OPTION_ARG_NONE, &prover.is_quick,
       "Only try the steps: the runs are too short for their figures to count", NULL},
      {"simulate", 0, 0, G_OPTION_ARG_NONE, &prover.simulate, "Use the simulated device", NULL},
      {"machine", 0, 0, G_OPTION_ARG_FILENAME, &prover.start_profile,
       "The profile that the calibration starts from", "NAME|FILE"},
      G_OPTION_ENTRY_NULL};
  const struct pollyufc_usage usage = {
      .summary =
          "Checks and calibrates this machine, and measures four programs with no cap, with\n"
          "their best single cap and with PolyUFC's caps, beside the predictions.",
      .options = entries};
  g_auto(GStrv) operands = pollyufc_options_parse(&usage, argc, argv);
  g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
  g_ptr_array_add(texts, prover.start_profile);
  g_ptr_array_add(texts, prover.folder =
                             g_canonicalize_filename(output ? output : "pollyufc-proof", NULL));
  char **paths[] = {&prover.source, &prover.program, &prover.profile, &prover.results,
                    &prover.page};
  const char *names[] = {"programs.c", "programs", "machine.ini", "proof.json", "proof.html"};
  for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
    g_ptr_array_add(texts, *paths[i] = g_build_filename(prover.folder, names[i], NULL));
  pollyufc_interrupt_catch();
  int status = operands ? prover_run(&prover) : POLLYUFC_EXIT_USAGE;
  json_decref(prover.proof);
  pollyufc_interrupt_finish();
  return status;
}
