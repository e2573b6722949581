#include "tool/doctor/checks.h"

#include "client/settings.h"
#include "governor/control.h"
#include "governor/governor.h"
#include "tool/support/cli.h"
#include "tool/support/units.h"

#include <sched.h>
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

static char *calibration_step(void) {
  struct pollyufc_host host = pollyufc_host_get();
  return g_strdup_printf("Run 'pollyufc calibrate -o %s/machine.ini' on an idle machine.",
                         *host.user_folder ? host.user_folder : host.site_folder);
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
  constants_check(report, machine);
  return !machine->uncalibrated;
}

static const char *absent_device_step(void) {
  g_autofree char *cpus = NULL;
  if (g_file_get_contents("/proc/cpuinfo", &cpus, NULL, NULL) && strstr(cpus, " hypervisor"))
    return "A virtual machine has no uncore control. Use bare metal, or try 'pollyufc run "
           "--simulate --machine broadwell'.";
  if (g_str_has_prefix(pollyufc_host_get().cpuid, "AuthenticAMD"))
    return "On EPYC (Milan or later), enable HSMP in the BIOS and run 'modprobe amd_hsmp'.";
  return "Run 'modprobe intel_uncore_frequency' (intel_uncore_frequency_tpmi from Granite Rapids "
         "on). Haswell-EP needs 'modprobe msr' and POLLYUFC_BACKEND=msr.";
}

static enum pollyufc_access device_check(json_t *report, enum pollyufc_backend_kind backend,
                                         struct pollyufc_target *target,
                                         const struct pollyufc_status *governor) {
  struct pollyufc_error error;
  enum pollyufc_access access = pollyufc_target_init(target, backend, 0, 0, &error)
                                    ? pollyufc_target_probe(target, &error)
                                    : POLLYUFC_ACCESS_ABSENT;
  if (backend == POLLYUFC_BACKEND_SIMULATE)
    pollyufc_finding_add(report, "device", true, NULL, "simulated; no real limit is changed");
  else if (governor)
    pollyufc_finding_add(report, "device", true, NULL, "%s, %u domains, through the governor",
                         pollyufc_backend_kind_name(governor->backend), governor->domain_count);
  else if (access == POLLYUFC_ACCESS_ABSENT)
    pollyufc_finding_add(report, "device", false, absent_device_step(), "%s", error.message);
  else if (access == POLLYUFC_ACCESS_DENIED)
    pollyufc_finding_add(report, "device", true, NULL, "present, but this user %s", error.message);
  else
    pollyufc_finding_add(report, "device", true, NULL,
                         "present, and this user may write its limits");
  return access;
}

static const char RESUME_STEP[] = "Ask the operator to run 'pollyufc resume'.";
static const char OBSERVE_STEP[] = "Ask the operator to turn observe_only off in its settings.";

static bool running_governor_check(json_t *report, const struct pollyufc_status *status) {
  const struct pollyufc_domain_status *failed = NULL;
  for (unsigned i = 0; i < MIN(status->domain_count, POLLYUFC_MAX_DOMAINS); i++)
    if (status->domains[i].verdict == POLLYUFC_VERDICT_FAILED)
      failed = &status->domains[i];
  if (!status->admits_you)
    pollyufc_finding_add(report, "governor", false,
                         "Ask the operator to add you to allow_users or allow_groups.",
                         "running, but this user may not ask");
  else if (status->is_paused)
    pollyufc_finding_add(report, "governor", false, RESUME_STEP, "running, but paused");
  else if (status->is_observing)
    pollyufc_finding_add(report, "governor", false, OBSERVE_STEP, "running, but it only observes");
  else if (failed)
    pollyufc_finding_add(report, "governor", false,
                         "Check that the firmware does not lock the limits; see 'pollyufc status'.",
                         "running, but %s fails: %s", failed->name, failed->problem);
  else
    pollyufc_finding_add(report, "governor", true, NULL, "running as process %d", status->pid);
  return status->admits_you && !status->is_paused && !status->is_observing && !failed;
}

/* Whether the governor that a program would start would cap. */
static bool next_governor_check(json_t *report, const struct pollyufc_target *target) {
  struct pollyufc_config config;
  struct pollyufc_error error;
  bool is_read = pollyufc_config_load(NULL, &config, &error);
  bool is_paused = pollyufc_pause_is_stored(target);
  if (!is_read)
    pollyufc_finding_add(report, "governor", false, "Correct its settings.", "cannot start: %s",
                         error.message);
  else if (is_paused)
    pollyufc_finding_add(report, "governor", false, RESUME_STEP, "not running, and starts paused");
  else if (config.observe_only)
    pollyufc_finding_add(report, "governor", false, OBSERVE_STEP,
                         "not running, and would only observe");
  else
    pollyufc_finding_add(report, "governor", true, NULL,
                         "not running; a program starts one itself");
  return is_read && !is_paused && !config.observe_only;
}

static bool hardware_check(json_t *report, enum pollyufc_backend_kind backend) {
  static struct pollyufc_status status;
  static struct pollyufc_target target;
  struct pollyufc_error error;
  struct pollyufc_control *control = pollyufc_control_open(backend, &error);
  bool answers = control && pollyufc_control_status(control, &status, &error);
  pollyufc_control_close(control);
  enum pollyufc_access access = device_check(report, backend, &target, answers ? &status : NULL);
  if (answers)
    return running_governor_check(report, &status);
  if (access == POLLYUFC_ACCESS_WRITABLE && !control)
    return next_governor_check(report, &target);
  const char *step =
      control ? "Ask the operator to restart it."
      : access == POLLYUFC_ACCESS_ABSENT
          ? "It needs the device. In a container, mount the host's " POLLYUFC_SYSTEM_STATE_DIR "."
          : "Ask the operator to run 'systemctl enable --now pollyufc', or run the program as "
            "root.";
  pollyufc_finding_add(report, "governor", false, step, "%s", error.message);
  return false;
}

/* Not a lack by itself: the job's other ranks may have the other CPUs. */
static void cpus_check(json_t *report) {
  cpu_set_t allowed;
  long online = sysconf(_SC_NPROCESSORS_ONLN);
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0 && CPU_COUNT(&allowed) < online)
    pollyufc_finding_add(
        report, "cpus", true,
        "By default only a die that the job covers is capped: ask for whole sockets.",
        "this process may use %d of %ld", CPU_COUNT(&allowed), online);
}

bool pollyufc_check_capping(json_t *report) {
  static struct pollyufc_settings settings;
  bool is_valid = variables_check(report, &settings);
  bool has_profile = profile_check(report, &settings, is_valid && settings.has_machine);
  bool has_hardware = hardware_check(report, is_valid ? settings.backend : POLLYUFC_BACKEND_AUTO);
  if (has_hardware)
    cpus_check(report);
  return is_valid && has_profile && has_hardware;
}
