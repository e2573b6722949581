/* A suite as its INI files give it: kernels, variants, and the commands that join them. */
#ifndef POLLYUFC_TOOL_BENCH_SUITE_H
#define POLLYUFC_TOOL_BENCH_SUITE_H

#include "support/error.h"

#include <glib.h>

enum { POLLYUFC_SUITE_FORMAT = 1, POLLYUFC_SUITE_MAX_SAMPLES = 10000 };

/* One `key = value` line. */
struct pollyufc_setting {
  char *key;
  GStrv words;  /* Split as a shell would; {names} are not yet replaced. */
  char *file;   /* As the user named it. */
  char *folder; /* Of the file; absolute. */
  unsigned line;
};

struct pollyufc_section {
  char *name;
  GPtrArray *settings;
};

struct pollyufc_suite {
  struct pollyufc_section *common; /* [suite] */
  struct pollyufc_section *tools;
  struct pollyufc_section *variables;
  GPtrArray *kernels; /* Of sections, as are the variants. */
  GPtrArray *variants;
};

/* Reads the NULL-ended `paths` in turn; a later file adds sections and replaces keys. The caller
 * frees the result. */
struct pollyufc_suite *pollyufc_suite_read(const char *const *paths, struct pollyufc_error *error);
void pollyufc_suite_free(struct pollyufc_suite *suite);

/* These three return NULL for what is absent, a NULL section included. The suite keeps the results.
 * The last gives the first word of a value. */
struct pollyufc_section *pollyufc_sections_find(const GPtrArray *sections, const char *name);
const struct pollyufc_setting *pollyufc_section_get(const struct pollyufc_section *section,
                                                    const char *key);
const char *pollyufc_section_word(const struct pollyufc_section *section, const char *key);

/* The sections that a comma-separated list names, in its order. An item is a name, a pattern, a
 * group, "all", or "default" for the sections in no group. `noun` is for messages. The caller
 * frees the array. */
GPtrArray *pollyufc_sections_select(const GPtrArray *sections, const char *list, const char *noun,
                                    struct pollyufc_error *error);

/* Fails with the setting's file and line in front of the message. */
G_GNUC_PRINTF(3, 4)
bool pollyufc_setting_fail(const struct pollyufc_setting *setting, struct pollyufc_error *error,
                           const char *format, ...);

typedef struct pollyufc_suite pollyufc_suite;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(pollyufc_suite, pollyufc_suite_free)

#endif
