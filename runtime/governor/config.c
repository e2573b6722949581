#include "governor/config.h"

#include "model/roofline/hold.h"
#include "support/file.h"
#include "support/ini.h"
#include "support/text.h"

#include <ctype.h>
#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct pollyufc_config pollyufc_config_default(void) {
  return (struct pollyufc_config){
      .max_changes_per_second = 50, .hold_ms = POLLYUFC_HOLD_MS, .require_cover = true};
}

static bool whole_parse(const struct pollyufc_ini_entry *entry, uint32_t lowest, uint32_t highest,
                        uint32_t *value, struct pollyufc_error *error) {
  double number;
  if (!pollyufc_ini_parse_number(entry->key, entry->value, lowest, highest, &number, error))
    return false;
  *value = number;
  return *value == number ||
         pollyufc_fail(error, "%s must be a whole number, not '%s'", entry->key, entry->value);
}

/* A figure in MHz or GHz would pass for no floor at all. */
static bool floor_parse(const struct pollyufc_ini_entry *entry, uint32_t *khz,
                        struct pollyufc_error *error) {
  enum { LOWEST_KHZ = 100000, HIGHEST_KHZ = 20000000 };
  return (whole_parse(entry, 0, HIGHEST_KHZ, khz, error) && (*khz == 0 || *khz >= LOWEST_KHZ)) ||
         pollyufc_fail(error, "%s must be 0 or a whole number of kHz from %d to %d, not '%s'",
                       entry->key, LOWEST_KHZ, HIGHEST_KHZ, entry->value);
}

static bool id_parse(const char *word, id_t *id) {
  return pollyufc_text_scan_number(&word, id) && !*word;
}

static bool id_add(struct pollyufc_id_list *list, id_t id, struct pollyufc_error *error) {
  if (list->count == POLLYUFC_MAX_ALLOWED_IDS)
    return pollyufc_fail(error, "the list has more than %d names", POLLYUFC_MAX_ALLOWED_IDS);
  list->ids[list->count++] = id;
  return true;
}

static bool user_add(struct pollyufc_config *config, const char *word,
                     struct pollyufc_error *error) {
  id_t id;
  if (id_parse(word, &id))
    return id_add(&config->users, id, error);
  struct passwd *user = getpwnam(word);
  return user ? id_add(&config->users, user->pw_uid, error)
              : pollyufc_fail(error, "there is no user '%s'", word);
}

static bool group_add(struct pollyufc_config *config, const char *word,
                      struct pollyufc_error *error) {
  id_t id;
  if (id_parse(word, &id))
    return id_add(&config->groups, id, error);
  struct group *group = getgrnam(word);
  return group ? id_add(&config->groups, group->gr_gid, error)
               : pollyufc_fail(error, "there is no group '%s'", word);
}

static bool word_is_domain_name(const char *word) {
  size_t length = 0;
  while (isalnum((unsigned char)word[length]) || word[length] == '_')
    length++;
  return !word[length] && length < POLLYUFC_DOMAIN_NAME_BYTES;
}

static bool skipped_add(struct pollyufc_config *config, const char *word,
                        struct pollyufc_error *error) {
  if (config->skipped_count == POLLYUFC_MAX_DOMAINS)
    return pollyufc_fail(error, "the list has more than %d domains", POLLYUFC_MAX_DOMAINS);
  if (!word_is_domain_name(word))
    return pollyufc_fail(error, "'%s' is not the name of a domain; part the names by commas", word);
  snprintf(config->skipped[config->skipped_count++], POLLYUFC_DOMAIN_NAME_BYTES, "%s", word);
  return true;
}

typedef bool word_handler(struct pollyufc_config *config, const char *word,
                          struct pollyufc_error *error);

/* Words are parted by commas or spaces. */
static bool list_parse(const char *value, word_handler *add, struct pollyufc_config *config,
                       struct pollyufc_error *error) {
  char text[POLLYUFC_INI_MAX_LINE_BYTES + 1], *rest = text;
  snprintf(text, sizeof text, "%s", value);
  for (char *word; (word = strsep(&rest, ", \t"));)
    if (*word && !add(config, word, error))
      return false;
  return true;
}

static bool reserved_add(struct pollyufc_config *config, const char *word,
                         struct pollyufc_error *error) {
  struct pollyufc_cpus cpus;
  if (!pollyufc_cpus_parse(word, &cpus))
    return pollyufc_fail(error, "'%s' is no CPU, and no range such as 0-3", word);
  pollyufc_cpus_unite(&config->reserved_cpus, &cpus);
  return true;
}

enum key {
  FORMAT,
  LOWEST_CAP,
  MAX_CHANGES,
  HOLD,
  OBSERVE_ONLY,
  REQUIRE_COVER,
  RESERVED_CPUS,
  SKIP_DOMAINS,
  ALLOW_USERS,
  ALLOW_GROUPS,
  KEY_COUNT
};

static const char *const keys[KEY_COUNT] = {
    "format",        "lowest_cap_khz", "max_changes_per_second", "hold_ms",     "observe_only",
    "require_cover", "reserved_cpus",  "skip_domains",           "allow_users", "allow_groups"};

static bool value_parse(struct pollyufc_config *config, enum key key,
                        const struct pollyufc_ini_entry *entry, struct pollyufc_error *error) {
  switch (key) {
  case FORMAT:
    return pollyufc_ini_check_format(entry->value, POLLYUFC_CONFIG_VERSION, error);
  case LOWEST_CAP:
    return floor_parse(entry, &config->lowest_cap_khz, error);
  case MAX_CHANGES:
    return whole_parse(entry, 2, 1000, &config->max_changes_per_second, error);
  case HOLD:
    return whole_parse(entry, 4, 1000, &config->hold_ms, error);
  case OBSERVE_ONLY:
    return pollyufc_ini_parse_flag(entry->key, entry->value, &config->observe_only, error);
  case REQUIRE_COVER:
    return pollyufc_ini_parse_flag(entry->key, entry->value, &config->require_cover, error);
  case RESERVED_CPUS:
    return list_parse(entry->value, reserved_add, config, error);
  case SKIP_DOMAINS:
    return list_parse(entry->value, skipped_add, config, error);
  default:
    config->is_restricted = true;
    return list_parse(entry->value, key == ALLOW_USERS ? user_add : group_add, config, error);
  }
}

static bool key_reject(const char *key, struct pollyufc_error *error) {
  pollyufc_fail(error, "unknown key '%.60s'; the choices are", key);
  for (unsigned i = 0; i < KEY_COUNT; i++) {
    size_t length = strlen(error->message);
    snprintf(error->message + length, sizeof error->message - length, "%s %s", i ? "," : "",
             keys[i]);
  }
  return false;
}

struct parser {
  struct pollyufc_config *config;
  unsigned lines[KEY_COUNT]; /* A key may stand before the heading or after it, but not in both. */
};

static bool entry_handle(void *user, const struct pollyufc_ini_entry *entry,
                         struct pollyufc_error *error) {
  struct parser *parser = user;
  unsigned key = 0;
  while (key < KEY_COUNT && !pollyufc_name_is(entry->key, keys[key]))
    key++;
  if (key == KEY_COUNT)
    return key_reject(entry->key, error);
  if (parser->lines[key])
    return pollyufc_fail(error, "'%s' was already set on line %u", entry->key, parser->lines[key]);
  parser->lines[key] = entry->line;
  return value_parse(parser->config, key, entry, error);
}

static bool heading_handle(void *user, const struct pollyufc_ini_entry *entry,
                           struct pollyufc_error *error) {
  (void)user;
  return pollyufc_name_is(entry->section, "governor") ||
         pollyufc_fail(error, "unknown section [%s]; the only one is [governor]", entry->section);
}

bool pollyufc_config_parse(const char *text, const char *origin, struct pollyufc_config *config,
                           struct pollyufc_error *error) {
  *config = pollyufc_config_default();
  return pollyufc_ini_parse_headings(text, origin, heading_handle, NULL, error) &&
         pollyufc_ini_parse(text, origin, entry_handle, &(struct parser){.config = config}, error);
}

static bool file_is_trusted(const char *path, const struct stat *status,
                            struct pollyufc_error *error) {
  if (status->st_uid != 0 && status->st_uid != geteuid())
    return pollyufc_fail(error, "%s belongs to user %u; the governor's settings must be root's",
                         path, status->st_uid);
  if (status->st_mode & (S_IWGRP | S_IWOTH))
    return pollyufc_fail(error, "%s is writable by others than its owner; run chmod go-w on it",
                         path);
  return true;
}

bool pollyufc_config_load(const char *path, struct pollyufc_config *config,
                          struct pollyufc_error *error) {
  if (path && !*path)
    return pollyufc_fail(error, "the path of the settings is empty");
  if (!path)
    path = secure_getenv("POLLYUFC_GOVERNOR_CONFIG");
  bool is_named = path && *path;
  if (!is_named)
    path = POLLYUFC_SYSTEM_CONFIG;
  *config = pollyufc_config_default();
  struct stat status;
  if (stat(path, &status) != 0)
    return (errno == ENOENT && !is_named && lstat(path, &status) != 0) ||
           pollyufc_fail(error, "cannot read %s: %s", path, strerror(errno));
  if (!file_is_trusted(path, &status, error))
    return false;
  POLLYUFC_AUTO_FILE file = {0};
  return pollyufc_file_read(path, POLLYUFC_INI_MAX_BYTES, &file, error) &&
         pollyufc_config_parse(file.text, path, config, error);
}

void pollyufc_config_print(const struct pollyufc_config *config, FILE *out) {
  fprintf(out,
          "lowest_cap_khz = %u\nmax_changes_per_second = %u\nhold_ms = %u\nobserve_only = %s\n"
          "require_cover = %s\n",
          config->lowest_cap_khz, config->max_changes_per_second, config->hold_ms,
          config->observe_only ? "yes" : "no", config->require_cover ? "yes" : "no");
  if (config->is_restricted)
    fprintf(out, "; users allowed: %u; groups allowed: %u\n", config->users.count,
            config->groups.count);
  if (pollyufc_cpus_first(&config->reserved_cpus) >= 0)
    fprintf(out, "; reserved CPUs: %u\n", pollyufc_cpus_count(&config->reserved_cpus));
  for (unsigned i = 0; i < config->skipped_count; i++)
    fprintf(out, "; skips %s\n", config->skipped[i]);
}

static bool id_is_listed(const struct pollyufc_id_list *list, id_t id) {
  for (unsigned i = 0; i < list->count; i++)
    if (list->ids[i] == id)
      return true;
  return false;
}

bool pollyufc_config_admits(const struct pollyufc_config *config, uid_t uid, const gid_t *groups,
                            size_t group_count) {
  for (size_t i = 0; i < group_count; i++)
    if (id_is_listed(&config->groups, groups[i]))
      return true;
  return !config->is_restricted || id_is_listed(&config->users, uid);
}

enum pollyufc_verdict pollyufc_config_overrule(const struct pollyufc_config *config,
                                               const char *domain, bool is_paused,
                                               enum pollyufc_verdict verdict) {
  for (unsigned i = 0; i < config->skipped_count; i++)
    if (pollyufc_name_is(config->skipped[i], domain))
      return POLLYUFC_VERDICT_SKIPPED;
  if (is_paused)
    return POLLYUFC_VERDICT_PAUSED;
  return config->observe_only && verdict == POLLYUFC_VERDICT_GRANTED ? POLLYUFC_VERDICT_OBSERVED
                                                                     : verdict;
}
