#include "tool/measure/trial.h"

#include "measure/frequency.h"
#include "tool/formats/trace.h"
#include "tool/support/cli.h"

#include <math.h>

struct sampler {
  struct pollyufc_energy_meter *meter;
  double khz_sum;
  unsigned count;
};

static void sampler_tick(void *data) {
  struct sampler *sampler = data;
  pollyufc_meter_read(sampler->meter);
  sampler->khz_sum += pollyufc_frequency_read_khz();
  sampler->count++;
}

/* `folder` is NULL for a run without a trace. */
static char **environment_make(const char *const *changes, const char *folder) {
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  if (changes)
    g_strv_builder_addv(builder, (const char **)changes);
  g_autoptr(GString) trace = g_string_new("POLLYUFC_TRACE");
  if (folder) {
    g_string_append_printf(trace, "=%s", folder);
    g_string_replace(trace, "%", "%%", 0);
    g_string_append(trace, "/%h-%p.json");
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
                          struct pollyufc_trial *trial, struct pollyufc_error *error) {
  g_auto(GStrv) environment = environment_make(request->environment, folder);
  struct pollyufc_energy_meter meter;
  pollyufc_meter_open(&meter);
  struct pollyufc_counters *counters = pollyufc_counters_open(request->counts);
  struct sampler sampler = {.meter = &meter};
  struct pollyufc_command command = {.argv = request->argv,
                                     .environment = (const char *const *)environment,
                                     .output = request->output,
                                     .tick = sampler_tick,
                                     .tick_data = &sampler};
  struct pollyufc_energy_reading before = pollyufc_meter_read(&meter);
  bool started = pollyufc_command_run(&command, &trial->outcome, error);
  trial->uncore_khz =
      sampler.count ? sampler.khz_sum / sampler.count : pollyufc_frequency_read_khz();
  trial_take_energy(trial, &meter, before);
  trial_take_counts(trial, counters);
  trial->seconds = trial->outcome.wall_seconds;
  pollyufc_counters_close(counters);
  pollyufc_meter_close(&meter);
  return started;
}

bool pollyufc_trial_run(const struct pollyufc_trial_request *request, struct pollyufc_trial *trial,
                        struct pollyufc_error *error) {
  *trial = (struct pollyufc_trial){0};
  GError *cause = NULL;
  g_autofree char *folder = request->traces ? g_dir_make_tmp("pollyufc-XXXXXX", &cause) : NULL;
  if (cause)
    return pollyufc_fail_with(error, cause);
  bool started = trial_measure(request, folder, trial, error);
  trial->events = folder ? pollyufc_traces_collect(folder) : json_array();
  const json_t *header = pollyufc_traces_header(trial->events);
  trial->is_simulated = json_object_get(header, "simulated_outside_watts") != NULL;
  if (trial->is_simulated)
    pollyufc_traces_simulate(trial->events, trial->outcome.wall_seconds, &trial->seconds,
                             &trial->joules);
  return started;
}

void pollyufc_trial_clear(struct pollyufc_trial *trial) {
  pollyufc_outcome_clear(&trial->outcome);
  json_decref(trial->events);
  trial->events = NULL;
}
