/* Reads a compile report. */
#include "tool/page/document.h"

#include "tool/page/excerpt.h"
#include "tool/page/schema.h"
#include "tool/support/cli.h"

#include <math.h>

static const struct pollyufc_field machine_fields[] = {
    {.key = "name", .type = POLLYUFC_TEXT},
    {.key = "uncalibrated", .type = POLLYUFC_FLAG},
    {.key = "uncore_min_khz"},
    {.key = "uncore_max_khz"},
    {0},
};

static const struct pollyufc_field setting_fields[] = {
    {.key = "machine", .type = POLLYUFC_OBJECT, .members = machine_fields},
    {.key = "objective", .type = POLLYUFC_TEXT},
    {.key = "max_slowdown_percent"},
    {0},
};

static const struct pollyufc_field row_fields[] = {
    {.key = "function", .type = POLLYUFC_TEXT, .required = true},
    {.key = "file", .type = POLLYUFC_TEXT},
    {.key = "bound", .type = POLLYUFC_TEXT},
    {.key = "limit", .type = POLLYUFC_TEXT},
    {.key = "line"},
    {.key = "phase"},
    {.key = "flops"},
    {.key = "dram_bytes"},
    {.key = "intensity"},
    {.key = "balance"},
    {.key = "threads"},
    {.key = "cap_khz"},
    {.key = "seconds"},
    {.key = "capped_seconds"},
    {.key = "joules"},
    {.key = "capped_joules"},
    {.key = "peak_flops_per_second"},
    {.key = "roof_bytes_per_second"},
    {.key = "capped_roof_bytes_per_second"},
    {0},
};

static const struct pollyufc_field level_fields[] = {
    {.key = "misses"},   {.key = "compulsory"}, {.key = "capacity"},
    {.key = "conflict"}, {.key = "writebacks"}, {0},
};

static const struct pollyufc_field point_fields[] = {
    {.key = "uncore_khz"}, {.key = "seconds"}, {.key = "joules"}, {0}};

static const struct pollyufc_field candidate_fields[] = {
    {.key = "name", .type = POLLYUFC_TEXT}, {.key = "seconds"}, {0}};

static const struct pollyufc_field schedule_fields[] = {
    {.key = "chosen", .type = POLLYUFC_TEXT},
    {.key = "candidates", .type = POLLYUFC_OBJECTS, .members = candidate_fields},
    {0},
};

static const struct pollyufc_field detail_fields[] = {
    {.key = "caches", .type = POLLYUFC_OBJECTS, .members = level_fields},
    {.key = "curve", .type = POLLYUFC_OBJECTS, .members = point_fields},
    {.key = "schedule", .type = POLLYUFC_OBJECT, .members = schedule_fields},
    {.key = "sizes", .type = POLLYUFC_FIGURES},
    {.key = "needs", .type = POLLYUFC_TEXTS},
    {.key = "coarse", .type = POLLYUFC_FLAG},
    {.key = "upper_bound", .type = POLLYUFC_FLAG},
    {.key = "estimate", .type = POLLYUFC_FLAG},
    {.key = "instrumented", .type = POLLYUFC_FLAG},
    {0},
};

static const struct pollyufc_field nest_fields[] = {
    {.key = "function", .type = POLLYUFC_TEXT},
    {.key = "file", .type = POLLYUFC_TEXT},
    {.key = "line"},
    {.key = "reason", .type = POLLYUFC_TEXT},
    {.key = "message", .type = POLLYUFC_TEXT},
    {.key = "hint", .type = POLLYUFC_TEXT},
    {0},
};

static const struct pollyufc_field skipped_fields[] = {
    {.key = "skipped", .type = POLLYUFC_OBJECTS, .members = nest_fields}, {0}};

/* One report while it is read. */
struct unit {
  struct pollyufc_document *document;
  size_t setting;
  GHashTable *sources;
};

static bool setting_is(json_t *known, const json_t *setting) {
  json_auto_t *bare = json_copy(known);
  json_object_del(bare, "totals");
  json_object_del(bare, "longest");
  return json_equal(bare, setting);
}

/* The index of `setting`, which is added with empty totals if it is new. */
static size_t setting_index(json_t *settings, json_t *setting) {
  for (size_t i = 0; i < json_array_size(settings); i++)
    if (setting_is(json_array_get(settings, i), setting))
      return i;
  json_object_set_new(setting, "totals",
                      json_pack("{sisisisisi}", "regions", 0, "compute_bound", 0, "bandwidth_bound",
                                0, "unsized", 0, "capped", 0));
  json_object_set_new(setting, "longest", json_array());
  json_array_append(settings, setting);
  return json_array_size(settings) - 1;
}

/* Sums a figure with and without the caps, over the regions that have both. */
static void totals_add_pair(json_t *totals, const json_t *row, const char *key,
                            const char *capped_key, const char *ratio_key) {
  double uncapped = pollyufc_figure_at(row, key);
  double capped = pollyufc_figure_at(row, capped_key);
  if (!isfinite(uncapped + capped))
    return;
  pollyufc_figure_add(totals, key, uncapped);
  pollyufc_figure_add(totals, capped_key, capped);
  pollyufc_figure_set(totals, ratio_key,
                      pollyufc_figure_at(totals, capped_key) / pollyufc_figure_at(totals, key));
}

static void totals_add(json_t *totals, const json_t *row) {
  const char *bound = pollyufc_text_at(row, "bound");
  pollyufc_figure_add(totals, "regions", 1);
  pollyufc_figure_add(totals, "compute_bound", g_str_equal(bound, "compute"));
  pollyufc_figure_add(totals, "bandwidth_bound", g_str_equal(bound, "bandwidth"));
  pollyufc_figure_add(totals, "unsized", !json_object_get(row, "seconds"));
  pollyufc_figure_add(totals, "capped", json_is_true(json_object_get(row, "capped")));
  totals_add_pair(totals, row, "seconds", "capped_seconds", "time_ratio");
  totals_add_pair(totals, row, "joules", "capped_joules", "energy_ratio");
}

/* A report gives the profile's maximum for no cap. If it names no maximum, its cap is shown. */
static bool row_is_capped(const json_t *row, const json_t *setting) {
  double cap_khz = pollyufc_figure_at(row, "cap_khz");
  double max_khz = pollyufc_figure_at(json_object_get(setting, "machine"), "uncore_max_khz");
  return cap_khz > 0 && !(cap_khz >= max_khz);
}

static int text_append(const char *text, size_t length, void *string) {
  g_string_append_len(string, text, (gssize)length);
  return 0;
}

static void line_append(GString *lines, const json_t *object, unsigned digits) {
  json_dump_callback(object, text_append, lines, JSON_COMPACT | JSON_REAL_PRECISION(digits));
  g_string_append_c(lines, '\n');
}

static void details_add(const struct unit *unit, const json_t *row, json_t *details) {
  const char *folder = unit->document->source_dir;
  if (folder) {
    g_autofree char *excerpt = pollyufc_excerpt(
        unit->sources, folder, pollyufc_text_at(row, "file"), pollyufc_figure_at(row, "line"));
    json_object_set_new(details, "excerpt", pollyufc_json_text(excerpt));
  }
  line_append(unit->document->details, details, 5);
}

/* Keeps `longest` the POLLYUFC_SUMMARY_ROWS regions with the most "seconds", in that order. */
static void longest_offer(json_t *longest, json_t *region) {
  double seconds = json_number_value(json_object_get(region, "seconds"));
  size_t place = json_array_size(longest);
  while (place > 0 && json_number_value(
                          json_object_get(json_array_get(longest, place - 1), "seconds")) < seconds)
    place--;
  json_array_insert(longest, place, region);
  json_array_remove(longest, POLLYUFC_SUMMARY_ROWS);
}

static bool region_add(const struct unit *unit, json_t *region, struct pollyufc_error *error) {
  json_auto_t *row = pollyufc_schema_pick(region, row_fields, error);
  json_auto_t *details = row ? pollyufc_schema_pick(region, detail_fields, error) : NULL;
  if (!details)
    return false;
  json_t *setting = json_array_get(unit->document->settings, unit->setting);
  pollyufc_figure_set(row, "setting", (double)unit->setting);
  json_object_set_new(row, "capped", json_boolean(row_is_capped(row, setting)));
  totals_add(json_object_get(setting, "totals"), row);
  details_add(unit, row, details);
  longest_offer(json_object_get(setting, "longest"), row);
  line_append(unit->document->rows, row, 7);
  return true;
}

bool pollyufc_document_add_report(struct pollyufc_document *document,
                                  G_GNUC_UNUSED const char *path, json_t *report,
                                  struct pollyufc_error *error) {
  json_t *regions = json_object_get(report, "regions");
  if (!json_is_array(regions))
    return pollyufc_fail(error, "\"regions\": expected a list");
  json_auto_t *setting = pollyufc_schema_pick(report, setting_fields, error);
  json_auto_t *skipped = setting ? pollyufc_schema_pick(report, skipped_fields, error) : NULL;
  if (!skipped)
    return false;
  json_array_extend(document->skipped, json_object_get(skipped, "skipped"));
  g_autoptr(GHashTable) sources = pollyufc_excerpt_cache_new();
  struct unit unit = {document, setting_index(document->settings, setting), sources};
  for (size_t i = 0; i < json_array_size(regions); i++)
    if (!region_add(&unit, json_array_get(regions, i), error))
      return pollyufc_fail_in(error, "region %zu", i + 1);
  return true;
}
