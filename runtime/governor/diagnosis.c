#include "governor/diagnosis.h"

#include "governor/advice.h"
#include "governor/cover.h"
#include "governor/forecast.h"
#include "governor/inspect.h"
#include "governor/pause.h"
#include "protocol/confinement.h"
#include "protocol/control.h"
#include "protocol/spawn.h"
#include "support/assert.h"
#include "support/clock.h"

#include <string.h>
#include <unistd.h>

struct examination {
  struct pollyufc_diagnosis *diagnosis;
  const struct pollyufc_finding *obstacle;
  struct pollyufc_endpoint endpoint;
  struct pollyufc_status status; /* A forecast: the running governor's, or that of the next one. */
  struct pollyufc_config config;
  struct pollyufc_actuator actuator;
};

/* Returns `is_fine`. */
__attribute__((format(printf, 5, 6))) static bool finding_add(struct examination *exam,
                                                              const char *name, bool is_fine,
                                                              const char *step, const char *format,
                                                              ...) {
  struct pollyufc_diagnosis *diagnosis = exam->diagnosis;
  POLLYUFC_ASSERT(diagnosis->count < sizeof diagnosis->findings / sizeof *diagnosis->findings);
  struct pollyufc_finding *finding = &diagnosis->findings[diagnosis->count++];
  *finding = (struct pollyufc_finding){.name = name, .is_fine = is_fine};
  pollyufc_fail(&finding->step, "%s", step);
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(finding->detail.message, sizeof finding->detail.message, format, arguments);
  va_end(arguments);
  if (!is_fine && !exam->obstacle)
    exam->obstacle = finding;
  return is_fine;
}

static const char *problem_step(const struct pollyufc_status *status, const char *problem) {
  if (status->backend == POLLYUFC_BACKEND_MSR && strstr(problem, "Permission denied"))
    return "Give 0x620 the write mask 0x7F7F in msr-safe's allowlist.";
  if (strstr(problem, "namespace") || strstr(problem, "EROFS") ||
      strstr(problem, "another state folder"))
    return "Use the host's governor alone: mount its " POLLYUFC_SYSTEM_STATE_DIR ".";
  return "Check that the firmware does not lock or fix the uncore frequency: see the BIOS's "
         "settings.";
}

static bool device_check(struct examination *exam, const char *how) {
  const struct pollyufc_status *status = &exam->status;
  const struct pollyufc_domain_status *failed = NULL;
  for (unsigned i = 0; i < status->domain_count; i++)
    if (status->domains[i].is_yours && status->domains[i].verdict == POLLYUFC_VERDICT_FAILED)
      failed = &status->domains[i];
  if (failed)
    return finding_add(exam, "device", false, problem_step(status, failed->problem), "%s: %s",
                       failed->name, failed->problem);
  if (status->backend == POLLYUFC_BACKEND_SIMULATE)
    return finding_add(exam, "device", true, "", "simulated; no real limit is changed");
  return finding_add(exam, "device", true, "", "%s, %u domain%s, %s",
                     pollyufc_backend_kind_name(status->backend), status->domain_count,
                     status->domain_count == 1 ? "" : "s", how);
}

static bool settings_check(struct examination *exam, bool is_running) {
  const struct pollyufc_status *status = &exam->status;
  if (!status->admits_you)
    return finding_add(exam, "governor", false,
                       "Ask the operator to add you to allow_users or allow_groups.",
                       "the governor runs, but this user may not ask");
  if (status->pause_count)
    return finding_add(exam, "governor", false, "Ask the operator to run 'pollyufc resume'.", "%s",
                       is_running ? pollyufc_verdict_text(POLLYUFC_VERDICT_PAUSED)
                                  : "not running, and starts paused");
  if (status->is_observing)
    return finding_add(exam, "governor", false,
                       "Ask the operator to turn observe_only off in its settings.", "%s",
                       is_running ? pollyufc_verdict_text(POLLYUFC_VERDICT_OBSERVED)
                                  : "not running, and would only observe");
  if (is_running && exam->endpoint.kind != POLLYUFC_BACKEND_AUTO &&
      exam->endpoint.kind != status->backend && !status->is_on_demand)
    return finding_add(exam, "governor", false, "Unset POLLYUFC_BACKEND.",
                       "the governor uses another back end");
  if (is_running)
    return finding_add(exam, "governor", true, "", "running as process %d", status->pid);
  return finding_add(exam, "governor", true, "", "not running; a program starts one itself");
}

/* Does what the next governor would do before its first write. */
static bool device_forecast(struct examination *exam, struct pollyufc_error *error) {
  static const struct pollyufc_limit_request none[POLLYUFC_MAX_DOMAINS];
  const struct pollyufc_endpoint *endpoint = &exam->endpoint;
  struct pollyufc_limits range;
  pollyufc_actuator_init(&exam->actuator, NULL, &exam->config);
  exam->actuator.is_silent = true;
  if (!pollyufc_device_range(endpoint->kind, &range, error) ||
      !pollyufc_actuator_discover(&exam->actuator, endpoint->kind, endpoint->root, range, error))
    return false;
  pollyufc_actuator_steer(&exam->actuator, none, pollyufc_clock_now_ns());
  exam->status.admits_you = true;
  exam->status.pause_count = pollyufc_pause_find(endpoint);
  pollyufc_status_forecast(&exam->status, &exam->actuator, getpid(), pollyufc_clock_now_ns());
  return true;
}

static void unattended_device_check(struct examination *exam) {
  struct pollyufc_error error, step;
  enum pollyufc_device_access access = pollyufc_endpoint_access(&exam->endpoint, &error);
  if (access == POLLYUFC_ACCESS_ABSENT) {
    pollyufc_advise_device(&exam->endpoint, &step);
    finding_add(exam, "device", false, step.message, "%s", error.message);
  } else if (access == POLLYUFC_ACCESS_DENIED) {
    finding_add(exam, "device", true, "", "present, but this user %s", error.message);
  } else if (device_forecast(exam, &error)) {
    device_check(exam, "and this user may write its limits");
  } else {
    finding_add(exam, "device", false, "Mend that, or name another back end in POLLYUFC_BACKEND.",
                "%s", error.message);
  }
}

/* With no governor running. */
static bool unattended_check(struct examination *exam) {
  struct pollyufc_error error, step, config_error;
  bool has_config = pollyufc_config_load(NULL, &exam->config, &config_error);
  if (!has_config)
    exam->config.observe_only = true; /* So that no write is tried. */
  unattended_device_check(exam);
  const struct pollyufc_finding *before = exam->obstacle;
  if (pollyufc_device_has_journal(&exam->endpoint))
    finding_add(exam, "limits", false, "Run 'pollyufc restore', or ask the operator to.",
                "a governor died with a cap in force");
  exam->obstacle = before; /* The next governor repairs that. */
  pollyufc_advise_service(&step);
  if (pollyufc_endpoint_access(&exam->endpoint, &error) == POLLYUFC_ACCESS_ABSENT)
    return finding_add(
        exam, "governor", false,
        "It needs the device. In a container, mount the host's " POLLYUFC_SYSTEM_STATE_DIR ".",
        "no governor is running in %s", exam->endpoint.folders[0]);
  if (!pollyufc_spawn_check(&exam->endpoint, POLLYUFC_GOVERNOR_PROGRAM, &error))
    return finding_add(exam, "governor", false, step.message, "%s", error.message);
  if (!pollyufc_endpoint_check_folder(&exam->endpoint, &error))
    return finding_add(exam, "governor", false, "Correct or unset that variable.",
                       "cannot start: %s", error.message);
  if (!has_config)
    return finding_add(exam, "governor", false, "Correct its settings.", "cannot start: %s",
                       config_error.message);
  exam->status.admits_you = true;
  return settings_check(exam, false) && !exam->obstacle;
}

static bool governor_check(struct examination *exam) {
  struct pollyufc_error error;
  struct pollyufc_control *control = pollyufc_control_open(exam->endpoint.kind, &error);
  if (!control)
    return unattended_check(exam);
  bool answers = pollyufc_control_forecast(control, &exam->status, &error);
  pollyufc_control_close(control);
  if (!answers)
    return finding_add(exam, "governor", false,
                       "Ask the operator to restart it, as after any upgrade.",
                       "running, but cannot be asked: %s", error.message);
  bool has_device = device_check(exam, "through the governor");
  return settings_check(exam, true) && has_device;
}

/* Watches them as the governor would. Its other clients count too, which errs towards no cap. Where
 * this process cannot see the domains, it cannot tell. */
static bool neighbours_are_idle(struct examination *exam) {
  enum { READINGS = 4 };
  static struct pollyufc_cover cover;
  struct pollyufc_backend *backend = &exam->actuator.backend;
  struct pollyufc_error ignored;
  if (!pollyufc_backend_open(backend, exam->status.backend, exam->endpoint.root,
                             exam->status.domains[0].found, &ignored))
    return true;
  struct pollyufc_tenant tenant = {.pid = getpid()}, *items[] = {&tenant};
  pollyufc_job_read(&tenant.job, tenant.pid, backend);
  memset(&cover, 0, sizeof cover);
  cover.shared_domains = tenant.job.domains;
  for (unsigned i = 0; i < READINGS; i++) {
    if (i > 0)
      pollyufc_clock_sleep(cover.due_ns - cover.read_ns);
    pollyufc_cover_watch(&cover, backend, (struct pollyufc_tenants){items, 1},
                         pollyufc_clock_now_ns());
    for (unsigned domain = 0; domain < backend->domain_count; domain++)
      if (cover.neighbours[domain].are_idle)
        return true;
  }
  return false;
}

static bool batch_job_lacks_cpuset(struct examination *exam) {
  struct pollyufc_backend *backend = &exam->actuator.backend;
  struct pollyufc_job job;
  pollyufc_path_format(backend->root, "%s", exam->endpoint.root);
  pollyufc_job_read(&job, getpid(), backend);
  return !job.has_batch_cpuset && pollyufc_process_is_in_batch_job(backend->root);
}

/* One domain that can be capped is enough. */
static void domains_check(struct examination *exam) {
  bool meets[POLLYUFC_VERDICT_COUNT] = {0};
  for (unsigned i = 0; i < exam->status.domain_count; i++) {
    const struct pollyufc_domain_status *domain = &exam->status.domains[i];
    if (domain->is_yours && domain->floor_khz < domain->found.max_khz &&
        domain->verdict < POLLYUFC_VERDICT_COUNT)
      meets[domain->verdict] = true;
  }
  if (meets[POLLYUFC_VERDICT_GRANTED] ||
      (meets[POLLYUFC_VERDICT_CROWDED] && neighbours_are_idle(exam)))
    return;
  if (meets[POLLYUFC_VERDICT_CROWDED])
    finding_add(exam, "cpus", false,
                "Wait until they are done, or get whole sockets from a batch system.",
                "uncovered: other processes are busy on this job's CPUs");
  else if (meets[POLLYUFC_VERDICT_REMOTE])
    finding_add(exam, "cpus", false, "Ask for the whole node, as with 'sbatch --exclusive'.",
                "uncovered: %s", pollyufc_verdict_text(POLLYUFC_VERDICT_REMOTE));
  else if (meets[POLLYUFC_VERDICT_UNCOVERED] && batch_job_lacks_cpuset(exam))
    finding_add(
        exam, "cpus", false,
        "Ask the operator for TaskPlugin=task/cgroup with ConstrainCores=yes, or run a task "
        "on every CPU of a socket.",
        "uncovered: this batch job has no cpuset, so only its tasks' CPUs count");
  else if (meets[POLLYUFC_VERDICT_UNCOVERED])
    finding_add(exam, "cpus", false,
                "Ask for whole sockets, hyperthreads included, as with 'sbatch --exclusive'. CPUs "
                "that no job gets go in the governor's reserved_cpus.",
                "uncovered: this job does not have all the CPUs of any uncore domain");
  else
    finding_add(exam, "room", false,
                "Ask the operator to lower min_freq_khz, or to change lowest_cap_khz or "
                "skip_domains in the governor's settings.",
                "each domain is skipped, or has its floor at its limit");
}

const struct pollyufc_finding *pollyufc_diagnose(enum pollyufc_backend_kind kind,
                                                 struct pollyufc_diagnosis *diagnosis) {
  static struct examination exam;
  memset(&exam, 0, sizeof exam);
  exam.diagnosis = diagnosis;
  diagnosis->count = 0;
  struct pollyufc_error error;
  if (!pollyufc_endpoint_init(&exam.endpoint, kind, 0, 0, &error))
    finding_add(&exam, "device", false, "Correct or unset that variable.", "%s", error.message);
  else if (governor_check(&exam))
    domains_check(&exam);
  return exam.obstacle;
}
