#include "tool/support/prefix.h"

#include <errno.h>
#include <glib.h>

char *pollyufc_executable_path(void) {
  char *path = g_file_read_link("/proc/self/exe", NULL);
  return path ? path : g_canonicalize_filename(program_invocation_name, NULL);
}

char *pollyufc_prefix_path(const char *relative) {
  g_autofree char *executable = pollyufc_executable_path();
  g_autofree char *bin = g_path_get_dirname(executable);
  g_autofree char *prefix = g_path_get_dirname(bin);
  return g_build_filename(prefix, relative, NULL);
}
