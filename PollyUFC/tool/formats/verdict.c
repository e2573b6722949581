#include "tool/formats/verdict.h"

#include "tool/formats/trace.h"
#include "tool/support/cli.h"

#include <math.h>

/* Less than this share of the time, or change in it, is not worth a user's thought. */
static const double NOTABLE = 0.01;
/* A governor starts, and a request stands, for a good part of a shorter run. */
static const double SHORTEST_SECONDS = 0.1;

static double share_of(const json_t *answer, const char *name) {
  return pollyufc_figure_at(json_object_get(answer, "shares"), name);
}

/* The reason of the longest region that did not get the limit that it asked for. */
static const char *refusal_find(const json_t *answer) {
  size_t i;
  const json_t *region;
  json_array_foreach(json_object_get(answer, "regions"), i, region) {
    if (*pollyufc_text_at(region, "reason"))
      return pollyufc_text_at(region, "reason");
  }
  return "no request stood for long enough";
}

/* The laxest of the regions' limits; NAN if none is known, or if one cap held for the whole job. */
static double limit_find_percent(const json_t *answer, const json_t *run) {
  double percent = NAN;
  size_t i;
  const json_t *region;
  json_array_foreach(json_object_get(answer, "regions"), i, region) {
    percent = fmax(percent, pollyufc_figure_at(region, "max_slowdown_percent"));
  }
  return json_object_get(run, "job_cap") ? NAN : percent;
}

static char *saving_word(const json_t *change, double limit_percent) {
  double time = pollyufc_figure_at(change, "time_percent");
  double energy = pollyufc_figure_at(change, "energy_percent");
  const char *source = pollyufc_text_at(change, "energy_source");
  if (isnan(energy))
    return g_strdup("A cap was in force, but only 'pollyufc run --compare' with a real uncore and "
                    "an energy counter can tell what it saved.");
  if (json_is_true(json_object_get(change, "within_noise")))
    return g_strdup("No saving was found: the measured change in energy is within the noise, which "
                    "more --pairs would lessen.");
  if (energy > -100 * NOTABLE)
    return g_strdup_printf(
        "There is little or nothing to save here: the caps changed the %s energy by %+.1f%%.",
        source, energy);
  if (time > limit_percent + 100 * NOTABLE)
    return g_strdup_printf(
        "Leave it on only if the time can be spared: the caps saved %.1f%% of the "
        "%s energy, but cost %.1f%% more time, past the limit of %g%%.",
        -energy, source, time, limit_percent);
  if ((100 + time) * (100 + energy) >= 100 * 100)
    return g_strdup_printf("Leave it on only if energy matters more than time: the caps saved "
                           "%.1f%% of the %s energy, but cost %.1f%% more time.",
                           -energy, source, time);
  g_autofree char *cost =
      time < 0.05 ? g_strdup("no more time") : g_strdup_printf("%.1f%% more time", time);
  if (g_str_equal(source, "measured"))
    return g_strdup_printf("Leave it on: the caps saved %.1f%% of the measured energy for %s.",
                           -energy, cost);
  return g_strdup_printf("It looks worth leaving on: the caps saved %.1f%% of the %s energy for "
                         "%s, which 'pollyufc run --compare' can check%s.",
                         -energy, source, cost,
                         g_str_equal(source, "simulated") ? " on real hardware" : "");
}

/* For a run in which hardly any cap was asked for. */
static char *idleness_word(const json_t *answer) {
  if (pollyufc_figure_at(answer, "wall_seconds") < SHORTEST_SECONDS)
    return g_strdup("There is nothing to save here: the run is too short for a cap.");
  if (share_of(answer, "outside") > 0.5)
    return g_strdup_printf("There is nothing to save here as it stands: %.0f%% of the time is "
                           "outside every region.",
                           100 * share_of(answer, "outside"));
  if (share_of(answer, "waiting") > 0.5)
    return g_strdup("There is nothing to save here: the program mostly waits, and a wait asks for "
                    "no cap.");
  if (share_of(answer, "learned") > share_of(answer, "modelled"))
    return g_strdup("Nothing was saved: most of the time is in code that no model fits, and the "
                    "clock found no safe cap for it in a run of this length.");
  return g_strdup("There is nothing to save here: no cap would pay within the slowdown limit.");
}

static char *untraced_word(const json_t *run) {
  if (json_array_size(json_object_get(run, "missing")))
    return g_strdup("There is no verdict, as the program's processes left no trace here.");
  return g_strdup("There is nothing to save as it stands, as the program left no trace: build it "
                  "with pollyufc-clang, or try --preload for its library calls, or --cap.");
}

char *pollyufc_verdict_word(const json_t *answer, const json_t *events) {
  const json_t *header = pollyufc_traces_header(events), *run = pollyufc_traces_run(events);
  if (!json_object_get(answer, "shares") || (header && !json_object_get(header, "shares")))
    return g_strdup("This trace is of an earlier release, and cannot show the shares of the whole "
                    "run or what the caps changed; 'pollyufc run --trace' records them.");
  if (share_of(answer, "cap_in_force") >= NOTABLE)
    return saving_word(json_object_get(answer, "change"), limit_find_percent(answer, run));
  const char *obstacle = pollyufc_text_at(run ? run : header, "reason");
  if (share_of(answer, "cap_asked") >= NOTABLE)
    return g_strdup_printf(
        "Nothing was saved: a cap was asked for during %.0f%% of the time, but %s%s.",
        100 * share_of(answer, "cap_asked"), *obstacle ? obstacle : refusal_find(answer),
        *obstacle && !g_str_equal(pollyufc_text_at(answer, "cap_source"), "simulated")
            ? "; --simulate shows what it would do"
            : "");
  if (!header)
    return untraced_word(run);
  if (!json_array_size(json_object_get(answer, "regions")))
    return g_strdup("There is nothing to save here: the program entered no region.");
  if (json_is_true(json_object_get(header, "uncalibrated")))
    return g_strdup("There is no verdict, as this CPU has no profile: 'pollyufc calibrate' makes "
                    "one, and --simulate --machine NAME tries another CPU's.");
  return idleness_word(answer);
}
