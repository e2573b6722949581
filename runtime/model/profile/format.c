/* From a machine to the text of a profile. */
#include "model/profile/keys.h"

#include <inttypes.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>

/* Writes a text so that it stays on its line and starts no comment. */
static void text_write(FILE *out, const char *text) {
  for (; *text; text++)
    fputc(strchr("\r\n;#", *text) ? ' ' : *text, out);
}

static void bytes_write(FILE *out, uint64_t bytes) {
  const char *const *unit = (const char *const[]){"", "K", "M", "G"};
  for (unsigned power = 0; power < 3 && bytes % 1024 == 0; power++, unit++)
    bytes /= 1024;
  fprintf(out, "%" PRIu64 "%s", bytes, *unit);
}

static void curve_write(FILE *out, const struct pollyufc_curve *curve, double scale) {
  for (unsigned i = 0; i < curve->count; i++) {
    if (curve->count > 1)
      fprintf(out, "%s%.7g:", i ? ", " : "", curve->khz[i] / 1e6);
    fprintf(out, "%.5g", curve->values[i] / scale);
  }
}

static void value_write(FILE *out, const struct pollyufc_key *key, const void *field) {
  switch (key->type) {
  case POLLYUFC_KEY_TEXT:
    text_write(out, field);
    break;
  case POLLYUFC_KEY_FLAG:
    fputs("yes", out);
    break;
  case POLLYUFC_KEY_COUNT:
  case POLLYUFC_KEY_KHZ:
    fprintf(out, "%.10g", *(const uint32_t *)field / key->scale);
    break;
  case POLLYUFC_KEY_BYTES:
    bytes_write(out, *(const uint64_t *)field);
    break;
  case POLLYUFC_KEY_NUMBER:
    fprintf(out, "%.5g", *(const double *)field / key->scale);
    break;
  case POLLYUFC_KEY_CURVE:
    curve_write(out, field, key->scale);
    break;
  case POLLYUFC_KEY_INDEXING:
    fputs(pollyufc_key_choices(key)[*(const enum pollyufc_indexing *)field], out);
    break;
  case POLLYUFC_KEY_INCLUSION:
    fputs(pollyufc_key_choices(key)[*(const enum pollyufc_inclusion *)field], out);
    break;
  }
}

static void provenance_write(FILE *out, const struct pollyufc_provenance *provenance) {
  if (provenance->basis == POLLYUFC_BASIS_NONE)
    return;
  fprintf(out, " (%s%s", pollyufc_basis_name(provenance->basis), provenance->source[0] ? ": " : "");
  text_write(out, provenance->source);
  fputc(')', out);
}

/* An optional constant is written only if it has a basis; otherwise it has its default. */
static bool key_is_set(const struct pollyufc_key *key, const void *field,
                       enum pollyufc_basis basis) {
  if (key->type == POLLYUFC_KEY_TEXT)
    return key->required || *(const char *)field;
  if (key->type == POLLYUFC_KEY_FLAG)
    return *(const bool *)field;
  return key->required || basis != POLLYUFC_BASIS_NONE;
}

static void machine_write(FILE *out, const struct pollyufc_machine *machine) {
  const char *section = "machine";
  fprintf(out, "[%s]\nformat = %d\n", section, POLLYUFC_PROFILE_FORMAT);
  for (unsigned i = 0; i < pollyufc_key_count(); i++) {
    struct pollyufc_key key = pollyufc_key_get(i);
    const void *field = (const char *)machine + key.offset;
    if (!pollyufc_key_applies(&key, machine) ||
        !key_is_set(&key, field, machine->provenance[i].basis))
      continue;
    if (strcmp(section, key.section) != 0)
      fprintf(out, "\n[%s]\n", key.section);
    section = key.section;
    fprintf(out, "%s = ", key.name);
    value_write(out, &key, field);
    provenance_write(out, &machine->provenance[i]);
    fputc('\n', out);
  }
}

char *pollyufc_machine_format(const struct pollyufc_machine *machine) {
  char *text;
  size_t length;
  FILE *out = open_memstream(&text, &length);
  if (!out)
    return NULL;
  locale_t c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0), host_locale = uselocale(c_locale);
  machine_write(out, machine);
  uselocale(host_locale);
  freelocale(c_locale);
  if (fclose(out) == 0)
    return text;
  free(text);
  return NULL;
}
