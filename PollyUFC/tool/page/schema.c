#include "tool/page/schema.h"

#include "tool/support/cli.h"

#include <math.h>
#include <string.h>

bool pollyufc_fail_in(struct pollyufc_error *error, const char *place_format, ...) {
  va_list arguments;
  va_start(arguments, place_format);
  g_autofree char *place = g_strdup_vprintf(place_format, arguments);
  va_end(arguments);
  g_autofree char *cause = g_strdup(error->message);
  return pollyufc_fail(error, "%s: %s", place, cause);
}

static json_t *figure_make(double figure) {
  bool is_whole = fabs(figure) < 0x1p53 && figure == trunc(figure);
  return is_whole ? json_integer((json_int_t)figure) : json_real(figure);
}

static json_t *mismatch(struct pollyufc_error *error, const char *expected) {
  pollyufc_fail(error, "expected %s", expected);
  return NULL;
}

static json_t *texts_pick(json_t *list, struct pollyufc_error *error) {
  bool valid = json_is_array(list);
  for (size_t i = 0; i < json_array_size(list); i++)
    valid &= json_is_string(json_array_get(list, i));
  return valid ? json_incref(list) : mismatch(error, "a list of texts");
}

static json_t *figures_pick(json_t *object, struct pollyufc_error *error) {
  if (!json_is_object(object))
    return mismatch(error, "an object");
  json_auto_t *picked = json_object();
  const char *key;
  json_t *value;
  json_object_foreach(object, key, value) {
    if (!json_is_number(value) && !json_is_null(value))
      return mismatch(error, "numbers");
    json_object_set_new(picked, key,
                        json_is_null(value) ? json_null() : figure_make(json_number_value(value)));
  }
  return json_incref(picked);
}

static json_t *objects_pick(json_t *list, const struct pollyufc_field *fields,
                            struct pollyufc_error *error) {
  if (!json_is_array(list))
    return mismatch(error, "a list");
  json_auto_t *picked = json_array();
  for (size_t i = 0; i < json_array_size(list); i++) {
    json_t *item = pollyufc_schema_pick(json_array_get(list, i), fields, error);
    if (!item) {
      pollyufc_fail_in(error, "item %zu", i + 1);
      return NULL;
    }
    json_array_append_new(picked, item);
  }
  return json_incref(picked);
}

static json_t *value_pick(json_t *value, const struct pollyufc_field *field,
                          struct pollyufc_error *error) {
  switch (field->type) {
  case POLLYUFC_FIGURE:
    return json_is_number(value) ? figure_make(json_number_value(value))
                                 : mismatch(error, "a number");
  case POLLYUFC_TEXT:
    return json_is_string(value) ? json_incref(value) : mismatch(error, "text");
  case POLLYUFC_FLAG:
    return json_is_boolean(value) ? json_incref(value) : mismatch(error, "true or false");
  case POLLYUFC_TEXTS:
    return texts_pick(value, error);
  case POLLYUFC_FIGURES:
    return figures_pick(value, error);
  case POLLYUFC_OBJECT:
    return pollyufc_schema_pick(value, field->members, error);
  case POLLYUFC_OBJECTS:
    return objects_pick(value, field->members, error);
  }
  return NULL;
}

json_t *pollyufc_schema_pick(json_t *object, const struct pollyufc_field *fields,
                             struct pollyufc_error *error) {
  if (!json_is_object(object))
    return mismatch(error, "an object");
  json_auto_t *picked = json_object();
  for (const struct pollyufc_field *field = fields; field->key; field++) {
    json_t *value = json_object_get(object, field->key);
    if ((!value || json_is_null(value)) && !field->required) {
      json_object_del(object, field->key);
      continue;
    }
    json_t *copy = value_pick(value, field, error);
    if (!copy) {
      pollyufc_fail_in(error, "\"%s\"", field->key);
      return NULL;
    }
    json_object_set_new_nocheck(picked, field->key, copy);
    if (!field->members)
      json_object_del(object, field->key);
  }
  return json_incref(picked);
}

/* Adds the names of the values under `value`, whose own is `name`, as keys of `rest`. */
static void rest_collect(json_t *value, const char *name, const char *unshown, json_t *rest) {
  const char *key;
  json_t *member;
  size_t i;
  json_array_foreach(value, i, member) rest_collect(member, name, unshown, rest);
  json_object_foreach(value, key, member) {
    g_autofree char *word = g_strconcat(" ", key, " ", NULL);
    if (strchr(key, ' ') || !strstr(unshown, word)) {
      g_autofree char *inner = g_strconcat(name, *name ? "." : "", key, NULL);
      rest_collect(member, inner, unshown, rest);
    }
  }
  if (!json_is_array(value) && !json_is_object(value))
    json_object_set_new(rest, name, json_null());
}

void pollyufc_schema_name_rest(json_t *root, const char *unshown, const char *path) {
  enum { LISTED = 10 };
  json_auto_t *rest = json_object();
  rest_collect(root, "", unshown, rest);
  g_autoptr(GString) list = g_string_new(NULL);
  void *at = json_object_iter(rest);
  for (unsigned i = 0; at && i < LISTED; i++, at = json_object_iter_next(rest, at))
    g_string_append_printf(list, "%s'%.80s'", i ? ", " : "", json_object_iter_key(at));
  if (at)
    g_string_append_printf(list, " and %zu more", json_object_size(rest) - LISTED);
  if (list->len)
    pollyufc_complain("%s: passing over these unknown keys: %s", path, list->str);
}

void pollyufc_figure_set(json_t *object, const char *key, double figure) {
  if (isfinite(figure))
    json_object_set_new(object, key, figure_make(figure));
}

void pollyufc_figure_add(json_t *object, const char *key, double amount) {
  pollyufc_figure_set(object, key, json_number_value(json_object_get(object, key)) + amount);
}
