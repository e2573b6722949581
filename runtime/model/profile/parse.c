/* From the text of a profile to a machine. */
#include "model/profile/doubt.h"
#include "model/profile/keys.h"
#include "support/ini.h"

#include <math.h>
#include <string.h>

struct reader {
  struct pollyufc_machine *machine;
  unsigned lines[POLLYUFC_MAX_CONSTANTS]; /* On which each key stood, or 0. */
};

static void list_append(char *list, size_t size, const char *word) {
  size_t length = strlen(list);
  snprintf(list + length, size - length, "%s%s", length ? ", " : "", word);
}

/* Names the valid keys of the entry's section or, if that is unknown too, the valid sections. */
static bool key_refuse(const struct pollyufc_ini_entry *entry, struct pollyufc_error *error) {
  char sections[128] = "", keys[256] = "";
  for (unsigned i = 0; i < pollyufc_key_count(); i++) {
    struct pollyufc_key key = pollyufc_key_get(i);
    if (i == 0 || strcmp(key.section, pollyufc_key_get(i - 1).section) != 0)
      list_append(sections, sizeof sections, key.section);
    if (pollyufc_name_is(entry->section, key.section))
      list_append(keys, sizeof keys, key.name);
  }
  if (keys[0])
    return pollyufc_fail(error, "unknown key '%s' in [%s]; choose from %s", entry->key,
                         entry->section, keys);
  if (!entry->section[0])
    return pollyufc_fail(error, "'%s' stands before any section; the sections are %s", entry->key,
                         sections);
  return pollyufc_fail(error, "unknown section [%s]; choose from %s", entry->section, sections);
}

/* Cuts "(basis: source)" off a value. A constant without it counts as assumed. */
static bool provenance_parse(char *value, struct pollyufc_provenance *provenance,
                             struct pollyufc_error *error) {
  provenance->basis = POLLYUFC_BASIS_ASSUMED;
  char *word = strchr(value, '(');
  if (!word)
    return true;
  char *last = word + strlen(word) - 1;
  if (*last != ')')
    return pollyufc_fail(error, "the note '%.60s' lacks its ')'", word);
  *word++ = *last = 0;
  pollyufc_text_trim(value);
  char *colon = strchr(word, ':');
  if (colon) {
    *colon++ = 0;
    pollyufc_text_copy(provenance->source, sizeof provenance->source, pollyufc_text_trim(colon));
  }
  for (; provenance->basis <= POLLYUFC_BASIS_MEASURED; provenance->basis++)
    if (pollyufc_name_is(word, pollyufc_basis_name(provenance->basis)))
      return true;
  return pollyufc_fail(
      error, "unknown basis '%.60s'; choose from assumed, derived, published, measured", word);
}

static bool scaled_parse(const struct pollyufc_key *key, const char *text, double *number,
                         struct pollyufc_error *error) {
  if (!pollyufc_ini_parse_number(key->name, text, key->lowest, key->highest, number, error))
    return false;
  *number *= key->scale;
  return true;
}

/* Reads a size such as 32K, 27.5 MiB or 4096. */
static bool bytes_parse(const struct pollyufc_key *key, const char *text, uint64_t *bytes,
                        struct pollyufc_error *error) {
  static const char *const units[][3] = {
      {"", "B", "bytes"}, {"K", "KB", "KiB"}, {"M", "MB", "MiB"}, {"G", "GB", "GiB"}};
  double number;
  const char *unit = pollyufc_text_scan_decimal(text, &number);
  for (int power = 0; unit && power < 4; power++)
    for (unsigned spelling = 0; spelling < 3; spelling++) {
      double scaled = ldexp(number, 10 * power);
      if (pollyufc_name_is(unit, units[power][spelling]) && scaled >= key->lowest &&
          scaled <= key->highest) {
        *bytes = (uint64_t)scaled;
        return true;
      }
    }
  return pollyufc_fail(error, "%s is '%.60s', but must be a size such as 32K or 27.5M", key->name,
                       text);
}

/* Appends a point written as GHZ:VALUE. */
static bool point_parse(const struct pollyufc_key *key, const char *text,
                        struct pollyufc_curve *curve, struct pollyufc_error *error) {
  double ghz;
  const char *rest = pollyufc_text_scan_decimal(text, &ghz);
  if (!rest || *rest != ':' || ghz < 0.1 || ghz > 12.7)
    return pollyufc_fail(error, "%s has '%.60s' where a point such as 2.4:100 belongs (GHz:value)",
                         key->name, text + strspn(text, " \t"));
  if (curve->count == POLLYUFC_MAX_CURVE_POINTS)
    return pollyufc_fail(error, "%s has more than the limit of %d points", key->name,
                         POLLYUFC_MAX_CURVE_POINTS);
  uint32_t khz = (uint32_t)lround(ghz * 1e6);
  if (curve->count && khz <= curve->khz[curve->count - 1])
    return pollyufc_fail(error, "the frequencies of %s must rise", key->name);
  curve->khz[curve->count] = khz;
  return scaled_parse(key, rest + 1, &curve->values[curve->count++], error);
}

static bool curve_parse(const struct pollyufc_key *key, char *text, struct pollyufc_curve *curve,
                        struct pollyufc_error *error) {
  if (!strchr(text, ':')) {
    curve->count = 1;
    return scaled_parse(key, text, &curve->values[0], error);
  }
  char *rest;
  for (char *point = strtok_r(text, ",", &rest); point; point = strtok_r(NULL, ",", &rest))
    if (!point_parse(key, point, curve, error))
      return false;
  return true;
}

static bool choice_parse(const struct pollyufc_key *key, const char *text, void *field,
                         struct pollyufc_error *error) {
  const char *const *choices = pollyufc_key_choices(key);
  bool is_second = pollyufc_name_is(text, choices[1]);
  if (!is_second && !pollyufc_name_is(text, choices[0]))
    return pollyufc_fail(error, "%s is '%.60s'; choose from %s, %s", key->name, text, choices[0],
                         choices[1]);
  if (key->type == POLLYUFC_KEY_INDEXING)
    *(enum pollyufc_indexing *)field = (enum pollyufc_indexing)is_second;
  else
    *(enum pollyufc_inclusion *)field = (enum pollyufc_inclusion)is_second;
  return true;
}

static bool whole_parse(const struct pollyufc_key *key, const char *text, uint32_t *field,
                        struct pollyufc_error *error) {
  double number;
  if (!scaled_parse(key, text, &number, error))
    return false;
  if (key->type == POLLYUFC_KEY_COUNT && number != floor(number))
    return pollyufc_fail(error, "%s is '%.60s', but must be a whole number", key->name, text);
  *field = (uint32_t)lround(number);
  return true;
}

static bool value_parse(const struct pollyufc_key *key, char *text, void *field,
                        struct pollyufc_error *error) {
  switch (key->type) {
  case POLLYUFC_KEY_TEXT:
    return pollyufc_text_copy(field, (size_t)key->highest, text) ||
           pollyufc_fail(error, "%s is longer than the limit of %d bytes", key->name,
                         (int)key->highest - 1);
  case POLLYUFC_KEY_FLAG:
    return pollyufc_ini_parse_flag(key->name, text, field, error);
  case POLLYUFC_KEY_COUNT:
  case POLLYUFC_KEY_KHZ:
    return whole_parse(key, text, field, error);
  case POLLYUFC_KEY_BYTES:
    return bytes_parse(key, text, field, error);
  case POLLYUFC_KEY_NUMBER:
    return scaled_parse(key, text, field, error);
  case POLLYUFC_KEY_CURVE:
    return curve_parse(key, text, field, error);
  default:
    return choice_parse(key, text, field, error);
  }
}

/* Takes off the quotes that people put around a value. */
static char *text_unquote(char *text) {
  size_t length = strlen(text);
  if (length < 2 || !strchr("\"'", text[0]) || text[length - 1] != text[0])
    return text;
  text[length - 1] = 0;
  return text + 1;
}

static bool key_read(struct reader *reader, unsigned index, const struct pollyufc_ini_entry *entry,
                     struct pollyufc_error *error) {
  struct pollyufc_key key = pollyufc_key_get(index);
  struct pollyufc_machine *machine = reader->machine;
  reader->lines[index] = entry->line;
  if (!pollyufc_key_applies(&key, machine))
    machine->hierarchy.level_count = (unsigned)key.level + 1;
  char copy[POLLYUFC_INI_MAX_LINE_BYTES + 1];
  pollyufc_text_copy(copy, sizeof copy, entry->value);
  char *value = text_unquote(copy);
  bool is_constant = key.type != POLLYUFC_KEY_TEXT && key.type != POLLYUFC_KEY_FLAG;
  return (!is_constant || provenance_parse(value, &machine->provenance[index], error)) &&
         value_parse(&key, value, (char *)machine + key.offset, error);
}

static bool entry_is_format(const struct pollyufc_ini_entry *entry) {
  return pollyufc_name_is(entry->section, "machine") && pollyufc_name_is(entry->key, "format");
}

static bool entry_read(void *user, const struct pollyufc_ini_entry *entry,
                       struct pollyufc_error *error) {
  unsigned index = pollyufc_key_named(entry->section, entry->key);
  if (index < pollyufc_key_count())
    return key_read(user, index, entry, error);
  return entry_is_format(entry) || key_refuse(entry, error);
}

/* Has a pass of its own, so that a newer file is refused for its version and not for its keys. */
static bool format_read(void *user, const struct pollyufc_ini_entry *entry,
                        struct pollyufc_error *error) {
  (void)user;
  char copy[32];
  pollyufc_text_copy(copy, sizeof copy, entry->value);
  return !entry_is_format(entry) ||
         pollyufc_ini_check_format(text_unquote(copy), POLLYUFC_PROFILE_FORMAT, error);
}

/* The line of the key that sets a field. */
static unsigned field_line(const struct reader *reader, const void *field) {
  return reader->lines[pollyufc_key_find(reader->machine, field)];
}

/* Checks the caches down to each level in turn, to tell which one is at fault. */
static bool caches_check(const struct reader *reader, const char *origin,
                         struct pollyufc_error *error) {
  const struct pollyufc_hierarchy *all = &reader->machine->hierarchy;
  struct pollyufc_hierarchy upper = *all;
  struct pollyufc_error cause;
  for (upper.level_count = 1; upper.level_count <= all->level_count; upper.level_count++)
    if (!pollyufc_hierarchy_check(&upper, &cause))
      return pollyufc_fail(error, "%s:%u: %s", origin,
                           field_line(reader, &all->levels[upper.level_count - 1].bytes),
                           cause.message);
  return true;
}

static bool machine_check(const struct reader *reader, const char *origin,
                          struct pollyufc_error *error) {
  const struct pollyufc_machine *machine = reader->machine;
  for (unsigned i = 0; i < pollyufc_key_count(); i++) {
    struct pollyufc_key key = pollyufc_key_get(i);
    if (key.required && !reader->lines[i] && pollyufc_key_applies(&key, machine))
      return pollyufc_fail(error, "%s: [%s] lacks the key '%s'", origin, key.section, key.name);
  }
  if (machine->cores % machine->sockets != 0)
    return pollyufc_fail(error, "%s:%u: %u cores do not spread evenly over %u sockets", origin,
                         field_line(reader, &machine->sockets), machine->cores, machine->sockets);
  if (machine->uncore_min_khz > machine->uncore_max_khz)
    return pollyufc_fail(error, "%s:%u: min_ghz is above max_ghz", origin,
                         field_line(reader, &machine->uncore_min_khz));
  return caches_check(reader, origin, error);
}

static void machine_set_defaults(struct pollyufc_machine *machine) {
  memset(machine, 0, sizeof *machine);
  machine->sockets = 1;
  machine->hierarchy.level_count = 1;
  machine->last_cache_share = 1;
  for (unsigned level = 0; level < POLLYUFC_MAX_LEVELS; level++)
    machine->hierarchy.levels[level].cores = 1;
  for (unsigned level = 0; level <= POLLYUFC_DRAM; level++)
    machine->speeds[level] = (struct pollyufc_level_speed){
        .parallel_misses = 1, .overlap = -1, .writeback_cost = 1, .socket_writeback_cost = 1};
}

bool pollyufc_machine_parse(const char *text, const char *origin, struct pollyufc_machine *machine,
                            struct pollyufc_error *error) {
  machine_set_defaults(machine);
  pollyufc_text_copy(machine->origin, sizeof machine->origin, origin);
  struct reader reader = {.machine = machine};
  if (!pollyufc_ini_parse(text, origin, format_read, NULL, error) ||
      !pollyufc_ini_parse(text, origin, entry_read, &reader, error) ||
      !machine_check(&reader, origin, error))
    return false;
  pollyufc_machine_find_doubt(machine, text);
  return true;
}
