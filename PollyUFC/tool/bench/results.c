#include "tool/bench/results.h"

#include "tool/support/cli.h"

#include <math.h>
#include <string.h>

/* ---- Writing ---- */

static json_t *estimate_json(struct pollyufc_statistic estimate) {
  if (isnan(estimate.value))
    return json_null();
  return json_pack("{so so so}", "value", pollyufc_json_figure(estimate.value), "low",
                   pollyufc_json_figure(estimate.low), "high", pollyufc_json_figure(estimate.high));
}

static json_t *seconds_json(const GArray *seconds) {
  if (seconds->len == 0)
    return json_null();
  const double *values = (const void *)seconds->data;
  double count = seconds->len;
  double mean = pollyufc_mean(values, seconds->len).value;
  double least = INFINITY, most = 0, squares = 0;
  json_t *samples = json_array();
  for (unsigned i = 0; i < seconds->len; i++) {
    json_array_append_new(samples, json_real(values[i]));
    least = fmin(least, values[i]);
    most = fmax(most, values[i]);
    squares += (values[i] - mean) * (values[i] - mean);
  }
  return json_pack("{so sf sf so sf sf}", "samples", samples, "mean", mean, "median",
                   pollyufc_median(values, seconds->len), "standard_error",
                   pollyufc_json_figure(count > 1 ? sqrt(squares / (count - 1) / count) : NAN),
                   "min", least, "max", most);
}

/* A figure is the difference of two runs, so noise can take a small one below zero. */
static json_t *difference_json(double value) { return pollyufc_json_figure(value < 0 ? 0 : value); }

static json_t *counts_json(const struct pollyufc_counts *counts) {
  if (isnan(counts->values[POLLYUFC_COUNT_INSTRUCTIONS]))
    return json_null();
  json_t *object = json_object();
  for (unsigned count = 0; count < POLLYUFC_COUNT_KINDS; count++)
    if (POLLYUFC_COUNTS_PIPELINE >> count & 1)
      json_object_set_new(object, pollyufc_count_name(count),
                          difference_json(round(counts->values[count])));
  return object;
}

static json_t *topdown_json(struct pollyufc_topdown shares) {
  if (isnan(shares.bad_speculation))
    return json_null();
  return json_pack("{sf sf sf sf}", "retiring", shares.retiring, "bad_speculation",
                   shares.bad_speculation, "frontend_bound", shares.frontend_bound, "backend_bound",
                   shares.backend_bound);
}

static json_t *split_json(struct pollyufc_split split) {
  if (isnan(split.instructions))
    return json_null();
  return json_pack("{sf sf sf sf ss sb}", "instructions", split.instructions, "cpi", split.cpi,
                   "interaction", split.interaction, "clock", split.clock, "cause",
                   pollyufc_cause_name(split.cause), "hidden_from_topdown",
                   split.hidden_from_topdown);
}

static json_t *cell_json(const struct pollyufc_comparison *comparison, unsigned row,
                         unsigned column) {
  const struct pollyufc_cell *cell = pollyufc_comparison_cell(comparison, row, column);
  bool measured = cell->seconds->len > 0;
  const char *output = cell->output_identical ? "identical" : "close";
  return json_pack("{ss ss ss so ss? ss? so so so so so so so}", "kernel", cell->kernel, "variant",
                   cell->variant, "status", pollyufc_cell_status_name(cell->status), "message",
                   pollyufc_json_text(cell->message), "output", cell->output_hash ? output : NULL,
                   "output_hash", cell->output_hash, "compile_seconds",
                   pollyufc_json_figure(cell->compile_seconds), "seconds",
                   seconds_json(cell->seconds), "speedup",
                   estimate_json(pollyufc_comparison_speedup(comparison, row, column)), "counts",
                   measured ? counts_json(&cell->counts) : json_null(), "joules",
                   measured ? difference_json(cell->joules) : json_null(), "topdown",
                   measured ? topdown_json(pollyufc_counts_topdown(&cell->counts)) : json_null(),
                   "split", split_json(pollyufc_comparison_split(comparison, row, column)));
}

static json_t *cells_json(const struct pollyufc_comparison *comparison) {
  json_t *cells = json_array();
  for (unsigned row = 0; row < comparison->kernel_count; row++)
    for (unsigned column = 0; column < comparison->variant_count; column++)
      json_array_append_new(cells, cell_json(comparison, row, column));
  return cells;
}

static json_t *variants_json(const struct pollyufc_comparison *comparison) {
  json_t *variants = json_array();
  for (unsigned column = 0; column < comparison->variant_count; column++) {
    struct pollyufc_variant_summary summary = pollyufc_comparison_summary(comparison, column);
    json_array_append_new(variants,
                          json_pack("{ss so si so so}", "name", summary.name, "skipped",
                                    pollyufc_json_text(summary.skipped), "kernels",
                                    summary.kernel_count, "speedup", estimate_json(summary.speedup),
                                    "compile_ratio", pollyufc_json_figure(summary.compile_ratio)));
  }
  return variants;
}

static json_t *words_json(char **words) {
  g_autofree char *text = g_strjoinv(" ", words);
  return pollyufc_json_text(text);
}

/* The caller frees the result, which may be NULL. */
static char *cpu_name_read(void) {
  g_autofree char *text = NULL;
  g_autoptr(GRegex) regex = g_regex_new("model name\\s*: (.*)", G_REGEX_RAW, 0, NULL);
  g_autoptr(GMatchInfo) match = NULL;
  bool found = g_file_get_contents("/proc/cpuinfo", &text, NULL, NULL) &&
               g_regex_match(regex, text, 0, &match);
  return found ? g_match_info_fetch(match, 1) : NULL;
}

static json_t *cpu_json(void) {
  g_autofree char *name = cpu_name_read();
  return pollyufc_json_text(name);
}

json_t *pollyufc_results_json(const struct pollyufc_comparison *comparison) {
  static const char *const sources[] = {NULL, "measured", "simulated"};
  const struct pollyufc_bench_terms *terms = &comparison->terms;
  bool complete =
      pollyufc_comparison_count(comparison, POLLYUFC_CELL_PENDING, POLLYUFC_CELL_PENDING) == 0;
  return json_pack(
      "{si ss sb ss so sb so so so si ss ss ss so si ss? so so}", "format", POLLYUFC_RESULTS_FORMAT,
      "kind", "bench", "complete", complete, "fingerprint", comparison->fingerprint, "size",
      pollyufc_json_text(terms->size), "runtime_sizes", terms->basis.runtime_sizes, "flags",
      words_json(terms->basis.flags), "defines", words_json(terms->basis.defines), "arguments",
      words_json(terms->basis.arguments), "samples", terms->samples, "clock",
      terms->cpu_clock ? "cpu" : "wall", "baseline",
      pollyufc_comparison_cell(comparison, 0, comparison->baseline_column)->variant, "reference",
      pollyufc_comparison_cell(comparison, 0, comparison->reference_column)->variant, "cpu",
      cpu_json(), "cpus", g_get_num_processors(), "counts_source", sources[terms->counts_source],
      "variants", variants_json(comparison), "results", cells_json(comparison));
}

char *pollyufc_results_path(const struct pollyufc_comparison *comparison, const char *extension) {
  return g_strconcat(comparison->terms.basis.folder, "/results.", extension, NULL);
}

static const char unfinished[] = "json.unfinished";

bool pollyufc_results_save(const struct pollyufc_comparison *comparison,
                           struct pollyufc_error *error) {
  g_autofree char *path =
      pollyufc_results_path(comparison, comparison->keeps_results ? unfinished : "json");
  return pollyufc_json_save(pollyufc_results_json(comparison), path, error);
}

/* The table and the page of an earlier run must not stand beside this one's JSON. */
bool pollyufc_results_commit(struct pollyufc_comparison *comparison, struct pollyufc_error *error) {
  g_autofree char *csv = pollyufc_results_path(comparison, "csv");
  g_autofree char *page = pollyufc_results_path(comparison, "html");
  g_autofree char *progress = pollyufc_results_path(comparison, unfinished);
  comparison->keeps_results = false;
  if (!pollyufc_results_save(comparison, error))
    return false;
  remove(csv);
  remove(page);
  remove(progress);
  return true;
}

/* ---- Resuming ---- */

static enum pollyufc_cell_status status_parse(const char *name) {
  for (unsigned status = 0; status < POLLYUFC_CELL_STATUSES; status++)
    if (g_strcmp0(name, pollyufc_cell_status_name(status)) == 0)
      return status;
  return POLLYUFC_CELL_PENDING;
}

/* A finished cell is opened again if more samples are wanted now. */
static void cell_restore(struct pollyufc_cell *cell, const json_t *saved, unsigned samples_wanted) {
  const json_t *samples = json_object_get(json_object_get(saved, "seconds"), "samples");
  for (size_t i = 0; i < json_array_size(samples); i++) {
    double seconds = json_number_value(json_array_get(samples, i));
    g_array_append_val(cell->seconds, seconds);
  }
  cell->status = status_parse(pollyufc_text_at(saved, "status"));
  if (cell->status == POLLYUFC_CELL_OK && cell->seconds->len < samples_wanted)
    cell->status = POLLYUFC_CELL_PENDING;
  g_free(cell->message);
  cell->message = g_strdup(json_string_value(json_object_get(saved, "message")));
  cell->output_hash = g_strdup(json_string_value(json_object_get(saved, "output_hash")));
  cell->output_identical = g_strcmp0(pollyufc_text_at(saved, "output"), "identical") == 0;
  cell->compile_seconds = pollyufc_figure_at(saved, "compile_seconds");
  cell->joules = pollyufc_figure_at(saved, "joules");
  for (unsigned count = 0; count < POLLYUFC_COUNT_KINDS; count++)
    cell->counts.values[count] =
        pollyufc_figure_at(json_object_get(saved, "counts"), pollyufc_count_name(count));
}

static bool saved_restore(struct pollyufc_comparison *comparison, const json_t *saved,
                          const char *path, struct pollyufc_error *error) {
  const json_t *cells = json_object_get(saved, "results");
  unsigned columns = comparison->variant_count;
  if (g_strcmp0(pollyufc_text_at(saved, "fingerprint"), comparison->fingerprint) != 0 ||
      json_array_size(cells) != (size_t)comparison->kernel_count * columns)
    return pollyufc_fail(error,
                         "%s holds an unfinished run with other options, sources or tools; "
                         "--restart discards it",
                         path);
  for (unsigned i = 0; i < json_array_size(cells); i++)
    cell_restore(pollyufc_comparison_cell(comparison, i / columns, i % columns),
                 json_array_get(cells, i), comparison->terms.samples);
  return true;
}

static bool saved_check(const json_t *saved, const char *path, struct pollyufc_error *error) {
  if (g_strcmp0(pollyufc_text_at(saved, "kind"), "bench") != 0 ||
      !(pollyufc_figure_at(saved, "format") >= 1))
    return pollyufc_fail(error, "%s is not a file of benchmark results; --restart replaces it",
                         path);
  return pollyufc_figure_at(saved, "format") <= POLLYUFC_RESULTS_FORMAT ||
         pollyufc_fail(error,
                       "%s is format %g, and this release reads up to format %d; --restart "
                       "replaces it",
                       path, pollyufc_figure_at(saved, "format"), POLLYUFC_RESULTS_FORMAT);
}

/* Leaves `*saved` NULL if there is no such file. */
static bool saved_load(const char *path, json_t **saved, struct pollyufc_error *error) {
  if (!g_file_test(path, G_FILE_TEST_EXISTS))
    return true;
  json_error_t cause;
  *saved = json_load_file(path, 0, &cause);
  return *saved ? saved_check(*saved, path, error)
                : pollyufc_fail(error, "%s:%d: %s; --restart replaces the file", path, cause.line,
                                cause.text);
}

bool pollyufc_results_resume(struct pollyufc_comparison *comparison, bool restart, bool *resumed,
                             struct pollyufc_error *error) {
  g_autofree char *path = pollyufc_results_path(comparison, "json");
  g_autofree char *beside = pollyufc_results_path(comparison, unfinished);
  json_auto_t *results = NULL;
  json_auto_t *progress = NULL;
  bool are_read = saved_load(path, &results, error) && saved_load(beside, &progress, error);
  comparison->keeps_results =
      !are_read || progress || (results && !json_is_false(json_object_get(results, "complete")));
  const json_t *saved = comparison->keeps_results ? progress : results;
  *resumed = saved && !restart;
  return restart || (are_read &&
                     (!saved || saved_restore(comparison, saved, progress ? beside : path, error)));
}
