#include "tool/measure/environment.h"

#include "tool/support/cli.h"

#include <pwd.h>
#include <unistd.h>

/* sudo drops the variables and changes HOME. Root reads another user's file only when asked to. */
static void hidden_profile_name(void) {
  const char *name = g_getenv("SUDO_USER");
  const struct passwd *user = name ? getpwnam(name) : NULL;
  if (!user)
    return;
  g_autofree char *folder = g_build_filename(user->pw_dir, ".config", "pollyufc", NULL);
  g_autofree char *path = g_build_filename(folder, "machine.ini", NULL);
  if (access(path, R_OK) == 0 && !g_str_equal(folder, pollyufc_host_get().user_folder))
    pollyufc_complain("under sudo the profile of %s is not found; give --machine %s", name, path);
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
  if (!settings->has_machine)
    hidden_profile_name();
  return true;
}
