#include "tool/support/output.h"

#include <errno.h>
#include <glib.h>
#include <unistd.h>

bool pollyufc_output_check(const char *path, struct pollyufc_error *error) {
  if (!path[0] || g_file_test(path, G_FILE_TEST_IS_DIR))
    return pollyufc_fail(error, "cannot write '%s': a file's name is needed", path);
  g_autofree char *nearest = g_canonicalize_filename(path, NULL);
  while (access(nearest, W_OK) != 0) {
    if (errno != ENOENT)
      return pollyufc_fail(error, "cannot write %s: %s", path, g_strerror(errno));
    char *parent = g_path_get_dirname(nearest);
    g_free(nearest);
    nearest = parent;
  }
  return true;
}

bool pollyufc_output_save(const char *path, const char *text, struct pollyufc_error *error) {
  g_autofree char *folder = g_path_get_dirname(path);
  FILE *file = g_mkdir_with_parents(folder, 0755) == 0 ? fopen(path, "we") : NULL;
  bool is_written = file && fputs(text, file) >= 0;
  if ((file && fclose(file) != 0) || !is_written)
    return pollyufc_fail(error, "cannot write %s: %s", path, g_strerror(errno));
  return true;
}
