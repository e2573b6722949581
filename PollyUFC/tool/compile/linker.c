#include "tool/compile/linker.h"

#include <stdlib.h>

/* The real path of a program, which is sought in `folder` first, as the driver does. */
static char *program_find(const char *folder, const char *name) {
  g_autofree char *beside = g_build_filename(folder, name, NULL);
  bool is_beside = !strchr(name, '/') && g_file_test(beside, G_FILE_TEST_IS_EXECUTABLE);
  g_autofree char *path = g_find_program_in_path(is_beside ? beside : name);
  return path ? realpath(path, NULL) : NULL;
}

/* Another LLD than the compiler's own may have another LLVM in it. mold takes only one plugin, and
 * under `mold -run` it stands in for any linker. */
const char *pollyufc_linker_plugin_option(const char *compiler, const struct pollyufc_line *line) {
  g_autofree char *real = realpath(compiler, NULL);
  if (!real || line->has_tool_folder || getenv("COMPILER_PATH") || getenv("MOLD_PATH"))
    return NULL;
  g_autofree char *folder = g_path_get_dirname(real);
  const char *name = line->linker_path ? line->linker_path : line->linker ? line->linker : "ld";
  g_autofree char *linker = program_find(folder, name);
  g_autofree char *own = g_build_filename(folder, "lld", NULL);
  if (g_strcmp0(linker, own) == 0)
    return "--load-pass-plugin";
  bool is_gnu = linker && g_regex_match_simple("[/-]ld\\.(bfd|gold)$", linker, G_REGEX_RAW, 0);
  return is_gnu ? "-plugin" : NULL;
}
