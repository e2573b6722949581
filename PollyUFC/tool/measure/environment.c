#include "tool/measure/environment.h"

#include "tool/support/cli.h"
#include "tool/support/prefix.h"

#include <pwd.h>
#include <string.h>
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

static void variable_prepend(const char *name, const char *value) {
  const char *old = g_getenv(name);
  g_autofree char *joined = g_strjoin(":", value, old && *old ? old : NULL, NULL);
  g_setenv(name, joined, TRUE);
}

/* It comes first, so that it sees the calls to a BLAS or a profiler that is preloaded too. ASan
 * would refuse to come second. LD_PRELOAD cannot hold a space, but the search path can. */
bool pollyufc_environment_preload(struct pollyufc_error *error) {
  g_autofree char *path = pollyufc_prefix_path("lib/libPollyUFCPreload.so");
  if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
    return pollyufc_fail(error, "--preload needs %.400s, which is not installed", path);
  if (strchr(path, ':'))
    return pollyufc_fail(error, "%.400s cannot be preloaded: its path has a colon", path);
  g_autofree char *folder = g_path_get_dirname(path), *name = g_path_get_basename(path);
  if (strchr(path, ' '))
    variable_prepend("LD_LIBRARY_PATH", folder);
  variable_prepend("LD_PRELOAD", strchr(path, ' ') ? name : path);
  variable_prepend("ASAN_OPTIONS", "verify_asan_link_order=0");
  return true;
}
