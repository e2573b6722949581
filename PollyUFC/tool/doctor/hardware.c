/* The device, the governor, and the room that the limits leave for a cap. */
#include "tool/doctor/checks.h"

#include "governor/governor.h"
#include "governor/inspect.h"
#include "model/profile/machine.h"
#include "protocol/control.h"
#include "support/cpus.h"

#include <glob.h>
#include <sched.h>
#include <unistd.h>

static const char *absent_device_step(void) {
  g_autofree char *cpus = NULL;
  if (g_file_get_contents("/proc/cpuinfo", &cpus, NULL, NULL) && strstr(cpus, " hypervisor"))
    return "A virtual machine has no uncore control. Use bare metal, or try 'pollyufc run "
           "--simulate --machine broadwell'.";
  if (g_str_has_prefix(pollyufc_host_get().cpuid, "AuthenticAMD"))
    return "On EPYC (Genoa or later), enable HSMP in the BIOS and run 'modprobe amd_hsmp'.";
  return "Run 'modprobe intel_uncore_frequency' (intel_uncore_frequency_tpmi from Granite Rapids "
         "on). Haswell-EP needs 'modprobe msr' and POLLYUFC_BACKEND=msr.";
}

static void device_describe(json_t *report, const struct pollyufc_status *status, const char *how) {
  if (status->backend == POLLYUFC_BACKEND_SIMULATE)
    pollyufc_finding_add(report, "device", true, NULL, "simulated; no real limit is changed");
  else
    pollyufc_finding_add(report, "device", true, NULL, "%s, %u domain%s, %s",
                         pollyufc_backend_kind_name(status->backend), status->domain_count,
                         status->domain_count == 1 ? "" : "s", how);
}

/* Without a governor. A device that this user may write is read into `status`, as its file alone
 * does not show that the CPU and the firmware can cap. */
static enum pollyufc_device_access device_check(json_t *report, const struct pollyufc_endpoint *endpoint,
                                         struct pollyufc_status *status) {
  struct pollyufc_error error;
  enum pollyufc_device_access access = pollyufc_endpoint_access(endpoint, &error);
  if (access == POLLYUFC_ACCESS_ABSENT) {
    pollyufc_finding_add(report, "device", false, absent_device_step(), "%s", error.message);
  } else if (access == POLLYUFC_ACCESS_DENIED) {
    pollyufc_finding_add(report, "device", true, NULL, "present, but this user %s", error.message);
  } else if (pollyufc_device_read(endpoint, status, &error)) {
    device_describe(report, status, "and this user may write its limits");
  } else {
    pollyufc_finding_add(report, "device", false,
                         "Mend that, or name another back end in POLLYUFC_BACKEND.", "%s",
                         error.message);
    return POLLYUFC_ACCESS_ABSENT;
  }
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

/* Adds to a device's domains what a governor with these settings would say of them. */
static void domains_judge(struct pollyufc_status *status, const struct pollyufc_config *config) {
  for (unsigned i = 0; i < status->domain_count; i++) {
    struct pollyufc_domain_status *domain = &status->domains[i];
    domain->found = domain->current;
    domain->floor_khz = MAX(domain->found.min_khz, config->lowest_cap_khz);
    domain->verdict = pollyufc_config_skips(config, domain->name) ? POLLYUFC_VERDICT_SKIPPED
                                                                  : POLLYUFC_VERDICT_IDLE;
  }
}

/* Whether the governor that a program would start would cap. */
static bool next_governor_check(json_t *report, const struct pollyufc_endpoint *endpoint,
                                struct pollyufc_status *status) {
  struct pollyufc_config config;
  struct pollyufc_error error;
  const char *step = NULL;
  if (!pollyufc_endpoint_check_folder(endpoint, &error))
    step = "Correct or unset that variable.";
  else if (!pollyufc_config_load(NULL, &config, &error))
    step = "Correct its settings.";
  if (step) {
    pollyufc_finding_add(report, "governor", false, step, "cannot start: %s", error.message);
    return false;
  }
  domains_judge(status, &config);
  bool is_paused = pollyufc_pause_is_stored(endpoint);
  if (is_paused)
    pollyufc_finding_add(report, "governor", false, RESUME_STEP, "not running, and starts paused");
  else if (config.observe_only)
    pollyufc_finding_add(report, "governor", false, OBSERVE_STEP,
                         "not running, and would only observe");
  else
    pollyufc_finding_add(report, "governor", true, NULL,
                         "not running; a program starts one itself");
  return !is_paused && !config.observe_only;
}

static bool room_check(json_t *report, const struct pollyufc_status *status) {
  for (unsigned i = 0; i < status->domain_count; i++) {
    const struct pollyufc_domain_status *domain = &status->domains[i];
    if (domain->verdict != POLLYUFC_VERDICT_SKIPPED && domain->floor_khz < domain->found.max_khz)
      return true;
  }
  pollyufc_finding_add(report, "room", false,
                       "Ask the operator to lower min_freq_khz, or to change lowest_cap_khz or "
                       "skip_domains in the governor's settings.",
                       "each domain is skipped, or has its floor at its limit");
  return false;
}

static size_t clusters_count(const char *root, const char *file) {
  g_autofree char *pattern = g_build_filename(root, POLLYUFC_UNCORE_FOLDER, "uncore*", file, NULL);
  glob_t found;
  size_t count = glob(pattern, 0, NULL, &found) == 0 ? found.gl_pathc : 0;
  globfree(&found);
  return count;
}

/* Where a cluster is left out, the back end or the operator has seen to the I/O dies. */
static void clusters_check(json_t *report, const struct pollyufc_endpoint *endpoint,
                           const struct pollyufc_status *status) {
  size_t capped_count = 0;
  for (unsigned i = 0; i < status->domain_count; i++)
    capped_count += status->domains[i].verdict != POLLYUFC_VERDICT_SKIPPED;
  if (status->backend == POLLYUFC_BACKEND_SYSFS &&
      clusters_count(endpoint->root, "max_freq_khz") == capped_count &&
      clusters_count(endpoint->root, "agent_types") == 0)
    pollyufc_finding_add(report, "clusters", true,
                         "Ask the operator to list the I/O dies in skip_domains.",
                         "this kernel does not tell I/O dies apart, so they are capped too");
}

/* Not a lack by itself: the job's other ranks may have the other CPUs. */
static void cpus_check(json_t *report) {
  struct pollyufc_cpus allowed;
  long online = sysconf(_SC_NPROCESSORS_ONLN);
  if (sched_getaffinity(0, sizeof allowed, allowed.sets) == 0 &&
      pollyufc_cpus_count(&allowed) < online)
    pollyufc_finding_add(
        report, "cpus", true,
        "By default only a die that the job covers is capped: ask for whole sockets.",
        "this process may use %u of %ld", pollyufc_cpus_count(&allowed), online);
}

/* Returns whether a program could start a governor that caps. `cause` is why none answers. */
static bool unattended_check(json_t *report, const struct pollyufc_endpoint *endpoint, bool is_mute,
                             const struct pollyufc_error *cause, struct pollyufc_status *status) {
  enum pollyufc_device_access access = device_check(report, endpoint, status);
  if (!is_mute && pollyufc_device_has_journal(endpoint))
    pollyufc_finding_add(report, "limits", false, "Run 'pollyufc restore', or ask the operator to.",
                         "a governor died with a cap in force");
  if (access == POLLYUFC_ACCESS_WRITABLE && !is_mute)
    return next_governor_check(report, endpoint, status);
  g_autofree char *step =
      g_strconcat(access == POLLYUFC_ACCESS_ABSENT ? "It needs the device."
                                                   : "Ask the operator to run 'systemctl enable "
                                                     "--now pollyufc', or run the program as root.",
                  " In a container, mount the host's " POLLYUFC_SYSTEM_STATE_DIR ".", NULL);
  pollyufc_finding_add(report, "governor", false,
                       is_mute ? "Ask the operator to restart it." : step, "%s", cause->message);
  return false;
}

bool pollyufc_check_hardware(json_t *report, enum pollyufc_backend_kind backend) {
  static struct pollyufc_status status;
  static struct pollyufc_endpoint endpoint;
  struct pollyufc_error error;
  if (!pollyufc_endpoint_init(&endpoint, backend, 0, 0, &error)) {
    pollyufc_finding_add(report, "device", false, "Correct or unset that variable.", "%s",
                         error.message);
    return false;
  }
  struct pollyufc_control *control = pollyufc_control_open(backend, &error);
  bool is_there = control != NULL;
  bool answers = is_there && pollyufc_control_status(control, &status, &error);
  pollyufc_control_close(control);
  if (answers)
    device_describe(report, &status, "through the governor");
  bool governs = answers ? running_governor_check(report, &status)
                         : unattended_check(report, &endpoint, is_there, &error, &status);
  if (!governs || !room_check(report, &status))
    return false;
  clusters_check(report, &endpoint, &status);
  cpus_check(report);
  return true;
}
