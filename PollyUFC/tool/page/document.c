/* Finds the input files, tells their kinds apart by their contents, and checks their formats. */
#include "tool/page/document.h"

#include "support/file.h"
#include "tool/formats/trace.h"
#include "tool/page/schema.h"
#include "tool/support/cli.h"

#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { NEWEST_FORMAT = 1 };

#define KINDS "compile report, trace, sweep or benchmark result"

struct walk {
  struct pollyufc_document *document;
  GHashTable *seen; /* Real paths: nothing counts twice, and a cycle of links ends. */
  unsigned files_read;
};

static bool format_check(const json_t *header, struct pollyufc_error *error) {
  double format = pollyufc_figure_at(header, "format");
  if (format > NEWEST_FORMAT)
    return pollyufc_fail(error, "has format %g, and pollyufc %s reads up to format %d: upgrade it",
                         format, POLLYUFC_VERSION, NEWEST_FORMAT);
  return format == NEWEST_FORMAT || pollyufc_fail(error, "has no valid \"format\"");
}

/* Each kind of JSON input, with the keys that its writer has and the page does not show. */
static const struct kind {
  const char *name;
  bool (*add)(struct pollyufc_document *document, const char *path, json_t *root,
              struct pollyufc_error *error);
  const char *unshown;
} kinds[] = {
    {"trace", pollyufc_document_add_trace,
     " ph name cat pid tid ts s format machine backend simulated capping reason rank uncalibrated"
     " uncore_min_khz uncore_max_khz simulated_outside_watts complete sizes threads model_cap_khz"
     " predicted_joules warm estimated sizes_vary simulated_seconds simulated_joules function file"
     " line phase source from_khz to_khz slowdown_percent displayTimeUnit seconds shares modelled"
     " learned waiting outside cap_asked cap_in_force predicted_outside_watts predicted_seconds"
     " kernel comparison job_cap max_slowdown_percent uncapped_seconds uncapped_joules "
     "peak_flops_per_second "
     "roof_bytes_per_second "},
    {"report", pollyufc_document_add_report,
     " format kind source routine figures cores phase_count per_thread core_seconds core_time note"
     " statements analysis_seconds "},
    {"bench", pollyufc_document_add_benchmark,
     " format kind fingerprint runtime_sizes defines arguments reference cpus output output_hash"
     " samples cycles cache_references branches branch_misses slots retiring_slots frontend_slots"
     " backend_slots "},
    {"proof", pollyufc_document_add_proof,
     " format kind version profile objective max_slowdown_percent best chosen edp"
     " predicted_seconds predicted_joules "},
};

static bool json_add(struct pollyufc_document *document, const char *path, json_t *root,
                     bool *is_foreign, struct pollyufc_error *error) {
  json_t *events = json_is_array(root) ? root : json_object_get(root, "traceEvents");
  const json_t *header = pollyufc_traces_header(events);
  header = header ? header : pollyufc_traces_run(events);
  const char *name = header ? "trace" : pollyufc_text_at(root, "kind");
  if (!*name && json_object_get(root, "format") && json_object_get(root, "regions"))
    name = "report";
  /* Only its header makes a file a trace. */
  for (const struct kind *kind = kinds + !header; kind < kinds + G_N_ELEMENTS(kinds); kind++) {
    if (!g_str_equal(name, kind->name))
      continue;
    if (!format_check(header ? header : root, error) ||
        !kind->add(document, path, header ? events : root, error))
      return false;
    pollyufc_schema_name_rest(root, kind->unshown, path);
    return true;
  }
  *is_foreign = true;
  return pollyufc_fail(error, "is not a " KINDS " of PolyUFC");
}

static bool text_add(struct pollyufc_document *document, const char *path, const char *text,
                     size_t length, bool *is_foreign, struct pollyufc_error *error) {
  json_error_t cause;
  json_auto_t *root = json_loadb(text, length, JSON_DECODE_INT_AS_REAL, &cause);
  if (root)
    return json_add(document, path, root, is_foreign, error);
  if (json_error_code(&cause) == json_error_premature_end_of_input)
    return pollyufc_fail(error, "is truncated: it ends at line %d", cause.line);
  return pollyufc_fail(error, "line %d: is not valid JSON: %s", cause.line, cause.text);
}

static bool path_has_extension(const char *path, const char *extension) {
  const char *dot = strrchr(path, '.');
  return dot && g_ascii_strcasecmp(dot + 1, extension) == 0;
}

/* A table is a sweep if it has a column of uncore frequencies. */
static bool file_add(struct pollyufc_document *document, const char *path, bool *is_foreign,
                     struct pollyufc_error *error) {
  POLLYUFC_AUTO_FILE file = {0};
  if (!pollyufc_file_read(path, SIZE_MAX, &file, error)) {
    *is_foreign =
        errno == EILSEQ && !path_has_extension(path, "json") && !path_has_extension(path, "csv");
    return false;
  }
  const char *text = file.text;
  size_t length = file.length;
  char first = text[strspn(text, " \t\r\n")];
  if (!length)
    return pollyufc_fail(error, "%s: is empty", path);
  if (first == '{' || first == '[')
    return text_add(document, path, text, length, is_foreign, error) ||
           pollyufc_fail_in(error, "%s", path);
  if (!path_has_extension(path, "json") &&
      g_regex_match_simple("uncore[^a-z,;\\t\\n]*[kmg]hz", text, G_REGEX_CASELESS | G_REGEX_RAW, 0))
    return pollyufc_document_add_sweep(document, path, error);
  *is_foreign = true;
  return pollyufc_fail(error, "%s: is not a " KINDS " of PolyUFC", path);
}

static bool walk_path(struct walk *walk, const char *path, bool is_named,
                      struct pollyufc_error *error);

static int name_compare(const void *a, const void *b) {
  return strcmp(*(char *const *)a, *(char *const *)b);
}

/* In the order of names, so that the same files give the same page. */
static bool walk_folder(struct walk *walk, const char *folder, struct pollyufc_error *error) {
  GError *cause = NULL;
  g_autoptr(GDir) dir = g_dir_open(folder, 0, &cause);
  if (!dir)
    return pollyufc_fail_with(error, cause);
  g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
  for (const char *name; (name = g_dir_read_name(dir));)
    if (name[0] != '.')
      g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
  g_ptr_array_sort(paths, name_compare);
  for (unsigned i = 0; i < paths->len; i++)
    if (!walk_path(walk, paths->pdata[i], false, error))
      return false;
  return true;
}

static bool walk_path(struct walk *walk, const char *path, bool is_named,
                      struct pollyufc_error *error) {
  bool is_folder = g_file_test(path, G_FILE_TEST_IS_DIR);
  bool is_data = (path_has_extension(path, "json") || path_has_extension(path, "csv")) &&
                 g_file_test(path, G_FILE_TEST_IS_REGULAR);
  if (!is_named && !is_folder && !is_data)
    return true;
  char *real = realpath(path, NULL);
  if (real && !g_hash_table_add(walk->seen, real))
    return true;
  if (is_folder)
    return walk_folder(walk, path, error);
  bool is_foreign = false;
  if (file_add(walk->document, path, &is_foreign, error))
    walk->files_read++;
  else if (is_foreign && !is_named)
    pollyufc_complain("passing over %s, which is not a " KINDS, path);
  else
    return false;
  return true;
}

static bool walk_inputs(struct walk *walk, const char *const *inputs,
                        struct pollyufc_error *error) {
  for (const char *const *input = inputs; *input; input++)
    if (!walk_path(walk, *input, true, error))
      return false;
  return walk->files_read || pollyufc_fail(error, "%s holds no " KINDS, inputs[0]);
}

struct pollyufc_document *pollyufc_document_read(const char *const *inputs, const char *source_dir,
                                                 struct pollyufc_error *error) {
  struct pollyufc_document *document = g_new(struct pollyufc_document, 1);
  *document = (struct pollyufc_document){
      .settings = json_array(),
      .rows = g_string_new(NULL),
      .details = g_string_new(NULL),
      .skipped = json_array(),
      .traces = json_array(),
      .sweeps = json_array(),
      .benchmarks = json_array(),
      .proofs = json_array(),
      .source_dir = source_dir,
  };
  g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, free, NULL);
  if (walk_inputs(&(struct walk){document, seen, 0}, inputs, error))
    return document;
  pollyufc_document_free(document);
  return NULL;
}

void pollyufc_document_free(struct pollyufc_document *document) {
  if (!document)
    return;
  json_decref(document->settings);
  g_string_free(document->rows, TRUE);
  g_string_free(document->details, TRUE);
  json_decref(document->skipped);
  json_decref(document->traces);
  json_decref(document->sweeps);
  json_decref(document->benchmarks);
  json_decref(document->proofs);
  g_free(document);
}
