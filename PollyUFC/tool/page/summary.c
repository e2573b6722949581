/* The summary on the terminal, and the same figures as JSON. */
#include "tool/page/document.h"

#include "tool/formats/answer.h"
#include "tool/formats/trace.h"
#include "tool/page/schema.h"
#include "tool/support/cli.h"
#include "tool/support/terminal.h"
#include "tool/support/units.h"

#include <math.h>
#include <string.h>

static double figure_or_zero(const json_t *object, const char *key) {
  return json_number_value(json_object_get(object, key));
}

static json_t *skipped_summary(const json_t *nests) {
  json_t *counts = json_object(), *nest;
  size_t index;
  json_array_foreach(nests, index, nest) {
    pollyufc_figure_add(counts, pollyufc_text_at(nest, "reason"), 1);
  }
  return counts;
}

/* Older traces tell only what was asked for. */
static double region_lowest_khz(const json_t *region) {
  json_t *by_khz = json_object_get(region, "seconds_by_applied_khz"), *seconds;
  if (!json_object_size(by_khz))
    by_khz = json_object_get(region, "seconds_by_cap_khz");
  double lowest_khz = NAN;
  const char *key;
  json_object_foreach(by_khz, key, seconds) {
    double khz = g_ascii_strtod(key, NULL);
    lowest_khz = khz > 0 ? fmin(lowest_khz, khz) : lowest_khz;
  }
  return lowest_khz;
}

static json_t *trace_summary(json_t *trace) {
  json_t *summary = json_copy(trace), *longest = json_array();
  const json_t *regions = json_object_get(trace, "regions");
  for (size_t i = 0; i < MIN(json_array_size(regions), POLLYUFC_SUMMARY_ROWS); i++) {
    json_t *region = json_copy(json_array_get(regions, i));
    json_object_set(region, "calls", json_object_get(region, "count"));
    json_object_del(region, "count");
    json_object_del(region, "excerpt");
    pollyufc_figure_set(region, "cap_khz", region_lowest_khz(region));
    json_array_append_new(longest, region);
  }
  json_object_set_new(summary, "longest", longest);
  json_object_del(summary, "regions");
  json_object_del(summary, "spans");
  json_object_del(summary, "caps");
  return summary;
}

static json_t *benchmark_summary(json_t *benchmark) {
  json_t *summary = json_copy(benchmark);
  json_object_del(summary, "results");
  return summary;
}

static json_t *list_map(const json_t *list, json_t *(*summarise)(json_t *item)) {
  json_t *summaries = json_array(), *item;
  size_t index;
  json_array_foreach(list, index, item) { json_array_append_new(summaries, summarise(item)); }
  return summaries;
}

json_t *pollyufc_document_summary(const struct pollyufc_document *document) {
  return json_pack("{si ss sO so so sO so sO}", "format", 1, "kind", "summary", "settings",
                   document->settings, "skipped", skipped_summary(document->skipped), "traces",
                   list_map(document->traces, trace_summary), "sweeps", document->sweeps,
                   "benchmarks", list_map(document->benchmarks, benchmark_summary), "proofs",
                   document->proofs);
}

static struct pollyufc_label label_of(const json_t *object, const char *key, const char *unit) {
  return json_object_get(object, key) ? pollyufc_quantity(figure_or_zero(object, key), unit)
                                      : (struct pollyufc_label){"-"};
}

G_GNUC_PRINTF(2, 3) static struct pollyufc_label label_if(bool known, const char *format, ...) {
  struct pollyufc_label label = {"-"};
  va_list arguments;
  va_start(arguments, format);
  if (known)
    vsnprintf(label.text, sizeof label.text, format, arguments);
  va_end(arguments);
  return label;
}

static struct pollyufc_label change_of(double ratio) {
  return label_if(isfinite(ratio), "%+.1f%%", 100 * (ratio - 1));
}

static double ratio_of(const json_t *object, const char *above, const char *below) {
  return pollyufc_figure_at(object, above) / pollyufc_figure_at(object, below);
}

static void region_print(const json_t *region) {
  g_autofree char *name = pollyufc_region_label(region);
  double intensity = pollyufc_figure_at(region, "intensity");
  struct pollyufc_label cap = label_if(json_object_get(region, "seconds"), "none");
  if (json_is_true(json_object_get(region, "capped")))
    cap = pollyufc_frequency(figure_or_zero(region, "cap_khz"));
  pollyufc_line_print("  %9s %8s  %-9s %8s %7s %7s  %s", label_of(region, "seconds", "s").text,
                      label_if(isfinite(intensity), "%.3g", intensity).text,
                      pollyufc_text_at(region, "bound"), cap.text,
                      change_of(ratio_of(region, "capped_seconds", "seconds")).text,
                      change_of(ratio_of(region, "capped_joules", "joules")).text, name);
}

/* The compiler does not know how often a region runs, so its totals must not stand beside a run's.
 */
static void setting_print(const json_t *setting, bool has_run) {
  const json_t *machine = json_object_get(setting, "machine");
  const json_t *totals = json_object_get(setting, "totals"), *region;
  pollyufc_line_print(
      "Regions%s%s%s (predicted)", machine ? " on " : "", pollyufc_text_at(machine, "name"),
      json_is_true(json_object_get(machine, "uncalibrated")) ? ", uncalibrated" : "");
  pollyufc_line_print(
      "  %.0f in all: %.0f compute-bound, %.0f bandwidth-bound, %.0f sized at run time",
      figure_or_zero(totals, "regions"), figure_or_zero(totals, "compute_bound"),
      figure_or_zero(totals, "bandwidth_bound"), figure_or_zero(totals, "unsized"));
  if (!has_run && figure_or_zero(totals, "capped") > 0)
    pollyufc_line_print("  %.0f capped; over one execution of each region, time %s and energy %s",
                        figure_or_zero(totals, "capped"),
                        change_of(pollyufc_figure_at(totals, "time_ratio")).text,
                        change_of(pollyufc_figure_at(totals, "energy_ratio")).text);
  if (!has_run && figure_or_zero(totals, "unsized") > 0)
    puts("  For figures of those sized at run time, use -mllvm -pollyufc-params or a trace");
  if (figure_or_zero(totals, "regions") == figure_or_zero(totals, "unsized"))
    return;
  pollyufc_line_print("  %9s %8s  %-9s %8s %7s %7s  %s", "uncapped", "flop/B", "bound", "cap",
                      "time", "energy", "longest regions");
  size_t index;
  json_array_foreach(json_object_get(setting, "longest"), index, region) { region_print(region); }
}

static void skipped_print(json_t *counts) {
  const char *reason;
  json_t *count;
  if (json_object_size(counts))
    puts("Nests left out");
  json_object_foreach(counts, reason, count)
      pollyufc_line_print("  %9.0f  %s", json_number_value(count), reason);
}

static void trace_print(const json_t *trace) {
  const json_t *region;
  pollyufc_line_print("Run %s (%s)", pollyufc_text_at(trace, "path"),
                      json_is_true(json_object_get(trace, "simulated"))
                          ? "measured times, simulated caps"
                          : "measured");
  pollyufc_answer_print(trace);
  pollyufc_answer_print_rest(trace);
  putchar('\n');
  if (!json_array_size(json_object_get(trace, "longest")))
    return;
  pollyufc_line_print("  %9s %9s %9s %10s  %s", "measured", "predicted", "calls", "lowest cap",
                      "longest regions");
  double max_khz = pollyufc_figure_at(trace, "uncore_max_khz");
  size_t index;
  json_array_foreach(json_object_get(trace, "longest"), index, region) {
    g_autofree char *name = pollyufc_region_label(region);
    double cap_khz = figure_or_zero(region, "cap_khz");
    pollyufc_line_print(
        "  %9s %9s %9.0f %10s  %s", label_of(region, "seconds", "s").text,
        label_of(region, "predicted_seconds", "s").text, figure_or_zero(region, "calls"),
        label_if(cap_khz > 0, "%s", pollyufc_cap(cap_khz, max_khz).text).text, name);
  }
  putchar('\n');
}

static void sweep_print(const json_t *sweep) {
  const json_t *point;
  pollyufc_line_print("Sweep of %s (%s)", pollyufc_text_at(sweep, "program"),
                      pollyufc_text_at(sweep, "source"));
  pollyufc_line_print("  %9s %9s %9s", "uncore", "time", "energy");
  size_t index;
  json_array_foreach(json_object_get(sweep, "points"), index, point) {
    double khz = figure_or_zero(point, "uncore_khz");
    pollyufc_line_print("  %9s %9s %9s%s%s", pollyufc_frequency(khz).text,
                        label_of(point, "seconds", "s").text, label_of(point, "joules", "J").text,
                        khz == pollyufc_figure_at(sweep, "best_khz") ? "  best" : "",
                        khz == pollyufc_figure_at(sweep, "chosen_khz") ? "  chosen" : "");
  }
}

static void benchmark_print(const json_t *benchmark) {
  const json_t *variant;
  pollyufc_line_print("Speed-ups over %s in %s (measured; geometric mean, 95%% interval)",
                      pollyufc_text_at(benchmark, "baseline"), pollyufc_text_at(benchmark, "path"));
  size_t index;
  json_array_foreach(json_object_get(benchmark, "variants"), index, variant) {
    const json_t *speedup = json_object_get(variant, "speedup");
    double value = pollyufc_figure_at(speedup, "value");
    double low = pollyufc_figure_at(speedup, "low");
    double high = pollyufc_figure_at(speedup, "high");
    pollyufc_line_print("  %-16s %6s  %-16s %s", pollyufc_text_at(variant, "name"),
                        label_if(isfinite(value), "%.2f", value).text,
                        label_if(isfinite(low + high), "%.2f to %.2f", low, high).text,
                        pollyufc_text_at(variant, "skipped"));
  }
}

static void proof_print(const json_t *proof) {
  const json_t *row;
  pollyufc_line_print("Against no cap (%s, with the predicted change in brackets)%s%s",
                      pollyufc_text_at(proof, "source"),
                      json_is_true(json_object_get(proof, "complete")) ? "" : "; unfinished",
                      json_is_true(json_object_get(proof, "quick")) ? "; too short to count" : "");
  pollyufc_line_print("  %-8s %-16s %8s %17s %17s %7s", "program", "setting", "cap", "time",
                      "energy", "EDP");
  size_t index;
  json_array_foreach(json_object_get(proof, "rows"), index, row) {
    double time = pollyufc_figure_at(row, "time_ratio");
    double energy = pollyufc_figure_at(row, "energy_ratio");
    pollyufc_line_print(
        "  %-8s %-16s %8s %7s (%7s) %7s (%7s) %7s%s", pollyufc_text_at(row, "program"),
        pollyufc_text_at(row, "name"), pollyufc_frequency(figure_or_zero(row, "uncore_khz")).text,
        change_of(time).text, change_of(pollyufc_figure_at(row, "predicted_time_ratio")).text,
        change_of(energy).text, change_of(pollyufc_figure_at(row, "predicted_energy_ratio")).text,
        change_of(time * energy).text,
        json_is_false(json_object_get(row, "in_force")) ? "  never in force" : "");
  }
}

void pollyufc_document_print_summary(const struct pollyufc_document *document) {
  json_auto_t *summary = pollyufc_document_summary(document);
  const json_t *item;
  size_t index;
  json_array_foreach(json_object_get(summary, "traces"), index, item) { trace_print(item); }
  bool has_run = json_array_size(document->traces);
  json_array_foreach(json_object_get(summary, "settings"), index, item) {
    setting_print(item, has_run);
  }
  skipped_print(json_object_get(summary, "skipped"));
  json_array_foreach(json_object_get(summary, "sweeps"), index, item) { sweep_print(item); }
  json_array_foreach(json_object_get(summary, "benchmarks"), index, item) { benchmark_print(item); }
  json_array_foreach(json_object_get(summary, "proofs"), index, item) { proof_print(item); }
}
