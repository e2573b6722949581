/* Finds the profile that a name, a path or a host stands for. */
#include "model/profile/machine.h"
#include "support/ini.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct built_in {
  const char *name;
  const char *text;
};

extern const char pollyufc_profile_generic[];

/* Defines `built_ins`, from runtime/machines. */
#include "built_ins.inc"
#include "support/file.h"
#include "support/memory.h"

enum { BUILT_IN_COUNT = sizeof built_ins / sizeof *built_ins };

const char *pollyufc_machine_built_in_name(unsigned index) {
  return index < BUILT_IN_COUNT ? built_ins[index].name : NULL;
}

static void name_refuse(const char *name, struct pollyufc_error *error) {
  char names[320] = "";
  for (unsigned i = 0; i < BUILT_IN_COUNT; i++)
    snprintf(names + strlen(names), sizeof names - strlen(names), "%s, ", built_ins[i].name);
  pollyufc_fail(error, "unknown machine '%.120s'; choose from %sor give the path of a profile",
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
  char *text = pollyufc_allocate(strlen(file.text) + 1);
  if (text)
    memcpy(text, file.text, strlen(file.text) + 1);
  if (!text)
    pollyufc_fail(error, "out of memory");
  return text;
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
    if (!machine->cpuid[0] || pollyufc_cpuids_hold(machine->cpuid, cpuid))
      return SEARCH_FOUND;
  }
  return SEARCH_ON;
}

/* Stops the parser at `cpuid`, which spares reading each profile whole. */
static bool cpuid_copy(void *user, const struct pollyufc_ini_entry *entry,
                       struct pollyufc_error *error) {
  struct pollyufc_machine *machine = user;
  if (!pollyufc_name_is(entry->key, "cpuid"))
    return true;
  pollyufc_text_copy(machine->cpuid, sizeof machine->cpuid, entry->value);
  return pollyufc_fail(error, "found");
}

static enum search built_ins_search(const char *cpuid, struct pollyufc_machine *machine,
                                    struct pollyufc_error *error) {
  for (unsigned i = 0; i < BUILT_IN_COUNT; i++)
    if (!pollyufc_ini_parse(built_ins[i].text, "", cpuid_copy, machine, error) &&
        pollyufc_cpuids_hold(machine->cpuid, cpuid))
      return pollyufc_machine_parse(built_ins[i].text, built_ins[i].name, machine, error)
                 ? SEARCH_FOUND
                 : SEARCH_FAILED;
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
    machine->is_built_in = source >= POLLYUFC_MACHINE_BUILT_IN;
    if (search != SEARCH_ON)
      return search == SEARCH_FOUND;
  }
}

bool pollyufc_machine_load(const char *name_or_path, struct pollyufc_machine *machine,
                           struct pollyufc_error *error) {
  if (!name_or_path || !*name_or_path) {
    struct pollyufc_host host = pollyufc_host_get();
    if (!pollyufc_machine_find(&host, machine, error))
      return false;
    pollyufc_machine_fit_host(machine);
    return true;
  }
  POLLYUFC_AUTO_FILE file = {0};
  if (!text_find(name_or_path, &file, error) ||
      !pollyufc_machine_parse(file.text, name_or_path, machine, error))
    return false;
  machine->is_built_in = !file.mapping;
  return true;
}
