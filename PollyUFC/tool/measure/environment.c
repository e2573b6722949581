#include "tool/measure/environment.h"

#include "tool/support/cli.h"

#include <pwd.h>
#include <unistd.h>

char *pollyufc_sudo_user_profile(void) {
  const char *name = g_getenv("SUDO_USER");
  const struct passwd *user = name ? getpwnam(name) : NULL;
  g_autofree char *folder = user ? g_build_filename(user->pw_dir, ".config/pollyufc", NULL) : NULL;
  g_autofree char *path = user ? g_build_filename(folder, "machine.ini", NULL) : NULL;
  return path && access(path, R_OK) == 0 && !g_str_equal(folder, pollyufc_host_get().user_folder)
             ? g_steal_pointer(&path)
             : NULL;
}

bool pollyufc_environment_prepare(bool simulate, const char *machine,
                                  struct pollyufc_settings *settings,
                                  struct pollyufc_error *error) {
  if (simulate)
    g_setenv("POLLYUFC_BACKEND", "simulate", TRUE);
  if (machine)
    g_setenv("POLLYUFC_MACHINE", machine, TRUE);
  if (!pollyufc_settings_read(settings, error))
    return false;
  g_autofree char *hidden = settings->has_machine ? NULL : pollyufc_sudo_user_profile();
  if (hidden)
    pollyufc_complain("under sudo your own profile is not found; give --machine %s", hidden);
  return true;
}
