#include "tool/measure/environment.h"

#include "tool/support/cli.h"

#include <pwd.h>
#include <unistd.h>

char *pollyufc_sudo_user_profile(void) {
  const char *name = g_getenv("SUDO_USER");
  const struct passwd *user = name ? getpwnam(name) : NULL;
  g_autofree char *folder = user ? g_build_filename(user->pw_dir, ".config/pollyufc", NULL) : NULL;
  struct pollyufc_host host = pollyufc_host_get();
  if (!folder || g_str_equal(folder, host.user_folder))
    return NULL;
  const char *stems[] = {host.cpuid, "machine"};
  for (size_t i = 0; i < G_N_ELEMENTS(stems); i++) {
    g_autofree char *path = g_strdup_printf("%s/%s.ini", folder, stems[i]);
    if (access(path, R_OK) == 0)
      return g_steal_pointer(&path);
  }
  return NULL;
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
