#include "governor/advice.h"

#include "support/cpu_id.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

static bool file_exists(const char *root, const char *folder, const char *name) {
  char path[PATH_MAX];
  return pollyufc_path_format(path, "%s/%s/%s", root, folder, name) && access(path, F_OK) == 0;
}

enum presence { MISSING, LISTED, UNKNOWN };

/* Each line of the kernel's lists starts with the path of a module's file. */
static enum presence list_search(const char *root, const char *list, const char *module) {
  struct utsname system;
  char file[PATH_MAX], line[PATH_MAX];
  FILE *lines = uname(&system) == 0 &&
                        pollyufc_path_format(file, "lib/modules/%s/%s", system.release, list) &&
                        pollyufc_device_path(line, root, file)
                    ? fopen(line, "re")
                    : NULL;
  if (!lines)
    return UNKNOWN;
  bool is_listed = false;
  while (!is_listed && fgets(line, sizeof line, lines)) {
    line[strcspn(line, ".")] = '\0';
    const char *slash = strrchr(line, '/');
    is_listed = slash && pollyufc_name_is(slash + 1, module);
  }
  fclose(lines);
  return is_listed ? LISTED : MISSING;
}

static bool module_is_running(const char *root, const char *module) {
  return file_exists(root, "module", module) ||
         list_search(root, "modules.builtin", module) == LISTED;
}

static bool module_is_missing(const char *root, const char *module) {
  return !module_is_running(root, module) && list_search(root, "modules.dep", module) == MISSING;
}

/* `remedy` is for a module that runs and finds no device. */
static void module_advise(const char *root, const char *module, const char *remedy,
                          struct pollyufc_error *step) {
  if (module_is_running(root, module))
    pollyufc_fail(step, "%s is loaded and finds no device: %s.", module, remedy);
  else if (module_is_missing(root, module))
    pollyufc_fail(step, "This kernel was built without %s: install one that has it.", module);
  else
    pollyufc_fail(step, "Run 'modprobe %s'. If it finds no device, %s.", module, remedy);
}

/* Firmware that describes HSMP in ACPI needs hsmp_acpi, where the kernel has split that off. */
static void amd_advise(const char *root, struct pollyufc_cpu_id cpu, struct pollyufc_error *step) {
  bool needs_acpi =
      file_exists(root, "bus/acpi/devices", "AMDI0097:00") && !module_is_missing(root, "hsmp_acpi");
  if (cpu.vendor == POLLYUFC_VENDOR_AMD &&
      (cpu.family < 0x19 || (cpu.family == 0x19 && cpu.model < 0x10)))
    pollyufc_fail(step, "AMD's fabric can be capped on EPYC from Genoa on, and this CPU is older.");
  else
    module_advise(root, needs_acpi ? "hsmp_acpi" : "amd_hsmp",
                  "enable HSMP in the BIOS (only EPYC has it)", step);
}

/* Granite Rapids and its D part, Sierra Forest, Clearwater Forest, and the families after 6. */
static bool cpu_has_tpmi(struct pollyufc_cpu_id cpu) {
  return cpu.family > 0xF || (cpu.model >= 0xAD && cpu.model <= 0xAF) || cpu.model == 0xDD;
}

void pollyufc_advise_device(const struct pollyufc_endpoint *endpoint, struct pollyufc_error *step) {
  enum { HASWELL_EP = 0x3F };
  const char *root = endpoint->root;
  struct pollyufc_cpu_id cpu = pollyufc_cpu_id_read(root);
  if (cpu.family == 0)
    cpu = pollyufc_cpu_id_read(POLLYUFC_REAL_SYSFS_ROOT);
  if (cpu.is_virtual)
    pollyufc_fail(step, "A virtual machine has no uncore control. Use bare metal, or try 'pollyufc "
                        "run --simulate --machine broadwell'.");
  else if (cpu.vendor == POLLYUFC_VENDOR_AMD)
    amd_advise(root, cpu, step);
  else if (cpu.family == 0 || cpu.vendor != POLLYUFC_VENDOR_INTEL)
    pollyufc_fail(step, "Only Intel's and AMD's CPUs can be capped. Try 'pollyufc run --simulate "
                        "--machine broadwell'.");
  else if (endpoint->kind == POLLYUFC_BACKEND_MSR)
    module_advise(root, "msr", "mount /dev/cpu", step);
  else if (cpu_has_tpmi(cpu))
    module_advise(root, "intel_uncore_frequency_tpmi",
                  "enable uncore frequency scaling through TPMI in the BIOS", step);
  else if (cpu.model == HASWELL_EP)
    pollyufc_fail(step, "Haswell-EP needs 'modprobe msr' and POLLYUFC_BACKEND=msr.");
  else
    module_advise(root, "intel_uncore_frequency", "install a newer kernel, which may know this CPU",
                  step);
}

/* systemd looks for units under /usr and /usr/local. Any other is enabled by its path. */
void pollyufc_advise_service(struct pollyufc_error *step) {
  char prefix[PATH_MAX] = "", *slash = NULL;
  if (realpath("/proc/self/exe", prefix))
    for (unsigned i = 0; i < 2 && (slash = strrchr(prefix, '/')); i++)
      *slash = '\0';
  bool is_searched = !*prefix || strcmp(prefix, "/usr") == 0 || strcmp(prefix, "/usr/local") == 0;
  pollyufc_fail(step,
                "Ask the operator to run 'systemctl enable --now %.300s%s'. In a container, mount "
                "the host's " POLLYUFC_SYSTEM_STATE_DIR ".",
                is_searched ? "" : prefix,
                is_searched ? "pollyufc" : "/lib/systemd/system/pollyufc.service");
}
