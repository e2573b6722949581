/* Finds the profile that a name, a path or a host stands for. */
#include "model/profile/machine.h"
#include "support/ini.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#ifdef __x86_64__
#include <cpuid.h>
#endif

struct built_in {
  const char *name;
  const char *text;
};

extern const char pollyufc_profile_generic[];

/* Defines `built_ins`, from runtime/machines. */
#include "built_ins.inc"
#include "support/file.h"

enum { BUILT_IN_COUNT = sizeof built_ins / sizeof *built_ins };

const char *pollyufc_machine_built_in_name(unsigned index) {
  return index < BUILT_IN_COUNT ? built_ins[index].name : NULL;
}

static void name_refuse(const char *name, struct pollyufc_error *error) {
  char names[256] = "";
  for (unsigned i = 0; i < BUILT_IN_COUNT; i++)
    snprintf(names + strlen(names), sizeof names - strlen(names), "%s, ", built_ins[i].name);
  pollyufc_fail(error, "unknown machine '%.200s'; choose from %sor give the path of a profile",
                name, names);
}

static bool text_find(const char *name_or_path, struct pollyufc_file *file,
                      struct pollyufc_error *error) {
  for (unsigned i = 0; i < BUILT_IN_COUNT; i++)
    if (pollyufc_name_is(name_or_path, built_ins[i].name)) {
      file->text = built_ins[i].text;
      return true;
    }
  if (pollyufc_file_read(name_or_path, POLLYUFC_INI_MAX_BYTES, file, error))
    return true;
  if (errno == ENOENT)
    name_refuse(name_or_path, error);
  return false;
}

char *pollyufc_machine_read_text(const char *name_or_path, struct pollyufc_error *error) {
  POLLYUFC_AUTO_FILE file = {0};
  if (!text_find(name_or_path, &file, error))
    return NULL;
  char *text = strdup(file.text);
  if (!text)
    pollyufc_fail(error, "out of memory");
  return text;
}

/* Writes the CPU's vendor, family and model as perf names them. */
static void cpuid_read(char text[POLLYUFC_CPUID_BYTES]) {
  text[0] = 0;
#ifdef __x86_64__
  unsigned signature, unused, vendor[4] = {0};
  __cpuid(0, unused, vendor[0], vendor[2], vendor[1]);
  __cpuid(1, signature, unused, unused, unused);
  unsigned family = signature >> 8 & 0xf, model = signature >> 4 & 0xf;
  if (family >= 6)
    model |= signature >> 12 & 0xf0;
  if (family == 15)
    family += signature >> 20 & 0xff;
  snprintf(text, POLLYUFC_CPUID_BYTES, "%.12s-%u-%X", (const char *)vendor, family, model);
#endif
}

struct pollyufc_host pollyufc_host_get(void) {
  struct pollyufc_host host = {.site_folder = "/etc/pollyufc"};
  cpuid_read(host.cpuid);
  const char *config = secure_getenv("XDG_CONFIG_HOME"), *home = secure_getenv("HOME");
  if (config && *config)
    snprintf(host.user_folder, sizeof host.user_folder, "%s/pollyufc", config);
  else if (home && *home)
    snprintf(host.user_folder, sizeof host.user_folder, "%s/.config/pollyufc", home);
  return host;
}

static bool list_has_cpuid(const char *list, const char *cpuid) {
  static const char separators[] = ", \t";
  for (list += strspn(list, separators); *list; list += strspn(list, separators)) {
    size_t length = strcspn(list, separators);
    if (length == strlen(cpuid) && strncasecmp(list, cpuid, length) == 0)
      return true;
    list += length;
  }
  return false;
}

enum search { SEARCH_ON, SEARCH_FOUND, SEARCH_FAILED };

static enum search folder_search(const char *folder, const char *cpuid,
                                 struct pollyufc_machine *machine, struct pollyufc_error *error) {
  const char *stems[] = {cpuid, "machine"};
  for (unsigned i = 0; i < 2 && folder[0]; i++) {
    char path[512];
    snprintf(path, sizeof path, "%s/%s.ini", folder, stems[i]);
    if (access(path, F_OK) != 0)
      continue;
    POLLYUFC_AUTO_FILE file = {0};
    if (!pollyufc_file_read(path, POLLYUFC_INI_MAX_BYTES, &file, error) ||
        !pollyufc_machine_parse(file.text, path, machine, error))
      return SEARCH_FAILED;
    if (!machine->cpuid[0] || list_has_cpuid(machine->cpuid, cpuid))
      return SEARCH_FOUND;
  }
  return SEARCH_ON;
}

static enum search built_ins_search(const char *cpuid, struct pollyufc_machine *machine,
                                    struct pollyufc_error *error) {
  for (unsigned i = 0; i < BUILT_IN_COUNT && cpuid[0]; i++) {
    if (!strstr(built_ins[i].text, cpuid))
      continue;
    if (!pollyufc_machine_parse(built_ins[i].text, built_ins[i].name, machine, error))
      return SEARCH_FAILED;
    if (list_has_cpuid(machine->cpuid, cpuid))
      return SEARCH_FOUND;
  }
  return SEARCH_ON;
}

static enum search source_search(enum pollyufc_machine_source source,
                                 const struct pollyufc_host *host, struct pollyufc_machine *machine,
                                 struct pollyufc_error *error) {
  switch (source) {
  case POLLYUFC_MACHINE_USER:
    return folder_search(host->user_folder, host->cpuid, machine, error);
  case POLLYUFC_MACHINE_SITE:
    return folder_search(host->site_folder, host->cpuid, machine, error);
  case POLLYUFC_MACHINE_BUILT_IN:
    return built_ins_search(host->cpuid, machine, error);
  default:
    return pollyufc_machine_parse(pollyufc_profile_generic, "generic", machine, error)
               ? SEARCH_FOUND
               : SEARCH_FAILED;
  }
}

bool pollyufc_machine_find(const struct pollyufc_host *host, struct pollyufc_machine *machine,
                           struct pollyufc_error *error) {
  for (enum pollyufc_machine_source source = POLLYUFC_MACHINE_USER;; source++) {
    enum search search = source_search(source, host, machine, error);
    machine->source = source;
    if (search != SEARCH_ON)
      return search == SEARCH_FOUND;
  }
}

bool pollyufc_machine_load(const char *name_or_path, struct pollyufc_machine *machine,
                           struct pollyufc_error *error) {
  POLLYUFC_AUTO_FILE file = {0};
  if (name_or_path && *name_or_path)
    return text_find(name_or_path, &file, error) &&
           pollyufc_machine_parse(file.text, name_or_path, machine, error);
  struct pollyufc_host host = pollyufc_host_get();
  return pollyufc_machine_find(&host, machine, error);
}
