#include "tool/doctor/checks.h"

#include "measure/counters.h"
#include "tool/measure/meter.h"
#include "tool/support/compiler.h"
#include "tool/support/prefix.h"

#include <string.h>

static void energy_check(json_t *report) {
  struct pollyufc_energy_meter meter;
  pollyufc_meter_open(&meter);
  if (meter.source)
    pollyufc_finding_add(report, "energy", true, NULL, "%s",
                         meter.rapl ? "RAPL is readable" : "coarse readings from the governor");
  else
    pollyufc_finding_add(report, "energy", false,
                         meter.lacks_permission
                             ? "Measure as root, or have the operator start the governor, which "
                               "gives coarse readings."
                             : "On bare metal, run 'modprobe intel_rapl_msr' (on AMD too).",
                         "%s", meter.lack.message);
  pollyufc_meter_close(&meter);
}

static const char *counter_step(const struct pollyufc_counters *counters,
                                enum pollyufc_count count) {
  if (strstr(pollyufc_counters_lack(counters, count), "perf_event_paranoid"))
    return "Have the operator lower it with sysctl, or measure as root.";
  const char *cycles_lack = pollyufc_counters_lack(counters, POLLYUFC_COUNT_CYCLES);
  if (cycles_lack && !strstr(cycles_lack, "perf_event_paranoid"))
    return "This kernel has no counters at all. Use bare metal, or pass the PMU to the guest.";
  return "Install a newer libpfm4, which may know this CPU. Capping needs no counters.";
}

static void counter_check(json_t *report, const struct pollyufc_counters *counters,
                          const char *name, enum pollyufc_count count) {
  const char *lack = pollyufc_counters_lack(counters, count);
  pollyufc_finding_add(report, name, !lack, lack ? counter_step(counters, count) : NULL, "%s",
                       lack ? lack : "available");
}

void pollyufc_check_meters(json_t *report) {
  energy_check(report);
  struct pollyufc_counters *counters =
      pollyufc_counters_open(POLLYUFC_COUNTS_ROOFLINE | 1 << POLLYUFC_COUNT_CYCLES);
  counter_check(report, counters, "flop-counter", POLLYUFC_COUNT_FLOPS);
  counter_check(report, counters, "dram-counter", POLLYUFC_COUNT_DRAM_BYTES);
  pollyufc_counters_close(counters);
}

static bool part_check(json_t *report, const char *name, const char *relative, const char *step) {
  g_autofree char *path = pollyufc_prefix_path(relative);
  bool exists = g_file_test(path, G_FILE_TEST_IS_REGULAR);
  pollyufc_finding_add(report, name, exists, exists ? NULL : step, "%s%s", path,
                       exists ? "" : " is missing");
  return exists;
}

static void compiler_check(json_t *report) {
  const struct pollyufc_compiler *clang = pollyufc_compiler_of("cc");
  struct pollyufc_error error;
  g_autofree char *path = pollyufc_compiler_find(clang, &error);
  if (path && pollyufc_compiler_check(clang, path, &error))
    pollyufc_finding_add(report, "compiler", true, NULL, "%s", path);
  else
    pollyufc_finding_add(report, "compiler", false,
                         "Install the clang of the plugin's LLVM, or name it in POLLYUFC_CC.", "%s",
                         error.message);
}

void pollyufc_check_installation(json_t *report) {
  part_check(report, "library", "lib/libPollyUFCRuntime.so", "Install PolyUFC again.");
  if (part_check(report, "plugin", "lib/libPollyUFC.so",
                 "To compile here, install a build with the plugin. Running needs none."))
    compiler_check(report);
}
