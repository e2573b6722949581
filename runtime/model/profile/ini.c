#include "model/profile/ini.h"

#include <errno.h>
#include <ini.h>
#include <locale.h>
#include <math.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* inih cuts longer headings short without a word. */
enum { MAX_SECTION_BYTES = 49 };

static const char spaces[] = " \t";

struct seen_key {
  uint64_t hash;
  unsigned line;
};

struct parser {
  const char *next; /* The first line that inih has not had. */
  unsigned line;
  pollyufc_ini_handler *handler;
  void *user;
  bool failed;
  struct pollyufc_error cause;
  unsigned seen_count;
  struct seen_key seen[POLLYUFC_INI_MAX_ENTRIES];
  char text[];
};

static pthread_once_t set_up_once = PTHREAD_ONCE_INIT;
static locale_t c_locale;

static void set_up(void) {
  c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
  if (ini_max_line < POLLYUFC_INI_MAX_LINE_BYTES + 2)
    ini_max_line = POLLYUFC_INI_MAX_LINE_BYTES + 2;
}

static locale_t c_locale_get(void) {
  pthread_once(&set_up_once, set_up);
  return c_locale;
}

static bool text_read(FILE *file, const char *path, char *text, struct pollyufc_error *error) {
  size_t length = fread(text, 1, POLLYUFC_INI_MAX_BYTES + 1, file);
  if (ferror(file))
    return pollyufc_fail(error, "%s: %s", path, strerror(errno));
  if (length > POLLYUFC_INI_MAX_BYTES)
    return pollyufc_fail(error, "%s: larger than the limit of %d KiB", path,
                         POLLYUFC_INI_MAX_BYTES / 1024);
  if (memchr(text, 0, length))
    return pollyufc_fail(error, "%s: not UTF-8 text; if it is UTF-16, save it as UTF-8", path);
  text[length] = 0;
  return true;
}

char *pollyufc_ini_read_file(const char *path, struct pollyufc_error *error) {
  FILE *file = fopen(path, "re");
  if (!file) {
    int cause = errno;
    pollyufc_fail(error, "%s: %s", path, strerror(cause));
    errno = cause;
    return NULL;
  }
  char *text = malloc(POLLYUFC_INI_MAX_BYTES + 1);
  if (!text) {
    pollyufc_fail(error, "%s: out of memory", path);
  } else if (!text_read(file, path, text, error)) {
    free(text);
    text = NULL;
  }
  fclose(file);
  errno = 0;
  return text;
}

/* The next character of a name that counts, in lower case; 0 at its end. */
static char name_next(const char **text) {
  *text += strspn(*text, " \t-_");
  char character = **text;
  *text += character != 0;
  return character >= 'A' && character <= 'Z' ? (char)(character - 'A' + 'a') : character;
}

bool pollyufc_ini_name_is(const char *text, const char *name) {
  for (char character = 1; character;) {
    character = name_next(&text);
    if (character != name_next(&name))
      return false;
  }
  return true;
}

/* FNV-1a of a name and its end, so that equal names have equal hashes. */
static uint64_t name_hash(uint64_t hash, const char *name) {
  for (char character = 1; character;) {
    character = name_next(&name);
    hash = (hash ^ (uint8_t)character) * UINT64_C(0x100000001b3);
  }
  return hash;
}

/* The length of a line without its comment. */
static size_t line_content_length(const char *line, size_t length) {
  for (size_t i = 0; i < length; i++)
    if ((line[i] == ';' || line[i] == '#') && (i == 0 || strchr(spaces, line[i - 1])))
      return i;
  return length;
}

static bool line_check(const char *line, size_t length, struct pollyufc_error *error) {
  if (length > POLLYUFC_INI_MAX_LINE_BYTES)
    return pollyufc_fail(error, "the line is longer than the limit of %d bytes",
                         POLLYUFC_INI_MAX_LINE_BYTES);
  if (length == 0)
    return true;
  if (line[0] != '[')
    return strcspn(line, "=:") < length ||
           pollyufc_fail(error, "expected 'key = value' or '[section]', found '%.*s'",
                         length < 60 ? (int)length : 60, line);
  const char *end = memchr(line, ']', length);
  if (!end)
    return pollyufc_fail(error, "the heading lacks its ']'");
  return end - line - 1 <= MAX_SECTION_BYTES ||
         pollyufc_fail(error, "the heading is longer than the limit of %d bytes",
                       MAX_SECTION_BYTES);
}

/* Hands inih the next line without indentation, which it would take for a continued value. */
static char *line_read(char *buffer, int size, void *stream) {
  struct parser *parser = stream;
  if (parser->failed || !*parser->next)
    return NULL;
  const char *line = parser->next + strspn(parser->next, spaces);
  const char *end = line + strcspn(line, "\r\n");
  parser->next = end + (end[0] != 0) + (end[0] == '\r' && end[1] == '\n');
  parser->line++;
  size_t length = line_content_length(line, (size_t)(end - line));
  parser->failed = !line_check(line, length, &parser->cause);
  if (parser->failed)
    return NULL;
  snprintf(buffer, (size_t)size, "%.*s\n", (int)length, line);
  return buffer;
}

static bool entry_check_new(struct parser *parser, const struct pollyufc_ini_entry *entry) {
  uint64_t hash = name_hash(name_hash(UINT64_C(0xcbf29ce484222325), entry->section), entry->key);
  for (unsigned i = 0; i < parser->seen_count; i++)
    if (parser->seen[i].hash == hash)
      return pollyufc_fail(&parser->cause, "'%s' was already set on line %u", entry->key,
                           parser->seen[i].line);
  if (parser->seen_count == POLLYUFC_INI_MAX_ENTRIES)
    return pollyufc_fail(&parser->cause, "more than the limit of %d entries",
                         POLLYUFC_INI_MAX_ENTRIES);
  parser->seen[parser->seen_count++] = (struct seen_key){hash, entry->line};
  return true;
}

static int entry_handle(void *user, const char *section, const char *key, const char *value) {
  struct parser *parser = user;
  char heading[MAX_SECTION_BYTES + 1];
  snprintf(heading, sizeof heading, "%s", section + strspn(section, spaces));
  for (size_t end = strlen(heading); end && strchr(spaces, heading[end - 1]); end--)
    heading[end - 1] = 0;
  struct pollyufc_ini_entry entry = {heading, key, value ? value : "", parser->line};
  parser->failed =
      !entry_check_new(parser, &entry) || !parser->handler(parser->user, &entry, &parser->cause);
  return !parser->failed;
}

/* Leaves out a byte-order mark, and turns no-break spaces into plain ones. */
static void text_copy_plain(char *copy, const char *text) {
  for (text += strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0; *text; text++) {
    bool is_space = text[0] == '\xC2' && text[1] == '\xA0';
    text += is_space;
    *copy++ = (char)(is_space ? ' ' : *text);
  }
  *copy = 0;
}

bool pollyufc_ini_parse(const char *text, const char *origin, pollyufc_ini_handler *handler,
                        void *user, struct pollyufc_error *error) {
  struct parser *parser = calloc(1, sizeof *parser + strlen(text) + 1);
  if (!parser)
    return pollyufc_fail(error, "%s: out of memory", origin);
  text_copy_plain(parser->text, text);
  parser->next = parser->text;
  parser->handler = handler;
  parser->user = user;
  locale_t host_locale = uselocale(c_locale_get());
  int faulty_line = ini_parse_stream(line_read, parser, entry_handle, parser);
  uselocale(host_locale);
  bool parsed = !parser->failed && faulty_line == 0;
  if (parser->failed)
    pollyufc_fail(error, "%s:%u: %s", origin, parser->line, parser->cause.message);
  else if (!parsed)
    pollyufc_fail(error, "%s:%d: expected 'key = value' or '[section]'", origin, faulty_line);
  free(parser);
  return parsed;
}

const char *pollyufc_ini_scan_number(const char *text, double *number) {
  text += strspn(text, spaces);
  char *end;
  int host_errno = errno;
  *number = strtod_l(text, &end, c_locale_get());
  errno = host_errno;
  if (end == text || !isfinite(*number) || (size_t)(end - text) > strspn(text, "0123456789+-.eE"))
    return NULL;
  return end + strspn(end, spaces);
}

bool pollyufc_ini_parse_number(const char *key, const char *text, double lowest, double highest,
                               double *number, struct pollyufc_error *error) {
  const char *rest = pollyufc_ini_scan_number(text, number);
  if (rest && *rest == ',')
    return pollyufc_fail(error, "%s is '%.60s': write a decimal point, and no commas", key, text);
  if (rest && !*rest && *number >= lowest && *number <= highest)
    return true;
  locale_t host_locale = uselocale(c_locale_get());
  pollyufc_fail(error, "%s is '%.60s', but must be a number from %.10g to %.10g", key, text, lowest,
                highest);
  uselocale(host_locale);
  return false;
}

bool pollyufc_ini_parse_flag(const char *key, const char *text, bool *flag,
                             struct pollyufc_error *error) {
  static const char *const words[] = {"no", "yes", "false", "true", "off", "on", "0", "1"};
  for (size_t i = 0; i < sizeof words / sizeof *words; i++)
    if (text[0] != '-' && pollyufc_ini_name_is(text, words[i])) {
      *flag = i % 2;
      return true;
    }
  return pollyufc_fail(error, "%s is '%.60s', but must be yes or no", key, text);
}

bool pollyufc_ini_check_format(const char *text, unsigned newest, struct pollyufc_error *error) {
  double format;
  const char *rest = pollyufc_ini_scan_number(text, &format);
  if (!rest || *rest || format < 1 || format != floor(format))
    return pollyufc_fail(error, "format is '%.60s', but must be a version such as %u", text,
                         newest);
  return format <= newest ||
         pollyufc_fail(error, "this is format %.20s, and this release reads up to format %u", text,
                       newest);
}
