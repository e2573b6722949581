/* A kernel is built under every variant and then run in rounds. Each round runs each variant once,
 * starting one further along than the last, so that drift and a neighbour's after-effects fall on
 * all alike. */
#include "tool/bench/runner.h"

#include "support/clock.h"
#include "tool/bench/cachegrind.h"
#include "tool/bench/output.h"
#include "tool/bench/results.h"
#include "tool/bench/step.h"
#include "tool/support/interrupt.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

enum { SAVE_PERIOD_SECONDS = 5, VALGRIND_SLOWDOWN = 50 };

struct runner {
  struct pollyufc_comparison *comparison;
  const struct pollyufc_bench_terms *terms;
  struct pollyufc_energy *energy;
  int64_t saved_ns;
  unsigned row;
  char *expected;      /* What the reference prints for this row's kernel, */
  char *expected_dump; /* and its full outputs, once they have been needed. */
};

static struct pollyufc_cell *runner_cell(const struct runner *runner, unsigned column) {
  return pollyufc_comparison_cell(runner->comparison, runner->row, column);
}

static struct pollyufc_cell *runner_reference(const struct runner *runner) {
  return runner_cell(runner, runner->comparison->reference_column);
}

static bool cell_is_pending(const struct pollyufc_cell *cell) {
  return cell->status == POLLYUFC_CELL_PENDING;
}

/* ---- Progress ---- */

static void progress_clear(void) {
  if (isatty(STDERR_FILENO))
    fputs("\r\033[K", stderr);
}

static void progress_start(const struct runner *runner) {
  progress_clear();
  fprintf(stderr, "[%u/%u] %s", runner->row + 1, runner->comparison->kernel_count,
          runner_cell(runner, 0)->kernel);
}

/* A terminal shows each step on one line; a log gets a line for each kernel. */
static void progress_step(const struct runner *runner, const struct pollyufc_cell *cell,
                          const char *action) {
  if (!isatty(STDERR_FILENO))
    return;
  progress_start(runner);
  fprintf(stderr, ", %s: %s", cell->variant, action);
}

static void progress_row(const struct runner *runner) {
  progress_start(runner);
  for (unsigned column = 0; column < runner->comparison->variant_count; column++) {
    const struct pollyufc_cell *cell = runner_cell(runner, column);
    if (cell->status >= POLLYUFC_CELL_WRONG)
      fprintf(stderr, ", %s: %s", cell->variant, pollyufc_cell_status_name(cell->status));
  }
  fputc('\n', stderr);
}

/* So that little is lost to a kill. A failure is reported by the save that ends the kernel. */
static void progress_save(struct runner *runner) {
  if (pollyufc_clock_now_ns() - runner->saved_ns < SAVE_PERIOD_SECONDS * POLLYUFC_SECOND)
    return;
  struct pollyufc_error ignored;
  pollyufc_results_save(runner->comparison, &ignored);
  runner->saved_ns = pollyufc_clock_now_ns();
}

/* ---- Building ---- */

static struct pollyufc_step step_of(const struct runner *runner,
                                    const struct pollyufc_bench_recipe *recipe, char **command) {
  return (struct pollyufc_step){
      .recipe = recipe, .command = command, .timeout_seconds = runner->terms->timeout_seconds};
}

/* Returns the CPU seconds of the compile steps or, with the failed step in `result`, NAN. */
static double recipe_build(const struct runner *runner, const struct pollyufc_bench_recipe *recipe,
                           struct pollyufc_step_result *result) {
  double seconds = 0;
  for (unsigned i = 0; i < recipe->compile->len; i++) {
    struct pollyufc_step step = step_of(runner, recipe, recipe->compile->pdata[i]);
    if (!pollyufc_step_run(&step, result))
      return NAN;
    seconds += result->outcome.cpu_seconds;
    pollyufc_step_result_clear(result);
  }
  struct pollyufc_step link = step_of(runner, recipe, recipe->link);
  return !recipe->link || pollyufc_step_run(&link, result) ? seconds : NAN;
}

/* A step that makes nothing must not pass for one that worked, by leaving an earlier file there. */
static void folder_empty(const char *folder) {
  g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
  for (const char *name; entries && (name = g_dir_read_name(entries));) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    unlink(path);
  }
}

static bool cell_is_built(const struct pollyufc_cell *cell) {
  return !isnan(cell->compile_seconds) && access(cell->recipe.folder, F_OK) == 0;
}

static void cell_build(struct runner *runner, struct pollyufc_cell *cell) {
  progress_step(runner, cell, "building");
  folder_empty(cell->recipe.folder);
  g_auto(pollyufc_step_result) result = {0};
  cell->compile_seconds = recipe_build(runner, &cell->recipe, &result);
  if (isnan(cell->compile_seconds) && !pollyufc_interrupted())
    pollyufc_cell_drop(
        cell, result.outcome.timed_out ? POLLYUFC_CELL_BUILD_TIMEOUT : POLLYUFC_CELL_BUILD_FAILED,
        "%s", result.failure.message);
  progress_save(runner);
}

/* ---- Checking ---- */

/* An interrupt is not the cell's fault: it stays pending. */
static bool cell_step_run(struct pollyufc_cell *cell, const struct pollyufc_step *step,
                          struct pollyufc_step_result *result) {
  if (pollyufc_step_run(step, result))
    return true;
  if (!pollyufc_interrupted())
    pollyufc_cell_drop(cell,
                       result->outcome.timed_out ? POLLYUFC_CELL_TIMEOUT : POLLYUFC_CELL_FAILED,
                       "%s", result->failure.message);
  return false;
}

/* Texts with a NUL in them are binary, and agree only if their hashes do. */
static char *output_take(struct pollyufc_step_result *result) {
  const struct pollyufc_outcome *outcome = &result->outcome;
  if (strlen(outcome->out) == outcome->out_bytes)
    return g_steal_pointer(&result->outcome.out);
  g_autofree char *hash =
      g_compute_checksum_for_data(G_CHECKSUM_SHA1, (guchar *)outcome->out, outcome->out_bytes);
  return g_strconcat("binary:", hash, NULL);
}

/* Runs the dump of `owner`, and holds a failure against `cell`. The caller frees the result. */
static char *dump_take(const struct runner *runner, const struct pollyufc_cell *owner,
                       struct pollyufc_cell *cell) {
  struct pollyufc_step step = step_of(runner, &owner->recipe, owner->recipe.dump);
  g_auto(pollyufc_step_result) result = {0};
  return cell_step_run(cell, &step, &result) ? output_take(&result) : NULL;
}

static bool texts_check(struct pollyufc_cell *cell, const char *expected, const char *actual) {
  struct pollyufc_error difference;
  if (pollyufc_outputs_agree(expected, actual, cell->recipe.tolerance, &difference))
    return true;
  pollyufc_cell_drop(cell, POLLYUFC_CELL_WRONG, "%s", difference.message);
  return false;
}

/* A digest that differs may only be rounded differently, which the full outputs tell. They come
 * from another run, so they vouch for this one only if the program is repeatable; and if they are
 * the reference's to the last digit, they do not explain the digest. */
static bool dumps_check(struct runner *runner, struct pollyufc_cell *cell, const char *output) {
  if (!runner->expected_dump)
    runner->expected_dump = dump_take(runner, runner_reference(runner), cell);
  g_autofree char *dump = runner->expected_dump ? dump_take(runner, cell, cell) : NULL;
  if (!dump)
    return false;
  return g_str_equal(dump, runner->expected_dump) ? texts_check(cell, runner->expected, output)
                                                  : texts_check(cell, runner->expected_dump, dump);
}

static bool output_check(struct runner *runner, struct pollyufc_cell *cell, const char *output) {
  g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA1, output, -1);
  if (g_strcmp0(hash, cell->output_hash) == 0)
    return true;
  bool has_dumps = cell->recipe.dump && runner_reference(runner)->recipe.dump;
  if (cell->output_hash && has_dumps) {
    pollyufc_cell_drop(cell, POLLYUFC_CELL_WRONG, "its output changes from run to run");
    return false;
  }
  bool identical = g_str_equal(output, runner->expected);
  if (!identical && !(has_dumps ? dumps_check(runner, cell, output)
                                : texts_check(cell, runner->expected, output)))
    return false;
  cell->output_identical = identical && !cell->output_hash;
  g_free(cell->output_hash);
  cell->output_hash = g_steal_pointer(&hash);
  return true;
}

/* ---- Measuring ---- */

static struct pollyufc_step metered_step_of(const struct runner *runner,
                                            const struct pollyufc_cell *cell, char **command) {
  struct pollyufc_step step = step_of(runner, &cell->recipe, command);
  step.prefix = runner->terms->launcher;
  step.counted = runner->terms->counts_source == POLLYUFC_COUNTS_FROM_HARDWARE;
  step.energy = runner->energy;
  return step;
}

/* The program's own figure for its kernel, or else that of the whole process. */
static double result_seconds(const struct pollyufc_step_result *result, bool cpu_clock) {
  const struct pollyufc_outcome *outcome = &result->outcome;
  double seconds = pollyufc_output_figure(outcome->err, cpu_clock ? "cpu_seconds" : "seconds");
  if (seconds > 0)
    return seconds;
  return cpu_clock ? outcome->cpu_seconds : outcome->wall_seconds;
}

/* Leaves what the kernel alone used. A run may be too short for the energy counter to move. */
static void result_subtract(struct pollyufc_step_result *result,
                            const struct pollyufc_step_result *rest) {
  for (unsigned count = 0; count < POLLYUFC_COUNT_KINDS; count++)
    result->counts.values[count] -= rest->counts.values[count];
  result->joules -= isnan(rest->joules) ? 0 : rest->joules;
}

static bool setup_subtract(const struct runner *runner, struct pollyufc_cell *cell,
                           struct pollyufc_step_result *result) {
  struct pollyufc_step step = metered_step_of(runner, cell, cell->recipe.skip);
  if (!step.command || !(step.counted || step.energy))
    return true;
  g_auto(pollyufc_step_result) rest = {0};
  if (!cell_step_run(cell, &step, &rest))
    return false;
  result_subtract(result, &rest);
  return true;
}

static double mean_extend(double mean, unsigned count, double value) {
  return count ? mean + (value - mean) / (count + 1) : value;
}

static void sample_add(const struct runner *runner, struct pollyufc_cell *cell,
                       const struct pollyufc_step_result *result) {
  unsigned taken = cell->seconds->len;
  for (unsigned count = 0; count < POLLYUFC_COUNT_KINDS; count++)
    cell->counts.values[count] =
        mean_extend(cell->counts.values[count], taken, result->counts.values[count]);
  cell->joules = mean_extend(cell->joules, taken, result->joules);
  double seconds = result_seconds(result, runner->terms->cpu_clock);
  g_array_append_val(cell->seconds, seconds);
}

/* The first run of a row is the reference's, and sets what is expected. */
static void cell_sample(struct runner *runner, struct pollyufc_cell *cell, bool keep) {
  g_autofree char *action =
      g_strdup_printf("run %u of %u", cell->seconds->len + keep, runner->terms->samples);
  progress_step(runner, cell, keep ? action : "reference run");
  struct pollyufc_step step = metered_step_of(runner, cell, cell->recipe.run);
  g_auto(pollyufc_step_result) result = {0};
  if (!cell_step_run(cell, &step, &result))
    return;
  g_autofree char *output = output_take(&result);
  if (!runner->expected)
    runner->expected = g_strdup(output);
  if (keep && output_check(runner, cell, output) && setup_subtract(runner, cell, &result))
    sample_add(runner, cell, &result);
  progress_save(runner);
}

static bool command_simulate(const struct runner *runner, const struct pollyufc_cell *cell,
                             char **command, struct pollyufc_step_result *result) {
  g_autoptr(GStrvBuilder) words = g_strv_builder_new();
  g_strv_builder_add(words, runner->terms->valgrind);
  g_strv_builder_addv(words, (const char **)pollyufc_cachegrind_options);
  g_auto(GStrv) prefix = g_strv_builder_end(words);
  struct pollyufc_step step = step_of(runner, &cell->recipe, command);
  step.prefix = prefix;
  step.timeout_seconds *= VALGRIND_SLOWDOWN;
  return pollyufc_step_run(&step, result) &&
         pollyufc_cachegrind_collect(cell->recipe.folder, &result->counts, &result->failure);
}

/* A program that valgrind cannot run keeps its times. */
static void cell_simulate(const struct runner *runner, struct pollyufc_cell *cell) {
  progress_step(runner, cell, "simulating");
  g_auto(pollyufc_step_result) whole = {0};
  g_auto(pollyufc_step_result) rest = {0};
  bool ran = command_simulate(runner, cell, cell->recipe.run, &whole);
  if (ran && (!cell->recipe.skip || command_simulate(runner, cell, cell->recipe.skip, &rest))) {
    result_subtract(&whole, &rest);
    cell->counts = whole.counts;
  } else if (!pollyufc_interrupted()) {
    g_free(cell->message);
    cell->message =
        g_strconcat("no counts: under valgrind, ", (ran ? rest : whole).failure.message, NULL);
  }
}

/* ---- One kernel ---- */

static bool row_is_pending(const struct runner *runner) {
  for (unsigned column = 0; column < runner->comparison->variant_count; column++)
    if (cell_is_pending(runner_cell(runner, column)))
      return true;
  return false;
}

/* The reference may have finished before an interrupt, and is still needed. */
static bool cell_can_run(const struct pollyufc_cell *cell) {
  return cell_is_pending(cell) || cell->status == POLLYUFC_CELL_OK;
}

static void row_abandon(const struct runner *runner) {
  const struct pollyufc_cell *reference = runner_reference(runner);
  for (unsigned column = 0; column < runner->comparison->variant_count; column++)
    if (cell_is_pending(runner_cell(runner, column)))
      pollyufc_cell_drop(runner_cell(runner, column),
                         reference->status == POLLYUFC_CELL_SKIPPED ? POLLYUFC_CELL_SKIPPED
                                                                    : POLLYUFC_CELL_FAILED,
                         "the reference, %s, gave no output to check against: %s",
                         reference->variant, reference->message);
}

static void row_build(struct runner *runner) {
  struct pollyufc_cell *reference = runner_reference(runner);
  if (cell_can_run(reference) && !cell_is_built(reference))
    cell_build(runner, reference);
  if (!cell_can_run(reference))
    row_abandon(runner);
  for (unsigned column = 0; column < runner->comparison->variant_count; column++) {
    struct pollyufc_cell *cell = runner_cell(runner, column);
    if (cell_is_pending(cell) && !cell_is_built(cell) && !pollyufc_interrupted())
      cell_build(runner, cell);
  }
}

static void row_sample(struct runner *runner) {
  const struct pollyufc_comparison *comparison = runner->comparison;
  unsigned count = comparison->variant_count;
  for (unsigned round = 0; round < runner->terms->samples; round++)
    for (unsigned turn = 0; turn < count && !pollyufc_interrupted(); turn++) {
      struct pollyufc_cell *cell =
          runner_cell(runner, (comparison->reference_column + round + turn) % count);
      if (cell_is_pending(cell) && cell->seconds->len == round)
        cell_sample(runner, cell, true);
    }
}

static void row_finish(struct runner *runner) {
  for (unsigned column = 0; column < runner->comparison->variant_count; column++) {
    struct pollyufc_cell *cell = runner_cell(runner, column);
    if (cell_is_pending(cell) && runner->terms->counts_source == POLLYUFC_COUNTS_FROM_VALGRIND)
      cell_simulate(runner, cell);
    if (cell_is_pending(cell) && !pollyufc_interrupted())
      cell->status = POLLYUFC_CELL_OK;
  }
}

static void row_measure(struct runner *runner) {
  struct pollyufc_cell *reference = runner_reference(runner);
  bool is_compared = runner->comparison->reference_column < runner->comparison->variant_count;
  cell_sample(runner, reference, is_compared && reference->seconds->len == 0);
  if (runner->expected) {
    row_sample(runner);
    row_finish(runner);
  } else if (!pollyufc_interrupted()) {
    row_abandon(runner);
  }
  g_clear_pointer(&runner->expected, g_free);
  g_clear_pointer(&runner->expected_dump, g_free);
}

/* ---- All kernels ---- */

static bool shared_prepare(const struct runner *runner, struct pollyufc_error *error) {
  const struct pollyufc_bench_recipe *recipe = &runner->comparison->preparation;
  if (recipe->lack)
    return pollyufc_fail(error, "cannot prepare the suite: %s", recipe->lack);
  g_auto(pollyufc_step_result) result = {0};
  return !isnan(recipe_build(runner, recipe, &result)) || pollyufc_interrupted() ||
         pollyufc_fail(error, "cannot prepare the suite: %s", result.failure.message);
}

static bool row_run(struct runner *runner, bool build_only, struct pollyufc_error *error) {
  if (!row_is_pending(runner))
    return true;
  row_build(runner);
  if (!build_only && row_is_pending(runner))
    row_measure(runner);
  if (pollyufc_interrupted())
    progress_clear();
  else
    progress_row(runner);
  return pollyufc_results_save(runner->comparison, error);
}

bool pollyufc_comparison_run(struct pollyufc_comparison *comparison, bool build_only,
                             struct pollyufc_error *error) {
  struct pollyufc_error no_energy;
  struct runner runner = {.comparison = comparison,
                          .terms = &comparison->terms,
                          .energy = pollyufc_energy_open(&no_energy),
                          .saved_ns = pollyufc_clock_now_ns()};
  bool fine = shared_prepare(&runner, error) && pollyufc_results_save(comparison, error);
  for (; fine && runner.row < comparison->kernel_count && !pollyufc_interrupted(); runner.row++)
    fine = row_run(&runner, build_only, error);
  pollyufc_energy_close(runner.energy);
  return fine;
}
