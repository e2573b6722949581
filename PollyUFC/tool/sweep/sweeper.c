#include "tool/sweep/sweeper.h"

#include "tool/formats/totals.h"
#include "tool/formats/trace.h"
#include "tool/measure/trial.h"
#include "tool/measure/uncore.h"
#include "tool/support/cli.h"
#include "tool/support/interrupt.h"
#include "tool/support/terminal.h"
#include "tool/support/units.h"

#include <math.h>

struct sweeper {
  const struct pollyufc_sweep_request *request;
  struct pollyufc_sweep_result *result;
  struct pollyufc_machine machine;
  unsigned repeats;
  double first_wall_seconds;
};

static bool trial_take(const struct sweeper *sweeper, const char *setting, bool traces,
                       uint32_t cap_khz, struct pollyufc_trial *trial,
                       struct pollyufc_error *error) {
  struct pollyufc_trial_request request = {
      .argv = sweeper->request->argv,
      .environment = (const char *const[]){setting, NULL},
      .output = POLLYUFC_OUTPUT_CAPTURE,
      .traces = traces,
      .cap_khz = cap_khz,
  };
  if (!pollyufc_trial_run(&request, trial, error))
    return false;
  if (pollyufc_interrupted())
    return pollyufc_fail(error, "interrupted; the limits are restored, and nothing is saved");
  if (trial->outcome.status == 0)
    return true;
  pollyufc_captured_print(trial->outcome.err);
  g_autofree char *ending = pollyufc_outcome_describe(&trial->outcome);
  return pollyufc_fail(error, "%s %s", request.argv[0], ending);
}

/* A simulated cap does not change how long a run really takes, so all that differs between the real
 * times of simulated runs is noise. They are scaled to the first. */
static struct pollyufc_sweep_point trial_point(const struct sweeper *sweeper,
                                               const struct pollyufc_trial *trial, uint32_t khz) {
  double scale =
      trial->is_simulated ? sweeper->first_wall_seconds / trial->outcome.wall_seconds : 1;
  return (struct pollyufc_sweep_point){khz, trial->seconds * scale, trial->joules * scale};
}

/* The traffic of the regions stands for the program's only if they take most of its time. */
static double regions_dram_bytes(const json_t *regions, double wall_seconds) {
  double bytes = 0, seconds = 0;
  for (size_t i = 0; i < json_array_size(regions); i++) {
    const json_t *region = json_array_get(regions, i);
    if (pollyufc_event_figure(region, "dram_bytes") >= 0) {
      bytes += pollyufc_event_figure(region, "dram_bytes");
      seconds += pollyufc_event_figure(region, "seconds");
    }
  }
  return seconds >= 0.8 * wall_seconds ? bytes : 0;
}

/* The cap and the threads of the longest region speak for the program. */
static void choice_read(const struct pollyufc_trial *trial, struct pollyufc_sweep *sweep) {
  json_auto_t *regions = pollyufc_totals_of_regions(trial->events);
  double cap_khz = pollyufc_event_figure(json_array_get(regions, 0), "cap_khz");
  double threads = pollyufc_event_figure(json_array_get(regions, 0), "threads");
  sweep->chosen_khz = cap_khz > 0 ? (uint32_t)cap_khz : 0;
  sweep->threads = threads >= 1 ? threads : 0;
  sweep->dram_bytes = regions_dram_bytes(regions, trial->outcome.wall_seconds);
}

/* A program may carry a profile of its own, whose range its trace gives. */
static bool simulation_prepare(struct sweeper *sweeper, const struct pollyufc_trial *trial,
                               struct pollyufc_error *error) {
  if (!trial->is_simulated || !sweeper->result->sweep.chosen_khz)
    return pollyufc_fail(error,
                         "%s entered no region, so there is nothing to simulate; build it with "
                         "pollyufc-clang",
                         sweeper->request->argv[0]);
  const json_t *header = pollyufc_traces_header(trial->events);
  sweeper->machine.uncore_min_khz = (uint32_t)pollyufc_event_figure(header, "uncore_min_khz");
  sweeper->machine.uncore_max_khz = (uint32_t)pollyufc_event_figure(header, "uncore_max_khz");
  return true;
}

/* These runs come first, and so also warm the file cache. */
static bool as_chosen_measure(struct sweeper *sweeper, struct pollyufc_error *error) {
  struct pollyufc_sweep *sweep = &sweeper->result->sweep;
  g_autofree struct pollyufc_sweep_point *runs =
      g_new(struct pollyufc_sweep_point, sweeper->repeats);
  unsigned count = 0;
  do {
    g_auto(pollyufc_trial) trial = {0};
    if (!trial_take(sweeper, "POLLYUFC_CAP_KHZ", true, 0, &trial, error))
      return false;
    choice_read(&trial, sweep);
    sweeper->result->is_choice_unmet |=
        !sweep->is_simulated && sweep->chosen_khz && !pollyufc_traces_show_cap(trial.events) &&
        sweep->chosen_khz <
            pollyufc_figure_at(pollyufc_traces_header(trial.events), "uncore_max_khz");
    if (sweep->is_simulated && !simulation_prepare(sweeper, &trial, error))
      return false;
    sweeper->first_wall_seconds = trial.outcome.wall_seconds;
    runs[count++] = trial_point(sweeper, &trial, sweep->chosen_khz);
  } while (sweep->chosen_khz && count < sweeper->repeats);
  sweeper->result->as_chosen = pollyufc_sweep_points_merge(runs, count);
  return true;
}

static void frequencies_choose(const struct sweeper *sweeper, uint32_t min_khz, uint32_t max_khz) {
  struct pollyufc_sweep *sweep = &sweeper->result->sweep;
  uint32_t step_khz = MAX(sweeper->request->step_khz, sweeper->machine.uncore_step_khz);
  step_khz = MAX(step_khz, (max_khz - min_khz) / (POLLYUFC_MAX_SWEEP_POINTS - 2));
  for (uint32_t khz = min_khz; khz < max_khz; khz += step_khz)
    sweep->points[sweep->count++].uncore_khz = khz;
  sweep->points[sweep->count++].uncore_khz = max_khz;
}

/* On hardware the governor holds the cap for the whole run, so any program can be swept. The
 * simulated device lives in the program's runtime. */
static bool point_measure(const struct sweeper *sweeper, struct pollyufc_uncore *uncore,
                          uint32_t khz, struct pollyufc_sweep_point *point,
                          struct pollyufc_error *error) {
  if (uncore && !uncore->hold(uncore, khz, &khz, error))
    return false;
  g_auto(pollyufc_trial) trial = {0};
  if (!trial_take(sweeper, uncore ? "POLLYUFC_BACKEND=off" : NULL, !uncore, uncore ? 0 : khz,
                  &trial, error))
    return false;
  *point = trial_point(sweeper, &trial, khz);
  /* A busy neighbour can lift a hold while the program runs. */
  return !uncore || uncore->hold(uncore, khz, &khz, error);
}

/* Rounds go down and up in turn, so that a drift of the machine does not pass for a slope. */
static bool points_measure(const struct sweeper *sweeper, struct pollyufc_uncore *uncore,
                           struct pollyufc_error *error) {
  struct pollyufc_sweep *sweep = &sweeper->result->sweep;
  unsigned repeats = sweeper->repeats, total = sweep->count * repeats;
  g_autofree struct pollyufc_sweep_point *runs = g_new(struct pollyufc_sweep_point, total);
  for (unsigned run = 0; run < total; run++) {
    unsigned round = run / sweep->count, place = run % sweep->count;
    unsigned i = round % 2 ? place : sweep->count - 1 - place;
    struct pollyufc_sweep_point *point = &runs[i * repeats + round];
    if (!point_measure(sweeper, uncore, sweep->points[i].uncore_khz, point, error))
      return false;
    fprintf(stderr, "[%u/%u] %s: %s\n", run + 1, total, pollyufc_frequency(point->uncore_khz).text,
            pollyufc_quantity(point->seconds, "s").text);
  }
  for (unsigned i = 0; i < sweep->count; i++)
    sweep->points[i] = pollyufc_sweep_points_merge(&runs[i * repeats], repeats);
  return true;
}

static struct pollyufc_uncore *uncore_open(const struct sweeper *sweeper,
                                           struct pollyufc_error *error) {
  struct pollyufc_error cause;
  struct pollyufc_uncore *uncore =
      pollyufc_uncore_open(sweeper->request->settings->backend, &sweeper->machine, false, &cause);
  if (!uncore)
    pollyufc_fail(error,
                  "cannot set the uncore frequency: %.350s. See 'pollyufc doctor', or give "
                  "--simulate (POLLYUFC_BACKEND=simulate)",
                  cause.message);
  return uncore;
}

/* The uncore is tried before any time is spent, and let go while the program asks for its own caps.
 */
static bool hardware_sweep(struct sweeper *sweeper, struct pollyufc_error *error) {
  struct pollyufc_uncore *uncore = uncore_open(sweeper, error);
  if (!uncore)
    return false;
  frequencies_choose(sweeper, uncore->min_khz, uncore->max_khz);
  pollyufc_uncore_close(uncore);
  uncore = as_chosen_measure(sweeper, error) ? uncore_open(sweeper, error) : NULL;
  bool is_swept = uncore && points_measure(sweeper, uncore, error);
  pollyufc_uncore_close(uncore);
  return is_swept;
}

static bool simulated_sweep(struct sweeper *sweeper, struct pollyufc_error *error) {
  sweeper->result->sweep.is_simulated = true;
  sweeper->repeats = 1;
  if (!as_chosen_measure(sweeper, error))
    return false;
  frequencies_choose(sweeper, sweeper->machine.uncore_min_khz, sweeper->machine.uncore_max_khz);
  return points_measure(sweeper, NULL, error);
}

bool pollyufc_sweep_measure(const struct pollyufc_sweep_request *request,
                            struct pollyufc_sweep_result *result, struct pollyufc_error *error) {
  *result = (struct pollyufc_sweep_result){.sweep = {.program = (char *)request->argv[0],
                                                     .has_policy = true,
                                                     .policy = request->settings->policy}};
  struct sweeper sweeper = {.request = request, .result = result, .repeats = request->repeats};
  if (request->settings->has_machine)
    sweeper.machine = request->settings->machine;
  else if (!pollyufc_machine_load(NULL, &sweeper.machine, error))
    return false;
  return request->settings->backend == POLLYUFC_BACKEND_SIMULATE ? simulated_sweep(&sweeper, error)
                                                                 : hardware_sweep(&sweeper, error);
}
