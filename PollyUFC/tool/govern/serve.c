/* pollyufc serve, and pollyufc restore */
#include "protocol/spawn.h"
#include "tool/commands.h"
#include "tool/support/cli.h"
#include "tool/support/prefix.h"

#include <errno.h>
#include <unistd.h>

int pollyufc_governor_main(int argc, char **argv) {
  g_autofree char *command = pollyufc_executable_path();
  g_autofree char *folder = g_path_get_dirname(command);
  g_autofree char *program = g_build_filename(folder, POLLYUFC_GOVERNOR_PROGRAM, NULL);
  g_autofree char **arguments = g_new0(char *, argc + 2);
  arguments[0] = program;
  memcpy(arguments + 1, argv, argc * sizeof *argv);
  execv(program, arguments);
  fprintf(stderr, "pollyufc %s: cannot run %s: %s\n", argv[0], program, g_strerror(errno));
  return POLLYUFC_EXIT_FAILURE;
}
