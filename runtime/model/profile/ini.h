/* INI files as people save them. Profiles, the governor's settings and benchmark suites are all
 * read through this layer over inih.
 *
 * A byte-order mark, any line ending, indentation and empty lines change nothing. Comments start
 * with ';' or '#', at the start of a line or after a space. A key may stand once in a section. */
#ifndef POLLYUFC_MODEL_PROFILE_INI_H
#define POLLYUFC_MODEL_PROFILE_INI_H

#include "model/error.h"

enum {
  POLLYUFC_INI_MAX_BYTES = 256 * 1024,
  POLLYUFC_INI_MAX_LINE_BYTES = 4000,
  POLLYUFC_INI_MAX_ENTRIES = 4096,
};

/* The texts are trimmed, keep their letter case, and last only for the handler's call. */
struct pollyufc_ini_entry {
  const char *section; /* Empty before the first heading. */
  const char *key;
  const char *value;
  unsigned line;
};

/* A handler that fails gives only the cause: the parser puts "ORIGIN:LINE: " before it. */
typedef bool pollyufc_ini_handler(void *user, const struct pollyufc_ini_entry *entry,
                                  struct pollyufc_error *error);

/* The text of a file, which the caller frees. On failure errno is ENOENT if there is no file. */
char *pollyufc_ini_read_file(const char *path, struct pollyufc_error *error);

/* Calls the handler for each entry, under the C locale, and stops at the first fault. */
bool pollyufc_ini_parse(const char *text, const char *origin, pollyufc_ini_handler *handler,
                        void *user, struct pollyufc_error *error);

/* Whether two names are the same but for letter case, spaces, '-' and '_'. */
bool pollyufc_ini_name_is(const char *text, const char *name);

/* Reads the finite decimal number at the start of `text`, whatever the host's locale. Returns what
 * follows it and its trailing spaces, or NULL if there is no such number. */
const char *pollyufc_ini_scan_number(const char *text, double *number);

/* Each reads a whole value, and names `key` when it fails. */
bool pollyufc_ini_parse_number(const char *key, const char *text, double lowest, double highest,
                               double *number, struct pollyufc_error *error);
bool pollyufc_ini_parse_flag(const char *key, const char *text, bool *flag,
                             struct pollyufc_error *error);

/* Refuses a value of `format` that is no version, or a newer one than `newest`. */
bool pollyufc_ini_check_format(const char *text, unsigned newest, struct pollyufc_error *error);

#endif
