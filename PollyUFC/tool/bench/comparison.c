#include "tool/bench/comparison.h"

#include <math.h>

/* ---- Cells ---- */

static bool cell_init(struct pollyufc_cell *cell, const struct pollyufc_recipe_basis *basis,
                      const struct pollyufc_section *kernel, const struct pollyufc_section *variant,
                      struct pollyufc_error *error) {
  *cell = (struct pollyufc_cell){.kernel = kernel->name,
                                 .variant = variant->name,
                                 .compile_seconds = NAN,
                                 .seconds = g_array_new(FALSE, FALSE, sizeof(double)),
                                 .joules = NAN};
  for (unsigned count = 0; count < POLLYUFC_COUNT_KINDS; count++)
    cell->counts.values[count] = NAN;
  if (!pollyufc_bench_recipe_make(&cell->recipe, basis, kernel, variant, error))
    return false;
  if (cell->recipe.lack)
    pollyufc_cell_drop(cell, POLLYUFC_CELL_SKIPPED, "%s", cell->recipe.lack);
  return true;
}

static void cell_clear(struct pollyufc_cell *cell) {
  pollyufc_bench_recipe_clear(&cell->recipe);
  g_free(cell->message);
  g_free(cell->output_hash);
  g_clear_pointer(&cell->seconds, g_array_unref);
}

void pollyufc_cell_drop(struct pollyufc_cell *cell, enum pollyufc_cell_status status,
                        const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *message = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  g_free(cell->message);
  cell->message = g_utf8_make_valid(message, -1);
  cell->status = status;
  g_array_set_size(cell->seconds, 0);
  g_clear_pointer(&cell->output_hash, g_free);
}

const char *pollyufc_cell_status_name(enum pollyufc_cell_status status) {
  static const char *const names[POLLYUFC_CELL_STATUSES] = {
      "pending", "ok", "skipped", "wrong", "failed", "timeout", "build-failed", "build-timeout"};
  return names[status];
}

/* ---- The grid ---- */

/* Puts the variant into `columns` at `position` unless it is there already. */
static bool column_require(GPtrArray *columns, const struct pollyufc_suite *suite, const char *name,
                           const char *role, int position, struct pollyufc_error *error) {
  struct pollyufc_section *variant = pollyufc_sections_find(suite->variants, name);
  if (!variant)
    return pollyufc_fail(error, "the %s '%s' is not a variant of the suite; --list shows them",
                         role, name);
  if (!g_ptr_array_find(columns, variant, NULL))
    g_ptr_array_insert(columns, position, variant);
  return true;
}

static unsigned column_of(GPtrArray *columns, const char *name) {
  unsigned column = 0;
  g_ptr_array_find(columns, pollyufc_sections_find(columns, name), &column);
  return column;
}

static bool columns_complete(struct pollyufc_comparison *comparison, GPtrArray *columns,
                             struct pollyufc_error *error) {
  const struct pollyufc_bench_terms *terms = &comparison->terms;
  if (!column_require(columns, terms->basis.suite, terms->baseline, "baseline", 0, error))
    return false;
  comparison->variant_count = columns->len;
  if (!column_require(columns, terms->basis.suite, terms->reference, "reference", -1, error))
    return false;
  comparison->column_count = columns->len;
  comparison->baseline_column = column_of(columns, terms->baseline);
  comparison->reference_column = column_of(columns, terms->reference);
  return true;
}

static bool cells_make(struct pollyufc_comparison *comparison, const GPtrArray *rows,
                       const GPtrArray *columns, struct pollyufc_error *error) {
  comparison->kernel_count = rows->len;
  comparison->cells = g_new0(struct pollyufc_cell, rows->len * columns->len);
  for (unsigned row = 0; row < rows->len; row++)
    for (unsigned column = 0; column < columns->len; column++)
      if (!cell_init(pollyufc_comparison_cell(comparison, row, column), &comparison->terms.basis,
                     rows->pdata[row], columns->pdata[column], error))
        return false;
  return true;
}

static char *fingerprint_make(const struct pollyufc_comparison *comparison) {
  const struct pollyufc_bench_terms *terms = &comparison->terms;
  g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
  unsigned choices[] = {terms->cpu_clock, terms->counts_source, comparison->variant_count,
                        comparison->reference_column};
  g_checksum_update(checksum, (const guchar *)choices, sizeof choices);
  pollyufc_bench_recipe_hash(&comparison->preparation, terms->basis.folder, checksum);
  for (unsigned i = 0; i < comparison->kernel_count * comparison->column_count; i++)
    pollyufc_bench_recipe_hash(&comparison->cells[i].recipe, terms->basis.folder, checksum);
  return g_strdup(g_checksum_get_string(checksum));
}

struct pollyufc_comparison *pollyufc_comparison_new(const struct pollyufc_bench_terms *terms,
                                                    const char *kernels, const char *variants,
                                                    struct pollyufc_error *error) {
  const struct pollyufc_suite *suite = terms->basis.suite;
  g_autoptr(pollyufc_comparison) comparison = g_new0(struct pollyufc_comparison, 1);
  comparison->terms = *terms;
  g_autoptr(GPtrArray) rows = pollyufc_sections_select(suite->kernels, kernels, "kernel", error);
  g_autoptr(GPtrArray) columns =
      rows ? pollyufc_sections_select(suite->variants, variants, "variant", error) : NULL;
  if (!columns || !columns_complete(comparison, columns, error) ||
      !pollyufc_bench_recipe_make(&comparison->preparation, &terms->basis, NULL, NULL, error) ||
      !cells_make(comparison, rows, columns, error))
    return NULL;
  comparison->fingerprint = fingerprint_make(comparison);
  return g_steal_pointer(&comparison);
}

void pollyufc_comparison_free(struct pollyufc_comparison *comparison) {
  for (unsigned i = 0; i < comparison->kernel_count * comparison->column_count; i++)
    cell_clear(&comparison->cells[i]);
  pollyufc_bench_recipe_clear(&comparison->preparation);
  g_free(comparison->cells);
  g_free(comparison->fingerprint);
  g_free(comparison);
}

struct pollyufc_cell *pollyufc_comparison_cell(const struct pollyufc_comparison *comparison,
                                               unsigned row, unsigned column) {
  return &comparison->cells[row * comparison->column_count + column];
}

unsigned pollyufc_comparison_count(const struct pollyufc_comparison *comparison,
                                   enum pollyufc_cell_status first,
                                   enum pollyufc_cell_status last) {
  unsigned count = 0;
  for (unsigned row = 0; row < comparison->kernel_count; row++)
    for (unsigned column = 0; column < comparison->variant_count; column++) {
      enum pollyufc_cell_status status = pollyufc_comparison_cell(comparison, row, column)->status;
      count += status >= first && status <= last;
    }
  return count;
}

/* ---- What follows from the samples ---- */

struct pair {
  const struct pollyufc_cell *baseline;
  const struct pollyufc_cell *variant;
  unsigned rounds; /* That both have; 0 unless both are OK. */
};

static struct pair pair_at(const struct pollyufc_comparison *comparison, unsigned row,
                           unsigned column) {
  struct pair pair = {pollyufc_comparison_cell(comparison, row, comparison->baseline_column),
                      pollyufc_comparison_cell(comparison, row, column), 0};
  if (pair.baseline->status == POLLYUFC_CELL_OK && pair.variant->status == POLLYUFC_CELL_OK)
    pair.rounds = MIN(pair.baseline->seconds->len, pair.variant->seconds->len);
  return pair;
}

static const double *cell_seconds(const struct pollyufc_cell *cell) {
  return (const void *)cell->seconds->data;
}

struct pollyufc_statistic pollyufc_comparison_speedup(const struct pollyufc_comparison *comparison,
                                                      unsigned row, unsigned column) {
  struct pair pair = pair_at(comparison, row, column);
  return pollyufc_paired_ratio(cell_seconds(pair.baseline), cell_seconds(pair.variant),
                               pair.rounds);
}

struct pollyufc_split pollyufc_comparison_split(const struct pollyufc_comparison *comparison,
                                                unsigned row, unsigned column) {
  struct pair pair = pair_at(comparison, row, column);
  struct pollyufc_statistic speedup = pollyufc_comparison_speedup(comparison, row, column);
  if (column == comparison->baseline_column)
    speedup.value = NAN;
  return pollyufc_split_make(speedup, &pair.baseline->counts, &pair.variant->counts);
}

static const char *column_skip_reason(const struct pollyufc_comparison *comparison,
                                      unsigned column) {
  const char *reason = pollyufc_comparison_cell(comparison, 0, column)->message;
  for (unsigned row = 0; row < comparison->kernel_count; row++) {
    const struct pollyufc_cell *cell = pollyufc_comparison_cell(comparison, row, column);
    if (cell->status != POLLYUFC_CELL_SKIPPED || g_strcmp0(cell->message, reason) != 0)
      return NULL;
  }
  return reason;
}

static struct pollyufc_statistic pairs_speedup(const struct pair *pairs, unsigned count,
                                               unsigned rounds) {
  g_autofree double *means = g_new(double, rounds);
  g_autofree double *ratios = g_new(double, count);
  for (unsigned round = 0; round < rounds; round++) {
    for (unsigned i = 0; i < count; i++)
      ratios[i] = cell_seconds(pairs[i].baseline)[round] / cell_seconds(pairs[i].variant)[round];
    means[round] = pollyufc_geometric_mean(ratios, count).value;
  }
  return pollyufc_geometric_mean(means, rounds);
}

static double pairs_compile_ratio(const struct pair *pairs, unsigned count) {
  g_autofree double *ratios = g_new(double, count);
  for (unsigned i = 0; i < count; i++)
    ratios[i] = pairs[i].variant->compile_seconds / pairs[i].baseline->compile_seconds;
  return pollyufc_geometric_mean(ratios, count).value;
}

struct pollyufc_variant_summary
pollyufc_comparison_summary(const struct pollyufc_comparison *comparison, unsigned column) {
  g_autofree struct pair *pairs = g_new(struct pair, comparison->kernel_count);
  unsigned count = 0;
  unsigned rounds = 0;
  for (unsigned row = 0; row < comparison->kernel_count; row++) {
    struct pair pair = pair_at(comparison, row, column);
    if (pair.rounds) {
      rounds = count ? MIN(rounds, pair.rounds) : pair.rounds;
      pairs[count++] = pair;
    }
  }
  return (struct pollyufc_variant_summary){
      .name = pollyufc_comparison_cell(comparison, 0, column)->variant,
      .skipped = column_skip_reason(comparison, column),
      .kernel_count = count,
      .speedup = pairs_speedup(pairs, count, rounds),
      .compile_ratio = pairs_compile_ratio(pairs, count),
  };
}
