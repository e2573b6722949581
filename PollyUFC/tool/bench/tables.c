#include "tool/bench/tables.h"

#include "tool/support/cli.h"
#include "tool/support/output.h"
#include "tool/support/terminal.h"
#include "tool/support/units.h"
#include "tool/table/table.h"

#include <math.h>
#include <string.h>

/* The value of `key`, or of `part` within it if that is not NULL. */
static const json_t *value_at(const json_t *object, const char *key, const char *part) {
  const json_t *value = json_object_get(object, key);
  return part ? json_object_get(value, part) : value;
}

static double figure_at(const json_t *object, const char *key, const char *part) {
  return pollyufc_json_figure_value(value_at(object, key, part));
}

/* ---- CSV ---- */

static const struct column {
  const char *title;
  const char *key;
  const char *part;
} columns[] = {
    {"format", "format", NULL},
    {"kernel", "kernel", NULL},
    {"variant", "variant", NULL},
    {"status", "status", NULL},
    {"output", "output", NULL},
    {"size", "size", NULL},
    {"baseline", "baseline", NULL},
    {"mean_seconds", "seconds", "mean"},
    {"median_seconds", "seconds", "median"},
    {"standard_error_seconds", "seconds", "standard_error"},
    {"min_seconds", "seconds", "min"},
    {"max_seconds", "seconds", "max"},
    {"speedup", "speedup", "value"},
    {"speedup_low", "speedup", "low"},
    {"speedup_high", "speedup", "high"},
    {"kernels", "kernels", NULL},
    {"compile_seconds", "compile_seconds", NULL},
    {"compile_ratio", "compile_ratio", NULL},
    {"joules", "joules", NULL},
    {"counts_source", "counts_source", NULL},
    {"cycles", "counts", "cycles"},
    {"instructions", "counts", "instructions"},
    {"cache_references", "counts", "cache_references"},
    {"cache_misses", "counts", "cache_misses"},
    {"branches", "counts", "branches"},
    {"branch_misses", "counts", "branch_misses"},
    {"retiring", "topdown", "retiring"},
    {"bad_speculation", "topdown", "bad_speculation"},
    {"frontend_bound", "topdown", "frontend_bound"},
    {"backend_bound", "topdown", "backend_bound"},
    {"from_instructions", "split", "instructions"},
    {"from_cpi", "split", "cpi"},
    {"from_interaction", "split", "interaction"},
    {"from_clock", "split", "clock"},
    {"cause", "split", "cause"},
    {"hidden_from_topdown", "split", "hidden_from_topdown"},
    {"message", "message", NULL},
};

/* What the row lacks, such as the size, comes from the results as a whole. */
static void row_add(GString *csv, const json_t *results, const json_t *row) {
  for (size_t i = 0; i < G_N_ELEMENTS(columns); i++) {
    const json_t *owner = json_object_get(row, columns[i].key) ? row : results;
    const json_t *value = value_at(owner, columns[i].key, columns[i].part);
    if (json_is_string(value))
      pollyufc_table_add_text(csv, json_string_value(value));
    else if (json_is_boolean(value))
      pollyufc_table_add_text(csv, json_is_true(value) ? "yes" : "no");
    else
      pollyufc_table_add_number(csv, pollyufc_json_figure_value(value));
  }
  pollyufc_table_end_row(csv);
}

static void mean_row_add(GString *csv, const json_t *results, json_t *variant) {
  json_auto_t *row =
      json_pack("{ss sO sO}", "status", "geometric-mean", "variant",
                json_object_get(variant, "name"), "message", json_object_get(variant, "skipped"));
  json_object_update(row, variant);
  row_add(csv, results, row);
}

bool pollyufc_results_write_csv(const json_t *results, const char *path,
                                struct pollyufc_error *error) {
  g_autoptr(GString) csv = g_string_new("");
  for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
    pollyufc_table_add_text(csv, columns[i].title);
  pollyufc_table_end_row(csv);
  size_t i;
  json_t *item;
  json_array_foreach(json_object_get(results, "results"), i, item) row_add(csv, results, item);
  json_array_foreach(json_object_get(results, "variants"), i, item)
      mean_row_add(csv, results, item);
  return pollyufc_output_save(path, csv->str, error);
}

/* ---- The terminal ---- */

enum { MIN_COLUMN_WIDTH = 8 };

static int names_width(const json_t *items, const char *key) {
  size_t width = MIN_COLUMN_WIDTH;
  for (size_t i = 0; i < json_array_size(items); i++)
    width = MAX(width, strlen(pollyufc_text_at(json_array_get(items, i), key)));
  return (int)width;
}

/* The baseline's column gives its time, and so does any where the baseline has none. */
static struct pollyufc_label cell_label(const json_t *results, const json_t *cell) {
  struct pollyufc_label label;
  double speedup = figure_at(cell, "speedup", "value");
  if (!g_str_equal(pollyufc_text_at(cell, "status"), "ok"))
    g_strlcpy(label.text, pollyufc_text_at(cell, "status"), sizeof label.text);
  else if (isnan(speedup) ||
           g_str_equal(pollyufc_text_at(cell, "variant"), pollyufc_text_at(results, "baseline")))
    label = pollyufc_quantity(figure_at(cell, "seconds", "median"), "s");
  else
    snprintf(label.text, sizeof label.text, "%.2f", speedup);
  return label;
}

/* 0 for a variant that was skipped altogether. */
static int column_width(const json_t *results, size_t column) {
  const json_t *variants = json_object_get(results, "variants");
  const json_t *cells = json_object_get(results, "results");
  if (*pollyufc_text_at(json_array_get(variants, column), "skipped"))
    return 0;
  size_t width =
      MAX(MIN_COLUMN_WIDTH, strlen(pollyufc_text_at(json_array_get(variants, column), "name")));
  for (size_t i = column; i < json_array_size(cells); i += json_array_size(variants))
    width = MAX(width, strlen(cell_label(results, json_array_get(cells, i)).text));
  return (int)width;
}

static void grid_print(const json_t *results) {
  const json_t *variants = json_object_get(results, "variants");
  const json_t *cells = json_object_get(results, "results");
  size_t count = json_array_size(variants);
  g_autofree int *widths = g_new(int, count);
  int name_width = names_width(cells, "kernel");
  printf("%-*s", name_width, "Kernel");
  for (size_t column = 0; column < count; column++) {
    widths[column] = column_width(results, column);
    if (widths[column])
      printf(" %*s", widths[column], pollyufc_text_at(json_array_get(variants, column), "name"));
  }
  for (size_t i = 0; count && i < json_array_size(cells); i++) {
    const json_t *cell = json_array_get(cells, i);
    if (i % count == 0)
      printf("\n%-*s", name_width, pollyufc_text_at(cell, "kernel"));
    if (widths[i % count])
      printf(" %*s", widths[i % count], cell_label(results, cell).text);
  }
  putchar('\n');
}

static void mean_print(const json_t *variant) {
  if (*pollyufc_text_at(variant, "skipped")) {
    pollyufc_line_print("skipped: %s", pollyufc_text_at(variant, "skipped"));
    return;
  }
  char speedup[16] = "", interval[32] = "", ratio[16] = "";
  if (!isnan(figure_at(variant, "speedup", "value")))
    snprintf(speedup, sizeof speedup, "%.3f", figure_at(variant, "speedup", "value"));
  if (!isnan(figure_at(variant, "speedup", "low")))
    snprintf(interval, sizeof interval, "%.3f to %.3f", figure_at(variant, "speedup", "low"),
             figure_at(variant, "speedup", "high"));
  if (!isnan(figure_at(variant, "compile_ratio", NULL)))
    snprintf(ratio, sizeof ratio, "%.2f", figure_at(variant, "compile_ratio", NULL));
  printf("%7.0f %9s %17s %13s\n", figure_at(variant, "kernels", NULL), speedup, interval, ratio);
}

static void means_print(const json_t *variants) {
  int width = names_width(variants, "name");
  printf("\nGeometric means, as ratios to the baseline:\n%-*s %7s %9s %17s %13s\n", width,
         "Variant", "Kernels", "Speed-up", "95% interval", "Compile time");
  for (size_t i = 0; i < json_array_size(variants); i++) {
    printf("%-*s ", width, pollyufc_text_at(json_array_get(variants, i), "name"));
    mean_print(json_array_get(variants, i));
  }
}

static void shares_print(const json_t *cell) {
  if (json_is_object(json_object_get(cell, "topdown")))
    printf("; retiring %.0f%%, bad speculation %.0f%%, front end %.0f%%, back end %.0f%%",
           100 * figure_at(cell, "topdown", "retiring"),
           100 * figure_at(cell, "topdown", "bad_speculation"),
           100 * figure_at(cell, "topdown", "frontend_bound"),
           100 * figure_at(cell, "topdown", "backend_bound"));
  if (json_is_true(value_at(cell, "split", "hidden_from_topdown")))
    printf("; the top-down shares do not show this");
}

static void splits_print(const json_t *results) {
  const json_t *cells = json_object_get(results, "results");
  int kernel_width = names_width(cells, "kernel"), variant_width = names_width(cells, "variant");
  bool first = true;
  for (size_t i = 0; i < json_array_size(cells); i++) {
    const json_t *cell = json_array_get(cells, i);
    const json_t *split = json_object_get(cell, "split");
    if (!json_is_object(split))
      continue;
    if (first)
      printf("\nEach speed-up is 1 plus its parts, from %s counts:\n"
             "%-*s %-*s Speed-up Instructions      CPI Interaction    Clock Cause\n",
             pollyufc_text_at(results, "counts_source"), kernel_width, "Kernel", variant_width,
             "Variant");
    first = false;
    printf("%-*s %-*s %8.2f %+12.2f %+8.2f %+11.2f %+8.2f %s", kernel_width,
           pollyufc_text_at(cell, "kernel"), variant_width, pollyufc_text_at(cell, "variant"),
           figure_at(cell, "speedup", "value"), figure_at(split, "instructions", NULL),
           figure_at(split, "cpi", NULL), figure_at(split, "interaction", NULL),
           figure_at(split, "clock", NULL), pollyufc_text_at(split, "cause"));
    shares_print(cell);
    putchar('\n');
  }
}

static void messages_print(const json_t *results) {
  const json_t *variants = json_object_get(results, "variants");
  const json_t *cells = json_object_get(results, "results");
  const char *gap = "\n";
  for (size_t i = 0; i < json_array_size(cells); i++) {
    const json_t *cell = json_array_get(cells, i);
    if (!*pollyufc_text_at(cell, "message") ||
        *pollyufc_text_at(json_array_get(variants, i % json_array_size(variants)), "skipped"))
      continue;
    fputs(gap, stdout);
    pollyufc_line_print("%s, %s: %s: %s", pollyufc_text_at(cell, "kernel"),
                        pollyufc_text_at(cell, "variant"), pollyufc_text_at(cell, "status"),
                        pollyufc_text_at(cell, "message"));
    gap = "";
  }
}

void pollyufc_results_print(const json_t *results) {
  printf("Speed-ups over %s, whose median %s time is shown. Size %s, %s; samples: %.0f.\n\n",
         pollyufc_text_at(results, "baseline"),
         g_str_equal(pollyufc_text_at(results, "clock"), "cpu") ? "CPU" : "wall",
         pollyufc_text_at(results, "size"),
         json_is_true(json_object_get(results, "runtime_sizes")) ? "set at run time" : "constant",
         figure_at(results, "samples", NULL));
  grid_print(results);
  means_print(json_object_get(results, "variants"));
  splits_print(results);
  messages_print(results);
}
