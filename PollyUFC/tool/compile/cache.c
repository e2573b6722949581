#include "tool/compile/cache.h"

#include "tool/support/prefix.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

/* ccache sets this for the compiler, so that a second ccache behind it stands aside. */
bool pollyufc_cache_is_caller(void) { return getenv("CCACHE_DISABLE") != NULL; }

GStrv pollyufc_cache_dependencies(const struct pollyufc_line *line, const char *program) {
  g_autofree char *plugin = pollyufc_prefix_path("lib/libPollyUFC.so");
  const char *paths[] = {program, plugin, line->machine};
  g_autoptr(GStrvBuilder) files = g_strv_builder_new();
  for (size_t i = 0; i < G_N_ELEMENTS(paths); i++)
    if (paths[i] && g_file_test(paths[i], G_FILE_TEST_IS_REGULAR))
      g_strv_builder_add(files, paths[i]);
  return g_strv_builder_end(files);
}

/* The line marker is for ccache's direct mode, and the comment for its preprocessor mode. */
static void marker_print(FILE *out, const char *path, const char *stamp) {
  g_autoptr(GString) quoted = g_string_new(path);
  g_string_replace(quoted, "\\", "\\\\", 0);
  g_string_replace(quoted, "\"", "\\\"", 0);
  fprintf(out, "# 1 \"%s\"\n/* %s */\n", quoted->str, stamp);
}

static void file_stamp(FILE *out, const char *path) {
  g_autofree char *bytes = NULL;
  gsize length = 0;
  g_file_get_contents(path, &bytes, &length, NULL);
  g_autofree char *sum = g_compute_checksum_for_data(G_CHECKSUM_MD5, (guchar *)bytes, length);
  marker_print(out, path, sum);
}

bool pollyufc_cache_stamp(const struct pollyufc_line *line, const char *program,
                          struct pollyufc_error *error) {
  bool has_file = line->output && !g_str_equal(line->output, "-");
  FILE *out = has_file ? fopen(line->output, "a") : stdout;
  if (!out)
    return pollyufc_fail(error, "cannot write %s: %s", line->output, g_strerror(errno));
  g_auto(GStrv) files = pollyufc_cache_dependencies(line, program);
  for (char **file = files; *file; file++)
    file_stamp(out, *file);
  /* A hit would write no report. A file that cannot be read and a new stamp rule a hit out. */
  if (line->writes_report) {
    g_autofree char *unique = g_uuid_string_random();
    marker_print(out, "/dev/null/report", unique);
  }
  return (has_file ? fclose(out) : fflush(out)) == 0 ||
         pollyufc_fail(error, "cannot write the preprocessed source: %s", g_strerror(errno));
}
