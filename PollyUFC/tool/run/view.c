#include "tool/run/view.h"

#include "tool/formats/answer.h"
#include "tool/formats/trace.h"
#include "tool/support/cli.h"
#include "tool/support/terminal.h"
#include "tool/support/units.h"

#include <math.h>

static struct pollyufc_label quantity_of(const json_t *object, const char *key, const char *unit) {
  return pollyufc_quantity(pollyufc_figure_at(object, key), unit);
}

static void device_print(const json_t *result) {
  const char *machine = pollyufc_text_at(result, "machine");
  const char *reason = pollyufc_text_at(result, "reason");
  if (*machine)
    pollyufc_line_print("Profile: %s", machine);
  if (*reason)
    pollyufc_line_print("Nothing was capped: %s. %s", reason,
                        pollyufc_text_at(result, "next_step"));
  else if (json_is_true(json_object_get(result, "simulated")))
    puts("Device: simulated. No real limit was changed.");
  else if (*pollyufc_text_at(result, "backend"))
    pollyufc_line_print("Device: %s", pollyufc_text_at(result, "backend"));
}

static void job_cap_print(const json_t *cap) {
  double applied_khz = pollyufc_figure_at(cap, "applied_khz");
  if (isnan(applied_khz))
    return;
  pollyufc_line_print("One cap for the job: %s", pollyufc_frequency(applied_khz).text);
  if (*pollyufc_text_at(cap, "reason"))
    pollyufc_line_print("  %s was asked for, and did not hold throughout (%s).",
                        pollyufc_frequency(pollyufc_figure_at(cap, "cap_khz")).text,
                        pollyufc_text_at(cap, "reason"));
}

static struct pollyufc_label cell_of(const json_t *region, const char *key, const char *unit) {
  return isnan(pollyufc_figure_at(region, key)) ? (struct pollyufc_label){"-"}
                                                : quantity_of(region, key, unit);
}

/* A slowdown without a margin rests on too few comparisons to be shown. */
static void curve_print(const json_t *curve, double max_khz) {
  enum { PER_LINE = 4 };
  const json_t *points = json_object_get(curve, "points"), *point;
  if (json_array_size(points) < 2)
    return;
  size_t i;
  json_array_foreach(points, i, point) {
    double khz = pollyufc_figure_at(point, "khz");
    double margin = pollyufc_figure_at(point, "margin_percent");
    printf("%*s%s: %s", i % PER_LINE ? 1 : 18, i ? "" : "time by cap ",
           pollyufc_cap(khz, max_khz).text, cell_of(point, "seconds", "s").text);
    if (khz != max_khz && margin >= 0)
      printf(" (%+.1f%% +-%.1f)", pollyufc_figure_at(point, "slowdown_percent"), margin);
    bool is_last = i + 1 == json_array_size(points);
    fputs(is_last ? "\n" : (i + 1) % PER_LINE ? "," : ",\n", stdout);
  }
}

static void region_print(const json_t *region, char letter, double max_khz) {
  g_autofree char *name = pollyufc_region_label(region);
  double cap_khz = pollyufc_figure_at(region, "cap_khz");
  const json_t *curve = json_object_get(region, "curve");
  const char *bound = pollyufc_text_at(region, "bound");
  const char *source = pollyufc_text_at(region, "source");
  const char *confidence = pollyufc_text_at(curve, "confidence");
  pollyufc_line_print("  %c %8.0f %8s %9s %10s %8s  %-9s  %-7s  %s (%s%s%s)", letter,
                      pollyufc_figure_at(region, "count"), cell_of(region, "seconds", "s").text,
                      cell_of(region, "predicted_seconds", "s").text,
                      cell_of(region, "flops", "flop").text,
                      cell_of(region, "dram_bytes", "B").text, *bound ? bound : "-",
                      pollyufc_cap(pollyufc_figure_at(region, "applied_khz"), max_khz).text, name,
                      *source ? source : "model", *confidence ? "; curve: " : "", confidence);
  curve_print(curve, max_khz);
  if (*pollyufc_text_at(region, "reason"))
    pollyufc_line_print("      asked for %s, but %s", pollyufc_cap(cap_khz, max_khz).text,
                        pollyufc_text_at(region, "reason"));
  size_t i;
  const json_t *raise;
  json_array_foreach(json_object_get(region, "raises"), i, raise) {
    printf("      the guard raised its cap from %s to %s: it cost %.1f%% more time\n",
           pollyufc_frequency(pollyufc_figure_at(raise, "from_khz")).text,
           pollyufc_frequency(pollyufc_figure_at(raise, "to_khz")).text,
           pollyufc_figure_at(raise, "slowdown_percent"));
  }
}

static void regions_print(const json_t *regions, double max_khz) {
  size_t count = json_array_size(regions);
  if (!count)
    return;
  puts("\nRegions (flops, DRAM traffic and class are the model's; the cap is the one in force)");
  printf("    %8s %8s %9s %10s %8s  %-9s  %-7s  %s\n", "count", "time", "predicted", "flops",
         "DRAM", "bound", "cap", "where (source)");
  for (size_t i = 0; i < MIN(count, POLLYUFC_LISTED_REGIONS); i++)
    region_print(json_array_get(regions, i), 'A' + i, max_khz);
  if (count > POLLYUFC_LISTED_REGIONS)
    printf("  * %zu shorter ones; --json lists them\n", count - POLLYUFC_LISTED_REGIONS);
}

static void missing_print(const json_t *missing) {
  enum { LISTED = 10 };
  size_t count = json_array_size(missing);
  if (count)
    puts("\nMissing from the regions, wholly or in part");
  for (size_t i = 0; i < MIN(count, LISTED); i++) {
    const json_t *process = json_array_get(missing, i);
    pollyufc_line_print("  %s (process %.0f) %s.", pollyufc_text_at(process, "name"),
                        pollyufc_figure_at(process, "pid"), pollyufc_text_at(process, "reason"));
  }
  if (count > LISTED)
    printf("  %zu more processes; --json lists them\n", count - LISTED);
}

static void total_print(const json_t *result, const char *title, const char *key,
                        const char *unit) {
  const json_t *simulated = json_object_get(result, "simulation");
  printf("  %-14s %12s %12s", title,
         quantity_of(json_object_get(result, "measured"), key, unit).text,
         quantity_of(json_object_get(result, "predicted"), key, unit).text);
  if (json_object_get(simulated, key))
    printf(" %12s", quantity_of(simulated, key, unit).text);
  putchar('\n');
}

static void notes_print(const json_t *result) {
  static const char *const titles[][2] = {
      {"joules", "energy"}, {"flops", "flops"}, {"dram_bytes", "DRAM traffic"}};
  const json_t *measured = json_object_get(result, "measured");
  for (size_t i = 0; i < G_N_ELEMENTS(titles); i++) {
    const char *lack = pollyufc_text_at(json_object_get(result, "unavailable"), titles[i][0]);
    if (*lack)
      pollyufc_line_print("  Cannot measure %s: %s.", titles[i][1], lack);
  }
  if (isnan(pollyufc_figure_at(measured, "dram_bytes")) &&
      pollyufc_figure_at(measured, "dram_fill_bytes") >= 0)
    printf("  Last-level misses, which leave out write-backs, came to %s.\n",
           quantity_of(measured, "dram_fill_bytes", "B").text);
  if (pollyufc_figure_at(measured, "flops_coverage") < 0.99)
    printf("  Flops were counted %.0f%% of the time, and are scaled up.\n",
           100 * pollyufc_figure_at(measured, "flops_coverage"));
  if (!g_strcmp0(pollyufc_text_at(measured, "energy_source"), "governor"))
    puts("  The energy is the governor's coarse reading.");
}

static void totals_print(const json_t *result) {
  printf("\n%-16s %12s %12s%s\n", "Totals", "measured", "predicted",
         json_is_object(json_object_get(result, "simulation")) ? "    simulated" : "");
  total_print(result, "time", "seconds", "s");
  total_print(result, "energy", "joules", "J");
  total_print(result, "flops", "flops", "flop");
  total_print(result, "DRAM traffic", "dram_bytes", "B");
  if (json_array_size(json_object_get(result, "regions")))
    puts("  The predictions are for the modelled regions; the measurements, for the whole run.");
  notes_print(result);
}

static void change_print(const json_t *figure, const char *title, const char *unit) {
  printf("  %-8s %12s %12s", title, quantity_of(figure, "uncapped", unit).text,
         quantity_of(figure, "capped", unit).text);
  double low = pollyufc_figure_at(figure, "low_percent");
  double high = pollyufc_figure_at(figure, "high_percent");
  if (!isnan(low))
    printf(" %+7.1f%%  %+.1f%% to %+.1f%%%s", pollyufc_figure_at(figure, "change_percent"), low,
           high, low <= 0 && high >= 0 ? ", within the noise" : "");
  putchar('\n');
}

static void comparison_print(const json_t *result) {
  const json_t *comparison = json_object_get(result, "comparison");
  printf("\nCapped against uncapped, %.0f pairs of runs, %s\n",
         pollyufc_figure_at(comparison, "pairs"), pollyufc_text_at(comparison, "source"));
  printf("  %-8s %12s %12s %8s  %s\n", "", "uncapped", "capped", "change", "95% interval");
  change_print(json_object_get(comparison, "seconds"), "time", "s");
  change_print(json_object_get(comparison, "joules"), "energy", "J");
  change_print(json_object_get(comparison, "edp"), "EDP", "Js");
  double uncapped_khz = pollyufc_figure_at(comparison, "uncapped_khz");
  if (!isnan(uncapped_khz))
    printf("  Without a cap, the hardware chose %s.\n", pollyufc_frequency(uncapped_khz).text);
  if (!json_is_true(json_object_get(result, "was_capped")) &&
      !json_is_true(json_object_get(result, "simulated")))
    puts("  No cap came into force in the first run, so these changes are not a cap's.");
  if (json_is_true(json_object_get(comparison, "lacks_piped_input")))
    puts("  These runs got nothing from the pipe on stdin. A file there is read by each.");
}

void pollyufc_view_print(const json_t *result, const json_t *events) {
  const json_t *regions = json_object_get(result, "regions");
  printf("\nThe run took %s (measured).\n", quantity_of(result, "wall_seconds", "s").text);
  pollyufc_answer_print(result);
  putchar('\n');
  device_print(result);
  job_cap_print(json_object_get(result, "job_cap"));
  pollyufc_answer_print_rest(result);
  regions_print(regions, pollyufc_figure_at(result, "uncore_max_khz"));
  missing_print(json_object_get(result, "missing"));
  pollyufc_timeline_print(events, regions);
  totals_print(result);
  if (json_object_get(result, "comparison"))
    comparison_print(result);
}
