#include "tool/calibrate/host.h"

#include "governor/backend/backend.h"
#include "governor/diagnosis.h"
#include "protocol/control.h"
#include "protocol/endpoint.h"
#include "support/sysfs.h"
#include "tool/calibrate/calibration.h"
#include "tool/support/compiler.h"
#include "tool/support/process.h"

#include <string.h>

/* So that a calibration of the simulated device has something to smooth. */
static const double simulated_noise = 0.005;

/* LLVM's name for this CPU, as clang finds it. Leaves `cpu` as it is where there is no clang. */
static void cpu_name_ask(char *cpu, size_t size) {
  struct pollyufc_error ignored;
  g_autofree char *clang = pollyufc_compiler_find(pollyufc_compiler_of("cc"), &ignored);
  const char *argv[] = {clang, "-march=native", "-###", "-xc", "-c", "/dev/null", NULL};
  struct pollyufc_command command = {
      .argv = argv, .output = POLLYUFC_OUTPUT_CAPTURE, .timeout_seconds = 20};
  g_auto(pollyufc_outcome) outcome = {0};
  if (!clang || !pollyufc_command_run(&command, &outcome, &ignored))
    return;
  static const char flag[] = "\"-target-cpu\" \"";
  const char *name = strstr(outcome.err, flag);
  if (name)
    snprintf(cpu, size, "%.*s", (int)strcspn(name + strlen(flag), "\""), name + strlen(flag));
}

static void machine_name_after_host(struct pollyufc_machine *machine) {
  struct pollyufc_host host = pollyufc_host_get();
  g_autoptr(GDateTime) now = g_date_time_new_now_utc();
  g_autofree char *date = g_date_time_format(now, "%F");
  if (machine->uncalibrated)
    machine->cpu[0] = 0;
  cpu_name_ask(machine->cpu, sizeof machine->cpu);
  snprintf(machine->description, sizeof machine->description,
           "Calibrated on %s, with assumptions from %s", date, machine->name);
  snprintf(machine->name, sizeof machine->name, "%s%scalibrated", machine->cpu,
           machine->cpu[0] ? "-" : "");
  g_strlcpy(machine->cpuid, host.cpuid, sizeof machine->cpuid);
}

/* The simulated device, where its true curves are given; else the host. */
static struct pollyufc_microbench_backend *backend_open(enum pollyufc_backend_kind kind,
                                                        struct pollyufc_machine *machine,
                                                        struct pollyufc_error *error) {
  const char *truth_name = g_getenv("POLLYUFC_SIMULATED_MACHINE");
  if (kind != POLLYUFC_BACKEND_SIMULATE || !truth_name || !*truth_name) {
    machine_name_after_host(machine);
    return pollyufc_microbench_open_host(&machine->hierarchy, error);
  }
  struct pollyufc_machine truth;
  if (!pollyufc_machine_load(truth_name, &truth, error))
    return NULL;
  pollyufc_calibration_set_range(machine, truth.uncore_min_khz, truth.uncore_max_khz);
  g_strlcpy(machine->name, "simulated", sizeof machine->name);
  g_strlcpy(machine->description, "Calibrated on a simulated device", sizeof machine->description);
  g_strlcpy(machine->cpu, truth.cpu, sizeof machine->cpu);
  machine->cpuid[0] = 0;
  return pollyufc_microbench_open_simulated(&truth, simulated_noise);
}

/* Anyone may read Intel's limits, so even a user who cannot sweep gets the right range. */
static struct pollyufc_limits range_read(void) {
  struct pollyufc_hardware hardware = pollyufc_hardware_read(pollyufc_sysfs_root());
  return (struct pollyufc_limits){hardware.uncore_min_khz, hardware.uncore_max_khz};
}

/* Also gives the profile the uncore's range, where that can be learnt. */
static struct pollyufc_uncore *uncore_open(enum pollyufc_backend_kind kind,
                                           struct pollyufc_calibration *calibration,
                                           struct pollyufc_error *error) {
  struct pollyufc_machine *machine = calibration->machine;
  if (kind == POLLYUFC_BACKEND_SIMULATE && !calibration->backend->is_simulated) {
    pollyufc_fail(error, "the simulated device has no curves without POLLYUFC_SIMULATED_MACHINE");
    return NULL;
  }
  struct pollyufc_uncore *uncore = pollyufc_uncore_open(kind, machine, true, error);
  struct pollyufc_limits range =
      uncore ? (struct pollyufc_limits){uncore->min_khz, uncore->max_khz} : range_read();
  if (range.min_khz >= POLLYUFC_RATIO_KHZ && range.min_khz < range.max_khz)
    pollyufc_calibration_take_range(calibration, range, uncore && uncore->is_nominal);
  return uncore;
}

/* Where there is no device, generic curves serve reports and simulations, and cap nothing. */
static bool device_is_absent(enum pollyufc_backend_kind kind) {
  static struct pollyufc_diagnosis diagnosis;
  struct pollyufc_error ignored;
  struct pollyufc_control *control = pollyufc_control_open(kind, &ignored);
  bool has_governor = control;
  pollyufc_control_close(control);
  const struct pollyufc_finding *obstacle = pollyufc_diagnose(kind, &diagnosis);
  return !has_governor && !range_read().max_khz && obstacle &&
         strcmp(obstacle->name, "device") == 0;
}

bool pollyufc_host_calibrate(struct pollyufc_machine *machine, bool is_quick,
                             struct pollyufc_error *error) {
  enum pollyufc_backend_kind kind;
  if (!pollyufc_backend_kind_parse(g_getenv("POLLYUFC_BACKEND"), &kind, error))
    return false;
  struct pollyufc_calibration calibration = {.backend = backend_open(kind, machine, error),
                                             .machine = machine,
                                             .is_quick = is_quick,
                                             .progress = stderr};
  if (!calibration.backend)
    return false;
  pollyufc_calibration_tell(&calibration, "Calibrating %u core%s of %s", calibration.backend->cores,
                            calibration.backend->cores == 1 ? "" : "s",
                            calibration.backend->is_simulated ? "a simulated device"
                                                              : "this machine");
  struct pollyufc_error cause;
  struct pollyufc_uncore *uncore = uncore_open(kind, &calibration, &cause);
  if (!uncore && device_is_absent(kind))
    machine->uncalibrated = false;
  pollyufc_calibration_survey(&calibration);
  if (!uncore || !pollyufc_calibration_sweep(&calibration, uncore, &cause))
    pollyufc_calibration_tell(&calibration, "The curves keep assumed shapes: %s", cause.message);
  if (!calibration.has_power)
    pollyufc_calibration_tell(&calibration, "Power stays assumed: %s",
                              machine->cores > 1 ? "energy cannot be read here"
                                                 : "it takes two cores or more to measure");
  pollyufc_uncore_close(uncore);
  calibration.backend->free(calibration.backend);
  return true;
}
