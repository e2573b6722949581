#include "tool/bench/options.h"

#include "support/ini.h"
#include "tool/support/cli.h"

#include <math.h>

enum { MAX_TIMEOUT_SECONDS = 1000000 };

/* GLib leaves the bytes of a "file name" alone, whatever the locale. */
#define TEXT(name, letter, place, value, help)                                                     \
  {name, letter, 0, G_OPTION_ARG_FILENAME, &options->place, help, value}
#define LIST(name, letter, place, value, help)                                                     \
  {name, letter, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->place, help, value}
#define FLAG(name, place, help) {name, 0, 0, G_OPTION_ARG_NONE, &options->place, help, NULL}

bool pollyufc_bench_options_parse(struct pollyufc_bench_options *options, int argc, char **argv) {
  const GOptionEntry entries[] = {
      TEXT("output", 'o', output, "FOLDER", "For builds and results (pollyufc-bench)"),
      TEXT("kernels", 'k', kernels, "LIST", "Names, patterns or groups, with commas between"),
      TEXT("variants", 'v', variants, "LIST", "The same for the optimizers"),
      TEXT("baseline", 0, baseline, "VARIANT", "What the speed-ups are over"),
      TEXT("reference", 0, reference, "VARIANT", "Whose outputs are taken to be right"),
      TEXT("size", 0, size, "SIZE", "MINI, SMALL, MEDIUM or LARGE"),
      LIST("define", 'D', defines, "NAME=VALUE", "Define a macro, such as one size"),
      FLAG("runtime-sizes", runtime_sizes, "Hide the sizes from the compilers"),
      TEXT("flags", 0, flags, "WORDS", "The target and back-end options of all variants"),
      TEXT("arguments", 0, arguments, "WORDS", "Give these to each program, such as --cold"),
      TEXT("samples", 'n', samples, "N", "Timed runs of each program"),
      TEXT("clock", 0, clock, "wall|cpu", "Which time is compared (wall)"),
      TEXT("timeout", 0, timeout, "SECONDS", "The limit for each compile step and each run"),
      TEXT("launcher", 0, launcher, "WORDS", "Start timed runs with this, such as 'taskset -c 2'"),
      FLAG("simulate", simulate, "Take instruction and miss counts from valgrind"),
      TEXT("suite", 0, suite, "FILE", "Use this suite instead of the one that is installed"),
      LIST("add", 0, additions, "FILE", "Add kernels, variants and settings to the suite"),
      FLAG("list", list, "Show the kernels and variants, and run nothing"),
      FLAG("build-only", build_only, "Stop after building; the next run goes on from there"),
      FLAG("restart", restart, "Discard an unfinished run"),
      FLAG("strict", strict, "Exit with status 1 if any variant fails, hangs or is wrong"),
      FLAG("json", json, "Print the results as JSON"),
      G_OPTION_ENTRY_NULL,
  };
  const struct pollyufc_usage usage = {
      .summary = "Builds each kernel of a suite under each optimizer, checks its output, times it\n"
                 "and writes results.json, results.csv and results.html. After an interrupt, the\n"
                 "same command goes on where it stopped.\n\n"
                 "POLLYUFC_BENCH_SAMPLES, _SIZE and _TIMEOUT stand in for those options, and\n"
                 "POLLYUFC_BENCH_CLANG, _MLIR_OPT, _POLYCC and the like name the tools.",
      .options = entries};
  g_auto(GStrv) operands = pollyufc_options_parse(&usage, argc, argv);
  return operands != NULL;
}

void pollyufc_bench_options_clear(struct pollyufc_bench_options *options) {
  char *texts[] = {options->suite,    options->output,    options->kernels, options->variants,
                   options->baseline, options->reference, options->size,    options->samples,
                   options->timeout,  options->clock,     options->flags,   options->arguments,
                   options->launcher};
  for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
    g_free(texts[i]);
  g_strfreev(options->additions);
  g_strfreev(options->defines);
}

/* A value, and where it came from for a message. */
struct choice {
  const char *text;
  char origin[300];
};

static struct choice choice_make(const struct pollyufc_suite *suite, const char *key,
                                 const char *option, const char *otherwise) {
  g_autofree char *upper = g_ascii_strup(key, -1);
  g_autofree char *variable = g_strconcat("POLLYUFC_BENCH_", upper, NULL);
  const struct pollyufc_setting *setting = pollyufc_section_get(suite->common, key);
  struct choice choice = {.text = option ? option : otherwise};
  snprintf(choice.origin, sizeof choice.origin, "--%s", key);
  if (!option && g_getenv(variable) && *g_getenv(variable)) {
    choice.text = g_getenv(variable);
    g_strlcpy(choice.origin, variable, sizeof choice.origin);
  } else if (!option && setting) {
    choice.text = setting->words[0];
    snprintf(choice.origin, sizeof choice.origin, "%s:%u: %s", setting->file, setting->line, key);
  }
  return choice;
}

static bool samples_choose(struct choice choice, unsigned *samples, struct pollyufc_error *error) {
  double number;
  if (!pollyufc_ini_parse_number(choice.origin, choice.text, 1, POLLYUFC_SUITE_MAX_SAMPLES, &number,
                                 error))
    return false;
  *samples = (unsigned)number;
  return number == floor(number) ||
         pollyufc_fail(error, "%s is '%s', but must be a whole number", choice.origin, choice.text);
}

static bool timeout_choose(struct choice choice, double *seconds, struct pollyufc_error *error) {
  return pollyufc_ini_parse_number(choice.origin, choice.text, 0.01, MAX_TIMEOUT_SECONDS, seconds,
                                   error);
}

static bool size_choose(struct choice choice, const char **size, struct pollyufc_error *error) {
  static const char *const sizes[] = {"MINI", "SMALL", "MEDIUM", "LARGE"};
  for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++)
    if (pollyufc_name_is(choice.text, sizes[i])) {
      *size = sizes[i];
      return true;
    }
  return pollyufc_fail(error, "%s is '%s', but must be MINI, SMALL, MEDIUM or LARGE", choice.origin,
                       choice.text);
}

static bool clock_choose(const char *text, bool *cpu_clock, struct pollyufc_error *error) {
  *cpu_clock = text && pollyufc_name_is(text, "cpu");
  return !text || *cpu_clock || pollyufc_name_is(text, "wall") ||
         pollyufc_fail(error, "--clock is '%s', but must be wall or cpu", text);
}

static char **pool_keep(GPtrArray *pool, GStrv list) {
  g_ptr_array_add(pool, list);
  return list;
}

static bool words_split(const char *option, const char *text, GPtrArray *pool, char ***words,
                        struct pollyufc_error *error) {
  g_autoptr(GError) cause = NULL;
  if (g_shell_parse_argv(text ? text : "", NULL, words, &cause)) {
    pool_keep(pool, *words);
    return true;
  }
  *words = pool_keep(pool, g_new0(char *, 1));
  return g_error_matches(cause, G_SHELL_ERROR, G_SHELL_ERROR_EMPTY_STRING) ||
         pollyufc_fail(error, "%s: %s", option, cause->message);
}

static GStrv defines_make(const struct pollyufc_bench_options *options, const char *size) {
  GPtrArray *defines = g_ptr_array_new();
  g_ptr_array_add(defines, g_strconcat("-D", size, NULL));
  if (options->runtime_sizes)
    g_ptr_array_add(defines, g_strdup("-DRUNTIME_SIZES"));
  for (char **define = options->defines; define && *define; define++)
    g_ptr_array_add(defines, g_strconcat("-D", *define, NULL));
  g_ptr_array_add(defines, NULL);
  return (GStrv)g_ptr_array_free(defines, FALSE);
}

static bool basis_make(struct pollyufc_recipe_basis *basis,
                       const struct pollyufc_bench_options *options, const char *size,
                       GPtrArray *pool, struct pollyufc_error *error) {
  GStrv folder = pool_keep(pool, g_new0(char *, 2));
  *folder = g_canonicalize_filename(options->output ? options->output : "pollyufc-bench", NULL);
  basis->folder = *folder;
  basis->runtime_sizes = options->runtime_sizes;
  basis->defines = pool_keep(pool, defines_make(options, size));
  const struct pollyufc_setting *flags = pollyufc_section_get(basis->suite->common, "flags");
  if (flags && !options->flags)
    basis->flags = flags->words;
  else if (!words_split("--flags", options->flags, pool, &basis->flags, error))
    return false;
  return words_split("--arguments", options->arguments, pool, &basis->arguments, error);
}

bool pollyufc_bench_terms_make(struct pollyufc_bench_terms *terms,
                               const struct pollyufc_bench_options *options,
                               const struct pollyufc_suite *suite, GPtrArray *pool,
                               struct pollyufc_error *error) {
  const struct pollyufc_section *first = suite->variants->pdata[0];
  *terms = (struct pollyufc_bench_terms){.basis.suite = suite};
  terms->baseline = choice_make(suite, "baseline", options->baseline, first->name).text;
  terms->reference = choice_make(suite, "reference", options->reference, terms->baseline).text;
  return size_choose(choice_make(suite, "size", options->size, "LARGE"), &terms->size, error) &&
         samples_choose(choice_make(suite, "samples", options->samples, "5"), &terms->samples,
                        error) &&
         timeout_choose(choice_make(suite, "timeout", options->timeout, "600"),
                        &terms->timeout_seconds, error) &&
         clock_choose(options->clock, &terms->cpu_clock, error) &&
         words_split("--launcher", options->launcher, pool, &terms->launcher, error) &&
         basis_make(&terms->basis, options, terms->size, pool, error);
}
