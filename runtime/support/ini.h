/* INI files as people save them: profiles, the governor's settings and benchmark suites.
 *
 * A byte-order mark, any line ending, indentation and empty lines change nothing. Comments start
 * with ';' or '#', at the start of a line or after a space. A key may stand once in a section, and
 * the first one on the heading's line. Parsing allocates nothing, and takes 12 KiB of stack. */
#ifndef POLLYUFC_SUPPORT_INI_H
#define POLLYUFC_SUPPORT_INI_H

#include "support/error.h"
#include "support/text.h"

enum {
  POLLYUFC_INI_MAX_BYTES = 256 * 1024,
  POLLYUFC_INI_MAX_LINE_BYTES = 4000,
  POLLYUFC_INI_MAX_HEADING_BYTES = 127,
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

/* Calls the handler for each entry, and stops at the first fault. */
bool pollyufc_ini_parse(const char *text, const char *origin, pollyufc_ini_handler *handler,
                        void *user, struct pollyufc_error *error);

/* The same for each heading, with an empty key and value: a section may have no entries. */
bool pollyufc_ini_parse_headings(const char *text, const char *origin,
                                 pollyufc_ini_handler *handler, void *user,
                                 struct pollyufc_error *error);

/* Each reads a whole value, and names `key` when it fails. */
bool pollyufc_ini_parse_number(const char *key, const char *text, double lowest, double highest,
                               double *number, struct pollyufc_error *error);
bool pollyufc_ini_parse_flag(const char *key, const char *text, bool *flag,
                             struct pollyufc_error *error);

/* Refuses a value of `format` that is no version, or a newer one than `newest`. */
bool pollyufc_ini_check_format(const char *text, unsigned newest, struct pollyufc_error *error);

#endif
