#include "tool/measure/trial.h"

#include "measure/frequency.h"
#include "support/clock.h"
#include "tool/formats/trace.h"
#include "tool/measure/trace_folder.h"
#include "tool/measure/untraced.h"
#include "tool/support/cli.h"

#include <math.h>

struct watch {
  struct pollyufc_energy_meter meter;
  struct pollyufc_job_cap *cap;
  int64_t read_ns;
  double khz_sum;
  unsigned khz_count;
  struct pollyufc_untraced untraced; /* Its folder is NULL if nobody asks for them. */
};

/* The energy is read often enough to follow its counter's wraps. */
static void watch_tick(void *data, int pid) {
  struct watch *watch = data;
  if (pollyufc_clock_now_ns() - watch->read_ns > POLLYUFC_SECOND) {
    watch->read_ns = pollyufc_clock_now_ns();
    pollyufc_meter_read(&watch->meter);
    watch->khz_sum += pollyufc_frequency_read_khz();
    watch->khz_count++;
  }
  pollyufc_job_cap_watch(watch->cap);
  if (watch->untraced.folder)
    pollyufc_untraced_scan(&watch->untraced, pid);
}

/* `folder` is NULL for a run without a trace. */
static char **environment_make(const struct pollyufc_trial_request *request, const char *folder) {
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  if (request->environment)
    g_strv_builder_addv(builder, (const char **)request->environment);
  g_autofree char *cap = g_strdup_printf("POLLYUFC_JOB_CAP_KHZ=%u", request->cap_khz);
  if (request->cap_khz)
    g_strv_builder_add(builder, cap);
  g_autoptr(GString) trace = g_string_new("POLLYUFC_TRACE");
  if (folder) {
    g_string_append_printf(trace, "=%s", folder);
    g_string_replace(trace, "%", "%%", 0);
    g_string_append(trace, "/%p-%h.json");
  }
  g_strv_builder_add(builder, trace->str);
  return g_strv_builder_end(builder);
}

static void trial_take_counts(struct pollyufc_trial *trial,
                              const struct pollyufc_counters *counters) {
  trial->counts = pollyufc_counters_read(counters);
  for (unsigned count = 0; count < POLLYUFC_COUNT_KINDS; count++) {
    const char *lack = pollyufc_counters_lack(counters, count);
    if (isnan(trial->counts.values[count]))
      pollyufc_fail(&trial->count_lacks[count], "%s", lack ? lack : "its counter never got a turn");
  }
}

static void trial_take_energy(struct pollyufc_trial *trial, struct pollyufc_energy_meter *meter,
                              struct pollyufc_energy_reading before) {
  trial->energy = pollyufc_energy_between(before, pollyufc_meter_read(meter));
  trial->joules = pollyufc_energy_total_joules(trial->energy);
  if (!isnan(trial->joules))
    trial->energy_source = meter->source;
  else
    pollyufc_fail(&trial->energy_lack, "%s",
                  meter->source ? "the energy counter did not move, or was reset"
                                : meter->lack.message);
}

static bool trial_measure(const struct pollyufc_trial_request *request, const char *folder,
                          struct watch *watch, struct pollyufc_trial *trial,
                          struct pollyufc_error *error) {
  g_auto(GStrv) environment = environment_make(request, folder);
  if (request->cap_khz)
    pollyufc_job_cap_start(&trial->cap, request->cap_khz);
  pollyufc_meter_open(&watch->meter);
  struct pollyufc_counters *counters = pollyufc_counters_open(request->counts);
  struct pollyufc_command command = {.argv = request->argv,
                                     .environment = (const char *const *)environment,
                                     .output = request->output,
                                     .input = request->input,
                                     .tick = watch_tick,
                                     .tick_data = watch};
  struct pollyufc_energy_reading before = pollyufc_meter_read(&watch->meter);
  bool started = pollyufc_command_run(&command, &trial->outcome, error);
  trial->uncore_khz =
      watch->khz_count ? watch->khz_sum / watch->khz_count : pollyufc_frequency_read_khz();
  trial_take_energy(trial, &watch->meter, before);
  trial_take_counts(trial, counters);
  pollyufc_job_cap_stop(&trial->cap);
  trial->seconds = trial->outcome.wall_seconds;
  pollyufc_counters_close(counters);
  pollyufc_meter_close(&watch->meter);
  return started;
}

/* The counters follow only descendants. The machine's figures are the program's only if a trace
 * shows that it ran here. */
static void trial_disown(struct pollyufc_trial *trial, bool ran_here) {
  static const char reason[] = "the program's tasks were started elsewhere";
  for (unsigned count = 0; count < POLLYUFC_COUNT_KINDS; count++)
    if (count != POLLYUFC_COUNT_DRAM_BYTES || !ran_here) {
      trial->counts.values[count] = NAN;
      pollyufc_fail(&trial->count_lacks[count], reason);
    }
  if (ran_here)
    return;
  trial->joules = trial->energy.package_joules = trial->energy.dram_joules = NAN;
  trial->energy_source = NULL;
  pollyufc_fail(&trial->energy_lack, reason);
}

bool pollyufc_trial_run(const struct pollyufc_trial_request *request, struct pollyufc_trial *trial,
                        struct pollyufc_error *error) {
  *trial = (struct pollyufc_trial){.missing = json_array()};
  g_autofree char *folder = request->traces ? pollyufc_trace_folder_make(error) : NULL;
  if (request->traces && !folder)
    return false;
  g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  struct watch watch = {.cap = &trial->cap,
                        .read_ns = pollyufc_clock_now_ns(),
                        .untraced = {request->output < POLLYUFC_OUTPUT_CAPTURE ? folder : NULL,
                                     trial->missing, seen, false}};
  bool started = trial_measure(request, folder, &watch, trial, error);
  trial->events = folder ? pollyufc_trace_folder_collect(folder, trial->missing) : json_array();
  const json_t *header = pollyufc_traces_header(trial->events);
  if (watch.untraced.has_launcher)
    trial_disown(trial, header);
  trial->is_simulated = json_object_get(header, "simulated_outside_watts") != NULL;
  if (trial->is_simulated) {
    struct pollyufc_run_effect effect =
        pollyufc_traces_effect(trial->events, trial->outcome.wall_seconds);
    trial->seconds = effect.seconds;
    trial->joules = effect.joules;
  }
  return started;
}

void pollyufc_trial_clear(struct pollyufc_trial *trial) {
  pollyufc_outcome_clear(&trial->outcome);
  g_clear_pointer(&trial->events, json_decref);
  g_clear_pointer(&trial->missing, json_decref);
}
