#include "tool/doctor/checks.h"

#include "client/settings.h"
#include "governor/diagnosis.h"
#include "tool/measure/environment.h"
#include "tool/support/cli.h"
#include "tool/support/units.h"

#include <unistd.h>

static bool variables_check(json_t *report, struct pollyufc_settings *settings) {
  struct pollyufc_error error;
  if (!pollyufc_settings_read(settings, &error)) {
    pollyufc_finding_add(report, "variables", false, "Correct or unset that variable.", "%s",
                         error.message);
    return false;
  }
  if (settings->backend == POLLYUFC_BACKEND_OFF) {
    pollyufc_finding_add(report, "variables", false, "Unset POLLYUFC_BACKEND.",
                         "POLLYUFC_BACKEND is off");
    return false;
  }
  pollyufc_finding_add(report, "variables", true, NULL, "valid");
  return true;
}

/* Root's profile goes where every user finds it. */
static char *calibration_step(void) {
  struct pollyufc_host host = pollyufc_host_get();
  return g_strdup_printf("Run 'pollyufc calibrate -o %s/machine.ini' on an idle machine.",
                         *host.user_folder && geteuid() != 0 ? host.user_folder : host.site_folder);
}

/* Counts the constants by where they come from, in the report and in words. */
static void constants_check(json_t *report, const struct pollyufc_machine *machine) {
  json_t *counts = json_object();
  g_autoptr(GString) others = g_string_new(NULL);
  unsigned total = 0;
  for (unsigned basis = POLLYUFC_BASIS_ASSUMED; basis <= POLLYUFC_BASIS_MEASURED; basis++) {
    unsigned count = pollyufc_machine_count_basis(machine, basis);
    total += count;
    json_object_set_new(counts, pollyufc_basis_name(basis), json_integer(count));
    if (count && basis != POLLYUFC_BASIS_ASSUMED)
      g_string_append_printf(others, ", %u %s", count, pollyufc_basis_name(basis));
  }
  unsigned assumed = pollyufc_machine_count_basis(machine, POLLYUFC_BASIS_ASSUMED);
  double share = total ? (double)assumed / total : 1;
  json_object_set_new(
      report, "profile",
      json_pack("{s:o, s:s, s:b, s:o, s:f}", "name", pollyufc_json_text(machine->name), "source",
                pollyufc_machine_source_name(machine->source), "uncalibrated",
                machine->uncalibrated, "constants", counts, "assumed_share", share));
  bool is_measured = pollyufc_machine_count_basis(machine, POLLYUFC_BASIS_MEASURED) > 0;
  bool needs_calibration = !is_measured || machine->noisy || machine->simulated;
  g_autofree char *step = needs_calibration && !machine->uncalibrated ? calibration_step() : NULL;
  pollyufc_finding_add(report, "constants", true, step, "%u of %u assumed (%.0f%%)%s%s%s", assumed,
                       total, 100 * share, others->str,
                       machine->noisy ? "; the calibration was noisy" : "",
                       machine->simulated ? "; its curves are the simulated device's" : "");
}

static bool profile_check(json_t *report, struct pollyufc_settings *settings, bool is_named) {
  struct pollyufc_machine *machine = &settings->machine;
  struct pollyufc_error error;
  if (!is_named && !pollyufc_machine_load(NULL, machine, &error)) {
    pollyufc_finding_add(report, "profile", false, "Correct or remove that file.", "%s",
                         error.message);
    return false;
  }
  if (machine->uncalibrated) {
    g_autofree char *step = calibration_step();
    pollyufc_finding_add(report, "profile", false, step,
                         "none for this CPU (%s), so nothing is capped", pollyufc_host_get().cpuid);
  } else {
    pollyufc_finding_add(report, "profile", true, NULL, "%s (%s: %s), uncore %s to %s",
                         machine->name, pollyufc_machine_source_name(machine->source),
                         machine->origin, pollyufc_frequency(machine->uncore_min_khz).text,
                         pollyufc_frequency(machine->uncore_max_khz).text);
  }
  if (*machine->doubt)
    pollyufc_finding_add(report, "profile text", true, "Correct that line.", "%s", machine->doubt);
  constants_check(report, machine);
  return !machine->uncalibrated;
}

static void sudo_check(json_t *report, const struct pollyufc_machine *machine) {
  g_autofree char *path = pollyufc_sudo_user_profile();
  if (!path || g_str_equal(path, machine->origin))
    return;
  g_autofree char *step =
      g_strdup_printf("Copy it to %s, or run 'sudo POLLYUFC_MACHINE=%s PROGRAM'.",
                      pollyufc_host_get().site_folder, path);
  pollyufc_finding_add(report, "sudo", true, step, "hides %s", path);
}

static bool hardware_check(json_t *report, enum pollyufc_backend_kind backend) {
  static struct pollyufc_diagnosis diagnosis;
  bool can_cap = !pollyufc_diagnose(backend, &diagnosis);
  for (unsigned i = 0; i < diagnosis.count; i++) {
    const struct pollyufc_finding *finding = &diagnosis.findings[i];
    pollyufc_finding_add(report, finding->name, finding->is_fine,
                         *finding->step.message ? finding->step.message : NULL, "%s",
                         finding->detail.message);
  }
  return can_cap;
}

bool pollyufc_check_capping(json_t *report) {
  static struct pollyufc_settings settings;
  bool is_valid = variables_check(report, &settings);
  bool has_profile = profile_check(report, &settings, is_valid && settings.has_machine);
  sudo_check(report, &settings.machine);
  bool has_hardware = hardware_check(report, is_valid ? settings.backend : POLLYUFC_BACKEND_AUTO);
  return is_valid && has_profile && has_hardware;
}
