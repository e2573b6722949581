#include "tool/run/compare.h"

#include "tool/measure/trial.h"
#include "tool/support/cli.h"
#include "tool/support/interrupt.h"
#include "tool/support/statistics.h"
#include "tool/support/terminal.h"

#include <math.h>
#include <unistd.h>

enum side { UNCAPPED, CAPPED, SIDES };
enum figure { SECONDS, JOULES, EDP, FIGURES };

struct comparison {
  const char *const *argv;
  const char *input;
  bool is_simulated;
  uint32_t cap_khz;
  unsigned pairs;
  double uncapped_khz; /* What the hardware chose by itself. */
  double *samples[FIGURES][SIDES];
};

/* The baseline is the program without our library's work. On the simulated device the library must
 * stay on to count the energy, and asks for a frequency that no uncore has. */
static const char *side_setting(enum side side, bool is_simulated) {
  if (side == CAPPED)
    return NULL;
  return is_simulated ? "POLLYUFC_JOB_CAP_KHZ=100000000" : "POLLYUFC_BACKEND=off";
}

static bool side_run(struct comparison *comparison, enum side side, unsigned pair,
                     struct pollyufc_error *error) {
  const char *environment[] = {side_setting(side, comparison->is_simulated), NULL};
  struct pollyufc_trial_request request = {.argv = comparison->argv,
                                           .environment = environment,
                                           .output = POLLYUFC_OUTPUT_CAPTURE,
                                           .input = comparison->input,
                                           .traces = comparison->is_simulated,
                                           .cap_khz = side == CAPPED ? comparison->cap_khz : 0};
  g_auto(pollyufc_trial) trial = {0};
  if (!pollyufc_trial_run(&request, &trial, error))
    return false;
  if (pollyufc_interrupted())
    return pollyufc_fail(error, "interrupted");
  if (trial.outcome.status != 0) {
    g_autofree char *ending = pollyufc_outcome_describe(&trial.outcome);
    pollyufc_captured_print(trial.outcome.err);
    return pollyufc_fail(error, "%s %s in its %s run of pair %u", comparison->argv[0], ending,
                         side == CAPPED ? "capped" : "uncapped", pair + 1);
  }
  if (side == UNCAPPED)
    comparison->uncapped_khz += trial.uncore_khz / comparison->pairs;
  comparison->samples[SECONDS][side][pair] = trial.seconds;
  comparison->samples[JOULES][side][pair] = trial.joules;
  comparison->samples[EDP][side][pair] = trial.seconds * trial.joules;
  return true;
}

/* The order within a pair alternates, so that a drift, as from warming up, favours neither side. */
static bool pairs_run(struct comparison *comparison, struct pollyufc_error *error) {
  bool shows_progress = isatty(STDERR_FILENO);
  bool ran = true;
  for (unsigned pair = 0; ran && pair < comparison->pairs; pair++) {
    if (shows_progress)
      fprintf(stderr, "pair %u of %u\r", pair + 1, comparison->pairs);
    ran = side_run(comparison, pair % 2 ? CAPPED : UNCAPPED, pair, error) &&
          side_run(comparison, pair % 2 ? UNCAPPED : CAPPED, pair, error);
  }
  if (shows_progress)
    fputs("\033[K", stderr);
  return ran;
}

static json_t *samples_json(const double *samples, unsigned count) {
  json_t *list = json_array();
  for (unsigned i = 0; i < count; i++)
    json_array_append_new(list, pollyufc_json_figure(samples[i]));
  return list;
}

static json_t *percent_json(double ratio) { return pollyufc_json_figure(100 * (ratio - 1)); }

static json_t *figure_json(double *const *samples, unsigned count) {
  struct pollyufc_statistic ratio =
      pollyufc_paired_ratio(samples[CAPPED], samples[UNCAPPED], count);
  return json_pack(
      "{s:o, s:o, s:o, s:o, s:o, s:o, s:o}", "uncapped",
      pollyufc_json_figure(pollyufc_geometric_mean(samples[UNCAPPED], count).value), "capped",
      pollyufc_json_figure(pollyufc_geometric_mean(samples[CAPPED], count).value), "change_percent",
      percent_json(ratio.value), "low_percent", percent_json(ratio.low), "high_percent",
      percent_json(ratio.high), "uncapped_samples", samples_json(samples[UNCAPPED], count),
      "capped_samples", samples_json(samples[CAPPED], count));
}

json_t *pollyufc_compare(const char *const *argv, const char *input, unsigned pairs,
                         bool is_simulated, uint32_t cap_khz, struct pollyufc_error *error) {
  struct comparison comparison = {.argv = argv,
                                  .input = input,
                                  .is_simulated = is_simulated,
                                  .cap_khz = cap_khz,
                                  .pairs = pairs};
  g_autofree double *samples = g_new(double, FIGURES * SIDES * pairs);
  for (unsigned i = 0; i < FIGURES * SIDES; i++)
    comparison.samples[i / SIDES][i % SIDES] = samples + i * pairs;
  if (!pairs_run(&comparison, error))
    return NULL;
  return json_pack("{s:i, s:o, s:s, s:o, s:o, s:o}", "pairs", pairs, "uncapped_khz",
                   pollyufc_json_figure(is_simulated ? NAN : comparison.uncapped_khz), "source",
                   is_simulated ? "simulated" : "measured", "seconds",
                   figure_json(comparison.samples[SECONDS], pairs), "joules",
                   figure_json(comparison.samples[JOULES], pairs), "edp",
                   figure_json(comparison.samples[EDP], pairs));
}
