#include "tool/bench/suite.h"

#include "support/file.h"
#include "support/ini.h"
#include "tool/support/terminal.h"

#include <stdlib.h>
#include <string.h>

enum { IN_SUITE = 1, IN_KERNEL = 2, IN_VARIANT = 4, ANYWHERE = 7 };

/* A word is a whole value, spaces and all; words are split as a shell would split them. */
enum value_kind { VALUE_WORDS, VALUE_WORD, VALUE_FORMAT, VALUE_TOLERANCE, VALUE_SIZES };

static const struct key {
  const char *name;
  unsigned places;
  enum value_kind kind;
} keys[] = {
    {"format", IN_SUITE, VALUE_FORMAT},
    {"baseline", IN_SUITE, VALUE_WORD},
    {"reference", IN_SUITE, VALUE_WORD},
    {"size", IN_SUITE, VALUE_WORD},
    {"samples", IN_SUITE, VALUE_WORD},
    {"timeout", IN_SUITE, VALUE_WORD},
    {"flags", IN_SUITE, VALUE_WORDS},
    {"prepare", IN_SUITE, VALUE_WORDS},
    {"source", IN_KERNEL, VALUE_WORD},
    {"defines", IN_KERNEL, VALUE_WORDS},
    {"arguments", IN_KERNEL, VALUE_WORDS},
    {"sizes", IN_VARIANT, VALUE_SIZES},
    {"group", IN_KERNEL | IN_VARIANT, VALUE_WORDS},
    {"libraries", IN_KERNEL | IN_VARIANT, VALUE_WORDS},
    {"compile", IN_SUITE | IN_VARIANT, VALUE_WORDS},
    {"link", ANYWHERE, VALUE_WORDS},
    {"run", ANYWHERE, VALUE_WORDS},
    {"dump", ANYWHERE, VALUE_WORDS},
    {"skip", ANYWHERE, VALUE_WORDS},
    {"environment", ANYWHERE, VALUE_WORDS},
    {"tolerance", ANYWHERE, VALUE_TOLERANCE},
};

/* ---- Sections ---- */

static void setting_free(void *data) {
  struct pollyufc_setting *setting = data;
  g_free(setting->key);
  g_strfreev(setting->words);
  g_free(setting->file);
  g_free(setting->folder);
  g_free(setting);
}

bool pollyufc_setting_fail(const struct pollyufc_setting *setting, struct pollyufc_error *error,
                           const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *message = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  return pollyufc_fail(error, "%s:%u: %s", setting->file, setting->line, message);
}

static struct pollyufc_section *section_new(const char *name) {
  struct pollyufc_section *section = g_new(struct pollyufc_section, 1);
  *section =
      (struct pollyufc_section){g_strdup(name), g_ptr_array_new_with_free_func(setting_free)};
  return section;
}

static void section_free(void *data) {
  struct pollyufc_section *section = data;
  g_free(section->name);
  g_ptr_array_unref(section->settings);
  g_free(section);
}

const struct pollyufc_setting *pollyufc_section_get(const struct pollyufc_section *section,
                                                    const char *key) {
  for (unsigned i = section ? section->settings->len : 0; i-- > 0;) {
    const struct pollyufc_setting *setting = section->settings->pdata[i];
    if (pollyufc_name_is(setting->key, key))
      return setting;
  }
  return NULL;
}

const char *pollyufc_section_word(const struct pollyufc_section *section, const char *key) {
  const struct pollyufc_setting *setting = pollyufc_section_get(section, key);
  return setting ? setting->words[0] : NULL;
}

struct pollyufc_section *pollyufc_sections_find(const GPtrArray *sections, const char *name) {
  for (unsigned i = 0; i < sections->len; i++) {
    struct pollyufc_section *section = sections->pdata[i];
    if (g_ascii_strcasecmp(section->name, name) == 0)
      return section;
  }
  return NULL;
}

/* ---- Choosing ---- */

static bool name_matches(const char *pattern, const char *name) {
  g_autofree char *lower_pattern = g_ascii_strdown(pattern, -1);
  g_autofree char *lower_name = g_ascii_strdown(name, -1);
  return g_pattern_match_simple(lower_pattern, lower_name);
}

static bool section_matches(const struct pollyufc_section *section, const char *item) {
  const struct pollyufc_setting *groups = pollyufc_section_get(section, "group");
  if (!groups || !*groups->words) {
    if (name_matches(item, "default") && !strpbrk(item, "*?"))
      return true;
  } else {
    for (char **group = groups->words; *group; group++)
      if (pollyufc_name_is(item, *group))
        return true;
  }
  return pollyufc_name_is(item, "all") || name_matches(item, section->name);
}

/* Returns whether the item names any section. */
static bool item_select(const GPtrArray *sections, const char *item, GPtrArray *chosen) {
  bool found = false;
  for (unsigned i = 0; i < sections->len; i++) {
    if (!section_matches(sections->pdata[i], item))
      continue;
    found = true;
    if (!g_ptr_array_find(chosen, sections->pdata[i], NULL))
      g_ptr_array_add(chosen, sections->pdata[i]);
  }
  return found;
}

GPtrArray *pollyufc_sections_select(const GPtrArray *sections, const char *list, const char *noun,
                                    struct pollyufc_error *error) {
  g_autoptr(GPtrArray) chosen = g_ptr_array_new();
  g_auto(GStrv) items = g_strsplit(*list ? list : "default", ",", -1);
  for (char **item = items; *item; item++)
    if (!item_select(sections, g_strstrip(*item), chosen)) {
      pollyufc_fail(error, "no %s of the suite matches '%s'; --list shows them", noun, *item);
      return NULL;
    }
  return g_steal_pointer(&chosen);
}

/* ---- Reading ---- */

struct reader {
  struct pollyufc_suite *suite;
  const char *path;
  const char *folder;
};

static bool key_refuse(const struct pollyufc_ini_entry *entry, unsigned place,
                       struct pollyufc_error *error) {
  g_autoptr(GString) names = g_string_new("");
  for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
    if (keys[i].places & place)
      g_string_append_printf(names, "%s%s", names->len ? ", " : "", keys[i].name);
  return pollyufc_fail(error, "unknown key '%s' in [%s]; the keys are %s", entry->key,
                       entry->section, names->str);
}

/* Other forms of a kernel are named source.FORM. */
static const struct key *key_find(const char *name, unsigned place) {
  if (g_ascii_strncasecmp(name, "source.", strlen("source.")) == 0)
    name = "source";
  for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
    if ((keys[i].places & place) && pollyufc_name_is(name, keys[i].name))
      return &keys[i];
  return NULL;
}

static bool word_check(const char *key, const char *word, enum value_kind kind,
                       struct pollyufc_error *error) {
  double number;
  switch (kind) {
  case VALUE_FORMAT:
    return pollyufc_ini_check_format(word, POLLYUFC_SUITE_FORMAT, error);
  case VALUE_TOLERANCE:
    return pollyufc_ini_parse_number(key, word, 0, 1, &number, error);
  case VALUE_SIZES:
    return pollyufc_name_is(word, "constant") || pollyufc_name_is(word, "any") ||
           pollyufc_fail(error, "%s is '%s', but must be constant or any", key, word);
  default:
    return *word || pollyufc_fail(error, "%s has no value", key);
  }
}

/* A shell's own signs would reach the program as plain arguments, which nobody means. */
static bool words_check(char **words, struct pollyufc_error *error) {
  static const char *const signs[] = {"|", "||", "<", ">", ">>", "2>", "2>&1", NULL};
  for (; *words; words++)
    if (g_strv_contains(signs, *words))
      return pollyufc_fail(error, "commands run without a shell; for '%s', use sh -c '...'",
                           *words);
  return true;
}

/* The caller frees the result. */
static GStrv value_parse(const struct pollyufc_ini_entry *entry, enum value_kind kind,
                         struct pollyufc_error *error) {
  const char *value = entry->value;
  g_auto(GStrv) words = NULL;
  g_autoptr(GError) cause = NULL;
  if (kind != VALUE_WORDS && !(*value && strchr("'\"", *value))) {
    words = g_strdupv((char *[]){(char *)value, NULL});
  } else if (!*value) {
    words = g_new0(char *, 1);
  } else if (!g_shell_parse_argv(value, NULL, &words, &cause)) {
    pollyufc_fail(error, "%s", cause->message);
    return NULL;
  }
  if (kind != VALUE_WORDS && words[1]) {
    pollyufc_fail(error, "%s takes one value, and '%s' follows its quotes", entry->key, words[1]);
    return NULL;
  }
  bool valid =
      kind == VALUE_WORDS ? words_check(words, error) : word_check(entry->key, *words, kind, error);
  return valid ? g_steal_pointer(&words) : NULL;
}

static bool setting_add(const struct reader *reader, struct pollyufc_section *section,
                        const struct pollyufc_ini_entry *entry, enum value_kind kind,
                        struct pollyufc_error *error) {
  GStrv words = value_parse(entry, kind, error);
  if (!words)
    return false;
  struct pollyufc_setting *setting = g_new(struct pollyufc_setting, 1);
  *setting = (struct pollyufc_setting){g_strdup(entry->key), words, g_strdup(reader->path),
                                       g_strdup(reader->folder), entry->line};
  g_ptr_array_add(section->settings, setting);
  return true;
}

/* NAME, if the heading is [NOUN NAME]. */
static const char *heading_name(const char *heading, const char *noun) {
  size_t length = strlen(noun);
  if (g_ascii_strncasecmp(heading, noun, length) != 0 || !g_ascii_isspace(heading[length]))
    return NULL;
  return heading + length + strspn(heading + length, " \t");
}

/* A name becomes a folder, an item of a list, and a word on the terminal. */
static struct pollyufc_section *section_open(GPtrArray *sections, const char *heading,
                                             const char *name, struct pollyufc_error *error) {
  g_autofree char *printable = pollyufc_printable(name);
  if (name[0] == '.' || strpbrk(name, "/,") || !g_str_equal(name, printable)) {
    pollyufc_fail(error,
                  "the name in [%s] must be printable UTF-8, without '/', ',' or a first '.'",
                  heading);
    return NULL;
  }
  if (!pollyufc_sections_find(sections, name))
    g_ptr_array_add(sections, section_new(name));
  return pollyufc_sections_find(sections, name);
}

static struct pollyufc_section *heading_open(struct pollyufc_suite *suite, const char *heading,
                                             struct pollyufc_error *error) {
  const char *kernel = heading_name(heading, "kernel"), *variant = heading_name(heading, "variant");
  if (kernel || variant)
    return section_open(kernel ? suite->kernels : suite->variants, heading,
                        kernel ? kernel : variant, error);
  struct pollyufc_section *fixed[] = {suite->common, suite->tools, suite->variables};
  for (size_t i = 0; i < G_N_ELEMENTS(fixed); i++)
    if (pollyufc_name_is(heading, fixed[i]->name))
      return fixed[i];
  pollyufc_fail(error,
                "unknown section [%s]; a suite's sections are [suite], [tools], [variables], "
                "[kernel NAME] and [variant NAME]",
                heading);
  return NULL;
}

/* A kernel or a variant may have no keys of its own. */
static bool heading_add(void *user, const struct pollyufc_ini_entry *entry,
                        struct pollyufc_error *error) {
  return heading_open(((const struct reader *)user)->suite, entry->section, error);
}

static bool entry_add(void *user, const struct pollyufc_ini_entry *entry,
                      struct pollyufc_error *error) {
  const struct reader *reader = user;
  struct pollyufc_suite *suite = reader->suite;
  if (!*entry->section)
    return pollyufc_fail(error, "'%s' stands before the first section", entry->key);
  struct pollyufc_section *section = heading_open(suite, entry->section, error);
  if (!section)
    return false;
  if (section == suite->tools || section == suite->variables)
    return setting_add(reader, section, entry, section == suite->tools ? VALUE_WORD : VALUE_WORDS,
                       error);
  unsigned place = section == suite->common                 ? IN_SUITE
                   : heading_name(entry->section, "kernel") ? IN_KERNEL
                                                            : IN_VARIANT;
  const struct key *key = key_find(entry->key, place);
  return key ? setting_add(reader, section, entry, key->kind, error)
             : key_refuse(entry, place, error);
}

/* A newer file is refused for its version, not for the first key that is new in it. */
static bool entry_check_format(void *user, const struct pollyufc_ini_entry *entry,
                               struct pollyufc_error *error) {
  (void)user;
  if (!pollyufc_name_is(entry->section, "suite") || !pollyufc_name_is(entry->key, "format"))
    return true;
  g_auto(GStrv) words = value_parse(entry, VALUE_FORMAT, error);
  return words != NULL;
}

static bool file_add(struct pollyufc_suite *suite, const char *path, struct pollyufc_error *error) {
  g_autofree char *absolute = g_canonicalize_filename(path, NULL);
  g_autofree char *folder = g_path_get_dirname(absolute);
  struct reader reader = {suite, path, folder};
  POLLYUFC_AUTO_FILE file = {0};
  return pollyufc_file_read(path, POLLYUFC_INI_MAX_BYTES, &file, error) &&
         pollyufc_ini_parse(file.text, path, entry_check_format, NULL, error) &&
         pollyufc_ini_parse(file.text, path, entry_add, &reader, error) &&
         pollyufc_ini_parse_headings(file.text, path, heading_add, &reader, error);
}

struct pollyufc_suite *pollyufc_suite_read(const char *const *paths, struct pollyufc_error *error) {
  g_autoptr(pollyufc_suite) suite = g_new(struct pollyufc_suite, 1);
  *suite = (struct pollyufc_suite){
      section_new("suite"), section_new("tools"), section_new("variables"),
      g_ptr_array_new_with_free_func(section_free), g_ptr_array_new_with_free_func(section_free)};
  for (const char *const *path = paths; *path; path++)
    if (!file_add(suite, *path, error))
      return NULL;
  if (suite->kernels->len && suite->variants->len)
    return g_steal_pointer(&suite);
  pollyufc_fail(error, "%s: a suite needs a [kernel NAME] and a [variant NAME]", paths[0]);
  return NULL;
}

void pollyufc_suite_free(struct pollyufc_suite *suite) {
  section_free(suite->common);
  section_free(suite->tools);
  section_free(suite->variables);
  g_ptr_array_unref(suite->kernels);
  g_ptr_array_unref(suite->variants);
  g_free(suite);
}
