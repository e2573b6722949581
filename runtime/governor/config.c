#include "governor/config.h"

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
      .max_changes_per_second = 50, .hold_ms = 10, .require_cover = true};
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

static bool entry_handle(void *user, const struct pollyufc_ini_entry *entry,
                         struct pollyufc_error *error) {
  struct pollyufc_config *config = user;
  const char *key = entry->key, *value = entry->value;
  if (*entry->section && !pollyufc_name_is(entry->section, "governor"))
    return pollyufc_fail(error, "unknown section [%s]; the only one is [governor]", entry->section);
  if (pollyufc_name_is(key, "format"))
    return pollyufc_ini_check_format(value, POLLYUFC_CONFIG_VERSION, error);
  if (pollyufc_name_is(key, "lowest_cap_khz"))
    return floor_parse(entry, &config->lowest_cap_khz, error);
  if (pollyufc_name_is(key, "max_changes_per_second"))
    return whole_parse(entry, 2, 1000, &config->max_changes_per_second, error);
  if (pollyufc_name_is(key, "hold_ms"))
    return whole_parse(entry, 4, 1000, &config->hold_ms, error);
  if (pollyufc_name_is(key, "observe_only"))
    return pollyufc_ini_parse_flag(key, value, &config->observe_only, error);
  if (pollyufc_name_is(key, "require_cover"))
    return pollyufc_ini_parse_flag(key, value, &config->require_cover, error);
  if (pollyufc_name_is(key, "skip_domains"))
    return list_parse(value, skipped_add, config, error);
  bool is_users = pollyufc_name_is(key, "allow_users");
  if (is_users || pollyufc_name_is(key, "allow_groups")) {
    config->is_restricted = true;
    return list_parse(value, is_users ? user_add : group_add, config, error);
  }
  return pollyufc_fail(error,
                       "unknown key '%s'; the choices are format, lowest_cap_khz, "
                       "max_changes_per_second, hold_ms, observe_only, require_cover, "
                       "skip_domains, allow_users and allow_groups",
                       key);
}

bool pollyufc_config_parse(const char *text, const char *origin, struct pollyufc_config *config,
                           struct pollyufc_error *error) {
  *config = pollyufc_config_default();
  return pollyufc_ini_parse(text, origin, entry_handle, config, error);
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
  if (!path)
    path = secure_getenv("POLLYUFC_GOVERNOR_CONFIG");
  bool is_named = path && *path;
  if (!is_named)
    path = POLLYUFC_SYSTEM_CONFIG;
  *config = pollyufc_config_default();
  struct stat status;
  if (stat(path, &status) != 0)
    return (errno == ENOENT && !is_named) ||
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

bool pollyufc_config_skips(const struct pollyufc_config *config, const char *domain) {
  for (unsigned i = 0; i < config->skipped_count; i++)
    if (pollyufc_name_is(config->skipped[i], domain))
      return true;
  return false;
}
