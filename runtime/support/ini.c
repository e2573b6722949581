#include "support/ini.h"

#include "support/hash.h"

#include <locale.h>
#include <math.h>
#include <string.h>

enum token { TOKEN_HEADING, TOKEN_ENTRY, TOKEN_END, TOKEN_FAULT };

struct reader {
  const char *next; /* The first line that has not been read. */
  char *rest;       /* Of the line that has. */
  struct pollyufc_ini_entry entry;
  char section[POLLYUFC_INI_MAX_HEADING_BYTES + 1];
  char line[POLLYUFC_INI_MAX_LINE_BYTES + 1];
};

static void reader_start(struct reader *reader, const char *text) {
  pollyufc_text_skip(&text, POLLYUFC_BYTE_ORDER_MARK);
  reader->next = text;
  reader->rest = reader->line;
  reader->line[0] = reader->section[0] = 0;
  reader->entry = (struct pollyufc_ini_entry){.section = reader->section};
}

/* Copies the next line without its indentation and its comment. Text that was pasted from a page
 * has no-break spaces, which become plain ones. */
static bool line_read(struct reader *reader, struct pollyufc_error *error) {
  const char *text = reader->next, *end = text + strcspn(text, "\r\n");
  reader->next = end + (end[0] != 0) + (end[0] == '\r' && end[1] == '\n');
  reader->entry.line++;
  size_t length = 0;
  for (bool follows_space = true; text < end; text++) {
    bool is_no_break = text[0] == '\xC2' && text[1] == '\xA0';
    text += is_no_break;
    if (follows_space && (*text == ';' || *text == '#'))
      break;
    follows_space = is_no_break || *text == ' ' || *text == '\t';
    if (follows_space && (length == 0 || length == POLLYUFC_INI_MAX_LINE_BYTES))
      continue;
    if (length == POLLYUFC_INI_MAX_LINE_BYTES)
      return pollyufc_fail(error, "the line is longer than the limit of %d bytes",
                           POLLYUFC_INI_MAX_LINE_BYTES);
    reader->line[length++] = (char)(is_no_break ? ' ' : *text);
  }
  reader->line[length] = 0;
  reader->rest = pollyufc_text_trim(reader->line);
  return true;
}

static bool heading_read(struct reader *reader, struct pollyufc_error *error) {
  char *name = reader->rest + 1, *end = strchr(name, ']');
  if (!end)
    return pollyufc_fail(error, "the heading lacks its ']'");
  *end = 0;
  reader->rest = end[1] == ';' || end[1] == '#' ? end : pollyufc_text_trim(end + 1);
  reader->entry.key = reader->entry.value = "";
  return pollyufc_text_copy(reader->section, sizeof reader->section, pollyufc_text_trim(name)) ||
         pollyufc_fail(error, "the heading is longer than the limit of %d bytes",
                       POLLYUFC_INI_MAX_HEADING_BYTES);
}

static bool entry_read(struct reader *reader, struct pollyufc_error *error) {
  char *key = reader->rest, *separator = strpbrk(key, "=:");
  if (!separator || separator == key)
    return pollyufc_fail(error, "expected 'key = value' or '[section]', found '%.60s'", key);
  *separator = 0;
  reader->rest = separator;
  reader->entry.key = pollyufc_text_trim(key);
  reader->entry.value = pollyufc_text_trim(separator + 1);
  return true;
}

static enum token token_read(struct reader *reader, struct pollyufc_error *error) {
  while (!*reader->rest) {
    if (!*reader->next)
      return TOKEN_END;
    if (!line_read(reader, error))
      return TOKEN_FAULT;
  }
  if (*reader->rest == '[')
    return heading_read(reader, error) ? TOKEN_HEADING : TOKEN_FAULT;
  return entry_read(reader, error) ? TOKEN_ENTRY : TOKEN_FAULT;
}

/* A bit for the hash of each key so far. Only a key whose bit is set can be a repetition. */
struct seen_keys {
  unsigned count;
  uint8_t bits[2048];
};

static bool key_check_first(const char *text, const struct pollyufc_ini_entry *entry,
                            struct pollyufc_error *error) {
  struct reader earlier;
  reader_start(&earlier, text);
  while (token_read(&earlier, error) < TOKEN_END && earlier.entry.line < entry->line)
    if (*earlier.entry.key && pollyufc_name_is(earlier.entry.key, entry->key) &&
        pollyufc_name_is(earlier.section, entry->section))
      return pollyufc_fail(error, "'%.100s' was already set on line %u", entry->key,
                           earlier.entry.line);
  return true;
}

static bool key_add(struct seen_keys *seen, const char *text,
                    const struct pollyufc_ini_entry *entry, struct pollyufc_error *error) {
  if (++seen->count > POLLYUFC_INI_MAX_ENTRIES)
    return pollyufc_fail(error, "more than the limit of %d entries", POLLYUFC_INI_MAX_ENTRIES);
  uint64_t hash =
      pollyufc_name_hash(pollyufc_name_hash(POLLYUFC_HASH_START, entry->section), entry->key);
  uint8_t *byte = &seen->bits[(hash >> 32) % sizeof seen->bits], bit = 1 << hash % 8;
  bool may_repeat = *byte & bit;
  *byte |= bit;
  return !may_repeat || key_check_first(text, entry, error);
}

/* The cause quotes the file, whose control characters must not reach a terminal. */
static bool line_refuse(const char *origin, unsigned line, char *cause,
                        struct pollyufc_error *error) {
  for (unsigned char *at = (unsigned char *)cause; *at; at++)
    if (at[0] == 0xC2 && at[1] >= 0x80 && at[1] < 0xA0)
      at[0] = at[1] = '?';
    else if ((*at < ' ' && *at != '\t') || *at == 0x7F)
      *at = '?';
  return pollyufc_fail(error, "%s:%u: %s", origin, line, cause);
}

static bool tokens_visit(const char *text, const char *origin, enum token wanted,
                         pollyufc_ini_handler *handler, void *user, struct pollyufc_error *error) {
  struct reader reader;
  reader_start(&reader, text);
  struct seen_keys seen = {0};
  struct pollyufc_error cause;
  for (enum token token; (token = token_read(&reader, &cause)) != TOKEN_END;)
    if (token == TOKEN_FAULT ||
        (token == TOKEN_ENTRY && !key_add(&seen, text, &reader.entry, &cause)) ||
        (token == wanted && !handler(user, &reader.entry, &cause)))
      return line_refuse(origin, reader.entry.line, cause.message, error);
  return true;
}

bool pollyufc_ini_parse(const char *text, const char *origin, pollyufc_ini_handler *handler,
                        void *user, struct pollyufc_error *error) {
  return tokens_visit(text, origin, TOKEN_ENTRY, handler, user, error);
}

bool pollyufc_ini_parse_headings(const char *text, const char *origin,
                                 pollyufc_ini_handler *handler, void *user,
                                 struct pollyufc_error *error) {
  return tokens_visit(text, origin, TOKEN_HEADING, handler, user, error);
}

bool pollyufc_ini_parse_number(const char *key, const char *text, double lowest, double highest,
                               double *number, struct pollyufc_error *error) {
  const char *rest = pollyufc_text_scan_decimal(text, number);
  if (rest && *rest == ',')
    return pollyufc_fail(error, "%s is '%.60s': write a decimal point, and no commas", key, text);
  if (rest && !*rest && *number >= lowest && *number <= highest)
    return true;
  locale_t c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0), host_locale = uselocale(c_locale);
  pollyufc_fail(error, "%s is '%.60s', but must be a number from %.10g to %.10g", key, text, lowest,
                highest);
  uselocale(host_locale);
  freelocale(c_locale);
  return false;
}

bool pollyufc_ini_parse_flag(const char *key, const char *text, bool *flag,
                             struct pollyufc_error *error) {
  static const char *const words[] = {"no", "yes", "false", "true", "off", "on", "0", "1"};
  for (size_t i = 0; i < sizeof words / sizeof *words; i++)
    if (text[0] != '-' && pollyufc_name_is(text, words[i])) {
      *flag = i % 2;
      return true;
    }
  return pollyufc_fail(error, "%s is '%.60s', but must be yes or no", key, text);
}

bool pollyufc_ini_check_format(const char *text, unsigned newest, struct pollyufc_error *error) {
  double format;
  const char *rest = pollyufc_text_scan_decimal(text, &format);
  if (!rest || *rest || format < 1 || format != floor(format))
    return pollyufc_fail(error, "format is '%.60s', but must be a version such as %u", text,
                         newest);
  return format <= newest ||
         pollyufc_fail(error, "this is format %.20s, and this release reads up to format %u", text,
                       newest);
}
