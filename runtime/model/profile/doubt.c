#include "model/profile/doubt.h"

#include "model/core/family.h"
#include "model/profile/keys.h"
#include "support/ini.h"

#include <string.h>

/* An unknown section with entries has been refused. */
static bool heading_check(void *user, const struct pollyufc_ini_entry *entry,
                          struct pollyufc_error *error) {
  for (unsigned i = 0; i < pollyufc_key_count(); i++) {
    struct pollyufc_key key = pollyufc_key_get(i);
    if (pollyufc_name_is(entry->section, key.section) && pollyufc_key_applies(&key, user))
      return true;
  }
  return pollyufc_fail(error, "the section [%s] has no keys, and no effect", entry->section);
}

static bool cpu_check(const char *cpu, struct pollyufc_error *error) {
  return !*cpu || pollyufc_core_family_find(cpu) >= 0 ||
         pollyufc_fail(error,
                       "cpu '%s' has no scheduling model, so time in the core is taken from peak "
                       "flops; give LLVM's name, such as icelake-server or znver4, or drop the key",
                       cpu);
}

static bool cpuid_check(const char *list, struct pollyufc_error *error) {
  const char *item = pollyufc_cpuids_find_fault(list);
  return !item || pollyufc_fail(error,
                                "cpuid '%.*s' matches no CPU; write it as GenuineIntel-6-8F or "
                                "AuthenticAMD-25-A0..AF",
                                (int)strcspn(item, ","), item);
}

/* A comment or a note in the middle of a curve leaves only its first point. */
static bool curve_check(const char *key, const struct pollyufc_curve *curve,
                        struct pollyufc_error *error) {
  return curve->count != 1 || !curve->khz[0] ||
         pollyufc_fail(error,
                       "%s has one point, so it is the same at every frequency; part points by "
                       "commas, and put any note after the last",
                       key);
}

static bool entry_check(void *user, const struct pollyufc_ini_entry *entry,
                        struct pollyufc_error *error) {
  const struct pollyufc_machine *machine = user;
  if (pollyufc_name_is(entry->key, "cpu"))
    return cpu_check(machine->cpu, error);
  if (pollyufc_name_is(entry->key, "cpuid"))
    return cpuid_check(machine->cpuid, error);
  unsigned index = pollyufc_key_named(entry->section, entry->key);
  if (index == pollyufc_key_count())
    return true;
  struct pollyufc_key key = pollyufc_key_get(index);
  return key.type != POLLYUFC_KEY_CURVE ||
         curve_check(key.name, (const void *)((const char *)machine + key.offset), error);
}

void pollyufc_machine_find_doubt(struct pollyufc_machine *machine, const char *text) {
  struct pollyufc_error doubt;
  if (!pollyufc_ini_parse(text, machine->origin, entry_check, machine, &doubt) ||
      !pollyufc_ini_parse_headings(text, machine->origin, heading_check, machine, &doubt))
    pollyufc_text_copy(machine->doubt, sizeof machine->doubt, doubt.message);
}
