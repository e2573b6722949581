#include "tool/compile/name.h"

#include "tool/commands.h"

#include <errno.h>
#include <glib.h>
#include <sys/auxv.h>

enum { MOST_LINKS = 40 };

static const struct {
  const char *name;
  const char *command;
} wrappers[] = {
    {"pollyufc-clang", "cc"},
    {"pollyufc-clang++", "c++"},
    {"pollyufc-flang", "fc"},
    {"pollyufc-cc", "cc"},
    {"pollyufc-c++", "c++"},
    {"pollyufc-fc", "fc"},
    {"pollyufc-clang-scan-deps", "scan-deps"},
};

static const char *name_command(const char *path) {
  g_autofree char *name = g_path_get_basename(path);
  for (size_t i = 0; i < G_N_ELEMENTS(wrappers); i++)
    if (g_str_equal(wrappers[i].name, name))
      return wrappers[i].command;
  return NULL;
}

static const char *link_command(const char *path, unsigned links_left) {
  const char *command = name_command(path);
  g_autofree char *destination = !command && links_left ? g_file_read_link(path, NULL) : NULL;
  if (!destination)
    return command;
  g_autofree char *folder = g_path_get_dirname(path);
  g_autofree char *beside = g_build_filename(folder, destination, NULL);
  return link_command(g_path_is_absolute(destination) ? destination : beside, links_left - 1);
}

const char *pollyufc_wrapper_command(const char *path) { return link_command(path, MOST_LINKS); }

const char *pollyufc_wrapper_started(void) {
  const char *command = name_command(program_invocation_name);
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel passes the path as an integer.
  const char *path = (const char *)getauxval(AT_EXECFN);
  return command || !path ? command : pollyufc_wrapper_command(path);
}
