/* Checks JSON against a table of the keys that a reader knows, and copies only those. What reaches
 * the page and the summary thus has the types that they expect. */
#ifndef POLLYUFC_TOOL_PAGE_SCHEMA_H
#define POLLYUFC_TOOL_PAGE_SCHEMA_H

#include "support/error.h"

#include <jansson.h>

enum pollyufc_field_type {
  POLLYUFC_FIGURE,
  POLLYUFC_TEXT,
  POLLYUFC_FLAG,
  POLLYUFC_TEXTS,   /* A list of texts. */
  POLLYUFC_FIGURES, /* An object whose values are figures or null. */
  POLLYUFC_OBJECT,
  POLLYUFC_OBJECTS, /* A list of objects. */
};

/* A field is a figure unless it says otherwise. A table of them ends with {0}. */
struct pollyufc_field {
  const char *key;
  enum pollyufc_field_type type;
  bool required;
  const struct pollyufc_field *members; /* Of POLLYUFC_OBJECT and POLLYUFC_OBJECTS. */
};

/* A new object with those of `fields` that `object` has and that are not null. NULL if one has
 * another type, or is required and absent. The values leave `object`, so that only what no table
 * knows remains. */
json_t *pollyufc_schema_pick(json_t *object, const struct pollyufc_field *fields,
                             struct pollyufc_error *error);

/* Names the keys that remain in a file after the picks, but for those in `unshown`, which has a
 * space before and after each. */
void pollyufc_schema_name_rest(json_t *root, const char *unshown, const char *path);

/* Leaves out a figure that is not finite. A whole number is stored as one, so that it is written
 * with all its digits. */
void pollyufc_figure_set(json_t *object, const char *key, double figure);

/* Adds to the figure at `key`, where an absent one is 0. Ignores an amount that is not finite. */
void pollyufc_figure_add(json_t *object, const char *key, double amount);

/* Puts "PLACE: " before the message of `error`, and returns false. */
__attribute__((format(printf, 2, 3))) bool pollyufc_fail_in(struct pollyufc_error *error,
                                                            const char *place_format, ...);

#endif
