#include "tool/run/result.h"

#include "client/trace_path.h"
#include "governor/diagnosis.h"
#include "protocol/control.h"
#include "tool/formats/answer.h"
#include "tool/formats/trace.h"
#include "tool/run/kernel.h"
#include "tool/support/cli.h"

#include <math.h>
#include <string.h>

enum { RESULT_FORMAT = 1 };

static json_t *measured_json(const struct pollyufc_trial *trial) {
  const double *counts = trial->counts.values;
  const struct {
    const char *key;
    double figure;
  } figures[] = {
      {"seconds", trial->outcome.wall_seconds},
      {"cpu_seconds", trial->outcome.cpu_seconds},
      {"joules", pollyufc_energy_total_joules(trial->energy)},
      {"package_joules", trial->energy.package_joules},
      {"dram_joules", trial->energy.dram_joules},
      {"flops", counts[POLLYUFC_COUNT_FLOPS]},
      {"flops_coverage",
       isnan(counts[POLLYUFC_COUNT_FLOPS]) ? NAN : trial->counts.coverage[POLLYUFC_COUNT_FLOPS]},
      {"dram_bytes", counts[POLLYUFC_COUNT_DRAM_BYTES]},
      {"dram_fill_bytes", counts[POLLYUFC_COUNT_DRAM_FILL_BYTES]},
  };
  json_t *measured = json_pack("{s:s?}", "energy_source", trial->energy_source);
  for (size_t i = 0; i < G_N_ELEMENTS(figures); i++)
    json_object_set_new(measured, figures[i].key, pollyufc_json_figure(figures[i].figure));
  return measured;
}

static json_t *unavailable_json(const struct pollyufc_trial *trial) {
  json_t *lacks = json_object();
  if (*trial->energy_lack.message)
    json_object_set_new(lacks, "joules", pollyufc_json_text(trial->energy_lack.message));
  for (unsigned count = 0; count < POLLYUFC_COUNT_KINDS; count++)
    if (POLLYUFC_COUNTS_ROOFLINE >> count & 1 && *trial->count_lacks[count].message)
      json_object_set_new(lacks, pollyufc_count_name(count),
                          pollyufc_json_text(trial->count_lacks[count].message));
  return lacks;
}

/* Of the regions that have a model. */
static json_t *regions_total(const json_t *regions, const char *key) {
  double total = 0;
  bool has_model = false;
  size_t i;
  const json_t *region;
  json_array_foreach(regions, i, region) {
    if (g_str_equal(pollyufc_text_at(region, "source"), "learned"))
      continue;
    has_model = true;
    total += pollyufc_figure_at(region, key);
  }
  return pollyufc_json_figure(has_model ? total : NAN);
}

static json_t *predicted_json(const json_t *regions) {
  return json_pack("{s:o, s:o, s:o, s:o}", "seconds", regions_total(regions, "predicted_seconds"),
                   "joules", regions_total(regions, "predicted_joules"), "flops",
                   regions_total(regions, "flops"), "dram_bytes",
                   regions_total(regions, "dram_bytes"));
}

static void result_add_device(json_t *result, const json_t *header, bool lacks_processes) {
  static const char *const keys[] = {"machine", "backend",      "simulated",     "capping",
                                     "reason",  "uncalibrated", "uncore_max_khz"};
  for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
    json_t *value = json_object_get(header, keys[i]);
    json_object_set(result, keys[i], value ? value : json_null());
  }
  if (!header)
    json_object_update_new(
        result,
        json_pack("{s:b, s:b, s:s}", "simulated", false, "capping", false, "reason",
                  lacks_processes
                      ? "no process left a trace, so none is known to have asked"
                      : "the program left no trace; build it with pollyufc-clang, and do not set "
                        "POLLYUFC_BACKEND to off"));
}

/* The reason for no cap is the one that `doctor` gives, which comes with a next step. */
static void result_add_obstacle(json_t *result) {
  static struct pollyufc_diagnosis diagnosis;
  enum pollyufc_backend_kind kind;
  struct pollyufc_error reason;
  if (json_is_true(json_object_get(result, "was_capped")) ||
      json_is_true(json_object_get(result, "simulated")) || !*pollyufc_text_at(result, "machine") ||
      !pollyufc_backend_kind_parse(g_getenv("POLLYUFC_BACKEND"), &kind, &reason))
    return;
  const struct pollyufc_finding *obstacle = pollyufc_diagnose(kind, &diagnosis);
  const char *step = obstacle ? obstacle->step.message : "Run 'pollyufc calibrate'.";
  if (obstacle && g_str_equal(obstacle->name, "governor") &&
      !strstr(obstacle->detail.message, "governor"))
    pollyufc_fail(&reason, "governor: %.500s", obstacle->detail.message);
  else if (obstacle)
    reason = obstacle->detail;
  else if (json_is_true(json_object_get(result, "uncalibrated")) &&
           !*pollyufc_text_at(result, "reason"))
    pollyufc_fail(&reason, "there is no profile for this CPU");
  else
    return;
  json_object_update_new(result, json_pack("{s:b, s:o, s:o}", "capping", false, "reason",
                                           pollyufc_json_text(reason.message), "next_step",
                                           pollyufc_json_text(step)));
}

/* The trace names the back end that was asked for, and the governor the one that it found. */
static void result_add_backend(json_t *result) {
  static struct pollyufc_status status;
  enum pollyufc_backend_kind kind;
  struct pollyufc_error error;
  if (!json_is_true(json_object_get(result, "capping")) ||
      !pollyufc_backend_kind_parse(pollyufc_text_at(result, "backend"), &kind, &error))
    return;
  struct pollyufc_control *control = pollyufc_control_open(kind, &error);
  if (control && pollyufc_control_status(control, &status, &error))
    json_object_set_new(result, "backend", json_string(pollyufc_backend_kind_name(status.backend)));
  pollyufc_control_close(control);
}

/* A cap for the whole job is watched from here, so it is known for a program without a trace too.
 */
static void result_add_job_cap(json_t *result, const struct pollyufc_trial *trial) {
  const struct pollyufc_job_cap *cap = &trial->cap;
  if (!cap->asked_khz)
    return;
  json_t *shares = json_object();
  json_object_set_new(result, "shares", shares);
  json_object_set_new(shares, "cap_asked", json_real(cap->is_below_top));
  json_object_set_new(shares, "cap_in_force",
                      json_real(fmin(1, cap->in_force_seconds / trial->outcome.wall_seconds)));
  json_t *reason = *cap->reason.message ? pollyufc_json_text(cap->reason.message) : json_null();
  bool is_refused = cap->is_below_top && !cap->applied_khz;
  json_object_update_new(
      result,
      json_pack("{s:b, s:b, s:O, s:{s:i, s:o, s:o}}", "was_capped", cap->applied_khz != 0,
                "capping", !is_refused, "reason", is_refused ? reason : json_null(), "job_cap",
                "cap_khz", (int)cap->asked_khz, "applied_khz",
                cap->applied_khz ? json_integer(cap->applied_khz) : json_null(), "reason", reason));
}

json_t *pollyufc_run_result_make(const char *const *argv, const struct pollyufc_trial *trial) {
  json_t *command = json_array();
  for (; *argv; argv++)
    json_array_append_new(command, pollyufc_json_text(*argv));
  json_t *result = json_pack("{s:i, s:s, s:o, s:i}", "format", RESULT_FORMAT, "kind", "run",
                             "command", command, "status", trial->outcome.status);
  result_add_device(result, pollyufc_traces_header(trial->events),
                    json_array_size(trial->missing) > 0);
  json_object_set_new(result, "was_capped", json_boolean(pollyufc_traces_show_cap(trial->events)));
  result_add_backend(result);
  result_add_obstacle(result);
  result_add_job_cap(result, trial);
  json_object_set_new(result, "measured", measured_json(trial));
  json_object_set_new(result, "unavailable", unavailable_json(trial));
  json_object_set_new(result, "kernel", pollyufc_kernel_describe(&trial->outcome));
  if (trial->is_simulated)
    json_object_set_new(result, "simulation",
                        json_pack("{s:o, s:o}", "seconds", pollyufc_json_figure(trial->seconds),
                                  "joules", pollyufc_json_figure(trial->joules)));
  return result;
}

/* A program without a trace does not tell which device its job's cap was on. */
static bool device_is_simulated(const json_t *result) {
  enum pollyufc_backend_kind kind;
  struct pollyufc_error ignored;
  return json_is_true(json_object_get(result, "simulated")) ||
         (pollyufc_backend_kind_parse(g_getenv("POLLYUFC_BACKEND"), &kind, &ignored) &&
          kind == POLLYUFC_BACKEND_SIMULATE);
}

static json_t *run_event_make(const json_t *result, const struct pollyufc_trial *trial) {
  const struct pollyufc_outcome *outcome = &trial->outcome;
  static const char *const keys[] = {"command", "status", "reason",     "next_step",
                                     "shares",  "kernel", "comparison", "job_cap"};
  json_t *arguments = json_pack("{s:i, s:b, s:f, s:O}", "format", POLLYUFC_TRACE_FORMAT,
                                "simulated", device_is_simulated(result), "seconds",
                                outcome->wall_seconds, "missing", trial->missing);
  for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
    json_object_set(arguments, keys[i], json_object_get(result, keys[i]));
  return json_pack("{s:s, s:s, s:i, s:i, s:f, s:o}", "ph", "M", "name", POLLYUFC_RUN_EVENT, "pid",
                   0, "tid", 0, "ts", (double)outcome->start_ns * 1e-3, "args", arguments);
}

void pollyufc_run_result_conclude(json_t *result, const struct pollyufc_trial *trial) {
  json_array_append_new(trial->events, run_event_make(result, trial));
  json_t *answer = pollyufc_answer_make(trial->events);
  json_object_set_new(result, "predicted", predicted_json(json_object_get(answer, "regions")));
  json_object_update_new(result, answer);
  json_object_set(result, "missing", trial->missing);
}
