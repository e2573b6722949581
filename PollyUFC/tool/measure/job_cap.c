#include "tool/measure/job_cap.h"

#include "client/settings.h"
#include "support/clock.h"
#include "support/text.h"

#include <glib.h>
#include <math.h>

enum { WATCH_PERIOD_NS = 20 * POLLYUFC_MS };

bool pollyufc_frequency_parse(const char *text, uint32_t *khz, struct pollyufc_error *error) {
  g_autofree char *trimmed = g_strstrip(g_strdup(text));
  double number = 0;
  const char *unit = pollyufc_text_scan_decimal(trimmed, &number);
  double khz_per_unit = !unit                           ? 0
                        : !*unit                        ? (number < 100   ? 1e6
                                                           : number < 1e5 ? 1e3
                                                                          : 1)
                        : pollyufc_name_is(unit, "ghz") ? 1e6
                        : pollyufc_name_is(unit, "mhz") ? 1e3
                                                        : pollyufc_name_is(unit, "khz");
  double figure = round(number * khz_per_unit);
  if (!(figure >= 1e5 && figure <= 1e7))
    return pollyufc_fail(error, "'%.60s' is not a frequency from 0.1 to 10 GHz, such as 1.8GHz",
                         text);
  *khz = (uint32_t)figure;
  return true;
}

static void domain_look_at(struct pollyufc_job_cap *cap,
                           const struct pollyufc_domain_status *domain) {
  uint32_t khz = domain->current.max_khz;
  cap->is_below_top |= cap->asked_khz < domain->found.max_khz;
  if (khz < domain->found.max_khz) {
    cap->is_in_force = true;
    cap->applied_khz = khz;
  }
  if (khz != MIN(cap->asked_khz, domain->found.max_khz))
    pollyufc_fail(&cap->reason, "%s: %s", domain->name,
                  *domain->problem ? domain->problem : pollyufc_verdict_text(domain->verdict));
}

/* What one look finds is taken to hold until the next. */
static void limits_look_at(struct pollyufc_job_cap *cap) {
  static struct pollyufc_status status;
  int64_t now_ns = pollyufc_clock_now_ns();
  cap->in_force_seconds += cap->is_in_force ? (now_ns - cap->seen_ns) * 1e-9 : 0;
  cap->seen_ns = now_ns;
  cap->is_in_force = false;
  struct pollyufc_error error;
  if (!pollyufc_control_is_connected(cap->control))
    return;
  if (!pollyufc_control_status(cap->control, &status, &error)) {
    cap->reason = error;
    return;
  }
  for (unsigned i = 0; i < status.domain_count; i++)
    if (status.domains[i].is_yours && status.domains[i].verdict != POLLYUFC_VERDICT_SKIPPED)
      domain_look_at(cap, &status.domains[i]);
}

void pollyufc_job_cap_start(struct pollyufc_job_cap *cap, uint32_t khz) {
  static struct pollyufc_settings settings;
  *cap = (struct pollyufc_job_cap){.asked_khz = khz, .is_below_top = true};
  struct pollyufc_machine *machine = &settings.machine;
  struct pollyufc_error error;
  if (pollyufc_settings_read(&settings, &error) &&
      (settings.has_machine || pollyufc_machine_load(NULL, machine, &error)))
    cap->control = pollyufc_control_start(settings.backend, machine->uncore_min_khz,
                                          machine->uncore_max_khz, &error);
  uint32_t applied_khz;
  if (cap->control && pollyufc_control_hold(cap->control, khz, false, &applied_khz, &error))
    cap->is_below_top = false;
  else
    cap->reason = error;
  if (cap->control)
    limits_look_at(cap);
}

void pollyufc_job_cap_watch(struct pollyufc_job_cap *cap) {
  if (cap->control && pollyufc_clock_now_ns() - cap->seen_ns >= WATCH_PERIOD_NS)
    limits_look_at(cap);
}

void pollyufc_job_cap_stop(struct pollyufc_job_cap *cap) {
  if (cap->control)
    limits_look_at(cap);
  g_clear_pointer(&cap->control, pollyufc_control_close);
}
