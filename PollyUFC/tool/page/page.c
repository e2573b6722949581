/* Writes the page: web/page.html, with each {{name}} filled in. */
#include "tool/page/document.h"

#include "tool/support/output.h"

#include <string.h>

/* The build makes these from web/ and from the system's Chart.js. */
extern const char pollyufc_page_markup[], pollyufc_page_style[], pollyufc_page_script[],
    pollyufc_page_library[];

/* In JSON a '<' lies only within strings. Without it, no text can end the script element. */
static int json_escape(const char *json, size_t length, void *file) {
  const char *end = json + length;
  for (const char *bracket; (bracket = memchr(json, '<', end - json)); json = bracket + 1) {
    fwrite(json, 1, bracket - json, file);
    fputs("\\u003c", file);
  }
  fwrite(json, 1, end - json, file);
  return 0;
}

static void data_write(const struct pollyufc_document *document, FILE *file) {
  json_auto_t *data =
      json_pack("{sO sO sO sO sO sO}", "settings", document->settings, "skipped", document->skipped,
                "traces", document->traces, "sweeps", document->sweeps, "benchmarks",
                document->benchmarks, "proofs", document->proofs);
  json_dump_callback(data, json_escape, file, JSON_COMPACT | JSON_REAL_PRECISION(9));
}

static void slot_write(const struct pollyufc_document *document, const char *slot, FILE *file) {
  if (g_str_has_prefix(slot, "{{data}}"))
    data_write(document, file);
  else if (g_str_has_prefix(slot, "{{rows}}"))
    json_escape(document->rows->str, document->rows->len, file);
  else if (g_str_has_prefix(slot, "{{details}}"))
    json_escape(document->details->str, document->details->len, file);
  else if (g_str_has_prefix(slot, "{{style}}"))
    fputs(pollyufc_page_style, file);
  else if (g_str_has_prefix(slot, "{{library}}"))
    fputs(pollyufc_page_library, file);
  else
    fputs(pollyufc_page_script, file);
}

static void markup_write(const struct pollyufc_document *document, FILE *file) {
  const char *rest = pollyufc_page_markup;
  for (const char *slot; (slot = strstr(rest, "{{")); rest = strstr(slot, "}}") + 2) {
    fwrite(rest, 1, slot - rest, file);
    slot_write(document, slot, file);
  }
  fputs(rest, file);
}

bool pollyufc_document_write_page(const struct pollyufc_document *document, const char *path,
                                  struct pollyufc_error *error) {
  g_autofree char *text = NULL;
  size_t length;
  FILE *file = open_memstream(&text, &length);
  if (file)
    markup_write(document, file);
  bool is_whole = file && !ferror(file);
  return file && fclose(file) == 0 && is_whole ? pollyufc_output_save(path, text, error)
                                               : pollyufc_fail(error, "out of memory");
}
