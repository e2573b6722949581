#include "tool/formats/answer.h"

#include "tool/formats/totals.h"
#include "tool/formats/trace.h"
#include "tool/formats/verdict.h"
#include "tool/support/cli.h"
#include "tool/support/terminal.h"
#include "tool/support/units.h"

#include <math.h>

enum { LISTED_MARKS = 10 };
static const double LEAST_LISTED_SHARE = 0.005;
static const double LEAST_OFF_CPU_SHARE = 0.1;

/* Without `run`, the process that is shown is all that is known of the run. */
static double wall_seconds_find(const json_t *events, double process) {
  double seconds = pollyufc_figure_at(pollyufc_traces_run(events), "seconds");
  size_t i;
  const json_t *event;
  json_array_foreach(events, i, event) {
    if (isnan(seconds) && pollyufc_event_is(event, "M", "pollyufc") &&
        pollyufc_event_figure(event, "pid") == process)
      seconds = pollyufc_event_figure(event, "seconds");
  }
  return seconds;
}

/* Places add up over processes. Their share is thus the mean of processes that run side by side,
 * and the part of the whole for those that follow each other. */
static void places_add_shares(json_t *places, const json_t *events, double wall_seconds) {
  double seconds = 0;
  size_t i;
  json_t *item;
  json_array_foreach(events, i, item) {
    if (pollyufc_event_is(item, "M", "pollyufc") &&
        json_is_string(pollyufc_event_member(item, "machine")))
      seconds += fmax(0, pollyufc_event_figure(item, "seconds"));
  }
  json_array_foreach(places, i, item) {
    double share = pollyufc_figure_at(item, "seconds") / fmax(seconds, wall_seconds);
    json_object_set_new(item, "share", pollyufc_json_figure(share > 1 ? 1 : share));
  }
}

static void change_set(json_t *change, const char *name, double percent, const char *source) {
  g_autofree char *percent_key = g_strconcat(name, "_percent", NULL);
  g_autofree char *source_key = g_strconcat(name, "_source", NULL);
  if (!isfinite(percent) && json_object_get(change, percent_key))
    return;
  json_object_set_new(change, percent_key, pollyufc_json_figure(percent));
  json_object_set_new(change, source_key, isfinite(percent) ? json_string(source) : json_null());
}

/* A comparison on real hardware goes before the curves. On the simulated device it would only add
 * the clock's noise to them. */
static json_t *change_make(const json_t *events, double wall_seconds, bool was_capped,
                           bool is_simulated) {
  struct pollyufc_run_effect effect = pollyufc_traces_effect(events, wall_seconds);
  if (!was_capped)
    effect = (struct pollyufc_run_effect){1, 1, 1, 1};
  const char *source = is_simulated ? "simulated" : "predicted";
  json_t *change = json_object();
  change_set(change, "time", 100 * (effect.seconds / effect.uncapped_seconds - 1), source);
  change_set(change, "energy", 100 * (effect.joules / effect.uncapped_joules - 1), source);
  const json_t *comparison = json_object_get(pollyufc_traces_run(events), "comparison");
  if (!comparison || is_simulated || !was_capped)
    return change;
  const json_t *joules = json_object_get(comparison, "joules");
  change_set(change, "time",
             pollyufc_figure_at(json_object_get(comparison, "seconds"), "change_percent"),
             "measured");
  change_set(change, "energy", pollyufc_figure_at(joules, "change_percent"), "measured");
  json_object_set_new(change, "within_noise",
                      json_boolean(pollyufc_figure_at(joules, "low_percent") <= 0 &&
                                   pollyufc_figure_at(joules, "high_percent") >= 0));
  return change;
}

/* `run` watches a cap for the whole job itself, and its shares go before a process's. */
static void answer_add_totals(json_t *answer, const json_t *events, double process,
                              double wall_seconds, bool is_simulated) {
  json_t *shares = pollyufc_traces_shares(events, process, wall_seconds);
  json_object_update_existing(shares, json_object_get(pollyufc_traces_run(events), "shares"));
  bool was_capped = pollyufc_figure_at(shares, "cap_in_force") > 0;
  json_object_update_new(
      answer, json_pack("{s:f, s:o, s:o}", "wall_seconds", wall_seconds, "shares", shares, "change",
                        change_make(events, wall_seconds, was_capped, is_simulated)));
}

json_t *pollyufc_answer_make(const json_t *events) {
  const json_t *run = pollyufc_traces_run(events);
  json_t *regions = pollyufc_totals_of_regions(events), *marks = pollyufc_totals_of_marks(events);
  double process = pollyufc_traces_process(events, regions);
  double wall_seconds = wall_seconds_find(events, process);
  bool is_simulated =
      json_is_true(json_object_get(run ? run : pollyufc_traces_header(events), "simulated"));
  json_t *answer = json_pack("{s:s}", "cap_source", is_simulated ? "simulated" : "measured");
  if (wall_seconds > 0) {
    answer_add_totals(answer, events, process, wall_seconds, is_simulated);
    places_add_shares(regions, events, wall_seconds);
    places_add_shares(marks, events, wall_seconds);
  }
  json_object_update_new(answer, json_pack("{s:o?, s:o, s:o}", "kernel",
                                           json_deep_copy(json_object_get(run, "kernel")),
                                           "left_out", marks, "regions", regions));
  g_autofree char *verdict = pollyufc_verdict_word(answer, events);
  json_object_set_new(answer, "verdict", pollyufc_json_text(verdict));
  return answer;
}

static struct pollyufc_label change_label(const json_t *change, const char *percent_key,
                                          const char *source_key) {
  struct pollyufc_label label = {"unknown"};
  double percent = pollyufc_figure_at(change, percent_key);
  if (isfinite(percent))
    snprintf(label.text, sizeof label.text, "%+.1f%% (%s)", fabs(percent) < 0.05 ? 0 : percent,
             pollyufc_text_at(change, source_key));
  return label;
}

void pollyufc_answer_print(const json_t *answer) {
  const json_t *shares = json_object_get(answer, "shares");
  const json_t *change = json_object_get(answer, "change");
  if (shares) {
    printf("  Of the wall time, %.0f%% was modelled, %.0f%% learned, %.0f%% waiting and %.0f%% "
           "outside (measured).\n",
           100 * pollyufc_figure_at(shares, "modelled"),
           100 * pollyufc_figure_at(shares, "learned"), 100 * pollyufc_figure_at(shares, "waiting"),
           100 * pollyufc_figure_at(shares, "outside"));
    printf("  A cap was asked for during %.0f%%, and in force during %.0f%% (%s).\n",
           100 * pollyufc_figure_at(shares, "cap_asked"),
           100 * pollyufc_figure_at(shares, "cap_in_force"),
           pollyufc_text_at(answer, "cap_source"));
    printf("  Against no cap: time %s, energy %s.\n",
           change_label(change, "time_percent", "time_source").text,
           change_label(change, "energy_percent", "energy_source").text);
  }
  pollyufc_line_print("%s", pollyufc_text_at(answer, "verdict"));
}

static void mark_print(const json_t *mark) {
  g_autofree char *name = pollyufc_region_label(mark);
  pollyufc_line_print("  %3.0f%% %9s  %s: %s", 100 * pollyufc_figure_at(mark, "share"),
                      pollyufc_quantity(pollyufc_figure_at(mark, "seconds"), "s").text, name,
                      pollyufc_text_at(mark, "reason"));
  if (*pollyufc_text_at(mark, "advice"))
    pollyufc_line_print("%18sTo change that, %s.", "", pollyufc_text_at(mark, "advice"));
}

static void kernel_print(const json_t *kernel, double wall_seconds) {
  printf("  The kernel took %s, %.0f%% of the CPU time, in regions or not (measured).\n",
         pollyufc_quantity(pollyufc_figure_at(kernel, "seconds"), "s").text,
         100 * pollyufc_figure_at(kernel, "share"));
  printf("  Of that, %.0f page faults (measured)", pollyufc_figure_at(kernel, "page_faults"));
  if (pollyufc_figure_at(kernel, "page_fault_seconds") >= 0)
    printf(" took about %s (predicted)",
           pollyufc_quantity(pollyufc_figure_at(kernel, "page_fault_seconds"), "s").text);
  puts(".");
  if (*pollyufc_text_at(kernel, "advice"))
    pollyufc_line_print("  To change that, %s.", pollyufc_text_at(kernel, "advice"));
  double off_cpu_seconds = pollyufc_figure_at(kernel, "off_cpu_seconds");
  if (off_cpu_seconds > LEAST_OFF_CPU_SHARE * wall_seconds)
    printf("  For at least %s it was on no CPU: asleep, blocked or behind other work (measured).\n",
           pollyufc_quantity(off_cpu_seconds, "s").text);
}

static void marks_print(const json_t *marks) {
  size_t count = json_array_size(marks), listed = 0;
  while (listed < MIN(count, LISTED_MARKS) &&
         !(pollyufc_figure_at(json_array_get(marks, listed), "share") < LEAST_LISTED_SHARE))
    listed++;
  if (!listed) {
    printf("  No loop or call that was left out of the model took %g%% of the time (measured).\n",
           100 * LEAST_LISTED_SHARE);
    return;
  }
  puts("  Loops and calls that no model fits, by their own time (measured):");
  for (size_t i = 0; i < listed; i++)
    mark_print(json_array_get(marks, i));
  if (listed < count)
    printf("  %zu shorter ones; --json lists them\n", count - listed);
}

void pollyufc_answer_print_rest(const json_t *answer) {
  const json_t *marks = json_object_get(answer, "left_out");
  const json_t *kernel = json_object_get(answer, "kernel");
  if (json_array_size(marks) || json_is_object(kernel))
    puts("\nWhere the rest went");
  if (json_array_size(marks))
    marks_print(marks);
  if (json_is_object(kernel))
    kernel_print(kernel, pollyufc_figure_at(answer, "wall_seconds"));
}
