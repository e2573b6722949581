#include "check.h"

#include <unistd.h>

static void profile_write(const char *folder, const char *file, const char *name,
                          const char *cpuid) {
  char path[512];
  snprintf(path, sizeof path, "%s/%s", folder, file);
  if (!name) {
    unlink(path);
    return;
  }
  FILE *out = fopen(path, "w");
  assert_non_null(out);
  fprintf(out, "[machine]\nname = %s\ncpuid = %s\n%s", name, cpuid, strstr(PAPER_PROFILE, "cores"));
  fclose(out);
}

static void assert_found(const struct pollyufc_host *host, const char *name, const char *source) {
  struct pollyufc_machine machine;
  struct pollyufc_error error;
  if (!pollyufc_machine_find(host, &machine, &error))
    fail_msg("%s", error.message);
  assert_string_equal(machine.name, name);
  assert_string_equal(pollyufc_machine_source_name(machine.source), source);
  assert_int_equal(machine.uncalibrated, strcmp(source, "generic") == 0);
}

static void a_cpu_gets_its_built_in_profile_or_none(void **state) {
  (void)state;
  static const char *const cases[][3] = {
      {"GenuineIntel-6-55", "skylake-sp", "built-in"},
      {"GenuineIntel-6-BF", "raptorlake", "built-in"},
      {"AuthenticAMD-25-11", "genoa", "built-in"},
      {"GenuineIntel-6-CF", "emeraldrapids", "built-in"},
      {"GenuineIntel-6-AF", "sierraforest", "built-in"},
      {"GenuineIntel-6-DD", "clearwaterforest", "built-in"},
      {"GenuineIntel-6-AE", "graniterapids-d", "built-in"},
      {"GenuineIntel-6-56", "broadwell-de", "built-in"},
      {"GenuineIntel-6-6C", "icelake-d", "built-in"},
      {"AuthenticAMD-25-A0", "bergamo", "built-in"},
      {"AuthenticAMD-25-AF", "bergamo", "built-in"},
      {"AuthenticAMD-26-2", "turin", "built-in"},
      {"AuthenticAMD-26-10", "turin-dense", "built-in"},
      {"AuthenticAMD-26-20", "generic", "generic"},
      {"AuthenticAMD-25-1", "generic", "generic"},
      {"", "generic", "generic"},
  };
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    struct pollyufc_host host = {.site_folder = ""};
    snprintf(host.cpuid, sizeof host.cpuid, "%s", cases[i][0]);
    assert_found(&host, cases[i][1], cases[i][2]);
  }
}

static void calibrated_profiles_come_first(void **state) {
  (void)state;
  char site[] = "/tmp/pollyufc-site-XXXXXX";
  struct pollyufc_host host = {"GenuineIntel-6-55", "/tmp/pollyufc-user-XXXXXX", mkdtemp(site)};
  const char *user = mkdtemp(host.user_folder);
  profile_write(site, "machine.ini", "of-site", "");
  assert_found(&host, "of-site", "site");
  profile_write(user, "machine.ini", "of-login-node", "AuthenticAMD-25-11");
  assert_found(&host, "of-site", "site");
  profile_write(user, "machine.ini", "of-user", "AuthenticAMD-25-11, genuineintel-6-55");
  assert_found(&host, "of-user", "user");
  profile_write(user, "GenuineIntel-6-55.ini", "of-cpu", "");
  assert_found(&host, "of-cpu", "user");

  struct pollyufc_machine machine;
  struct pollyufc_error error;
  profile_write(user, "GenuineIntel-6-55.ini", "broken\nbroken", "");
  assert_false(pollyufc_machine_find(&host, &machine, &error));
  assert_mentions(&error, "GenuineIntel-6-55.ini:3: expected");

  profile_write(user, "GenuineIntel-6-55.ini", NULL, NULL);
  profile_write(user, "machine.ini", NULL, NULL);
  profile_write(site, "machine.ini", NULL, NULL);
  assert_int_equal(rmdir(site) + rmdir(user), 0);
}

static void the_users_folder_follows_xdg(void **state) {
  (void)state;
  setenv("HOME", "/home/u", 1);
  setenv("XDG_CONFIG_HOME", "", 1);
  assert_string_equal(pollyufc_host_get().user_folder, "/home/u/.config/pollyufc");
  setenv("XDG_CONFIG_HOME", "/c", 1);
  assert_string_equal(pollyufc_host_get().user_folder, "/c/pollyufc");
}

static void an_unknown_name_gets_the_choices(void **state) {
  (void)state;
  struct pollyufc_machine machine = machine_named("Skylake_SP");
  struct pollyufc_error error;
  assert_string_equal(machine.name, "skylake-sp");
  assert_false(pollyufc_machine_load("pentium", &machine, &error));
  assert_mentions(&error, "unknown machine 'pentium'; choose from bergamo, broadwell, ");
  assert_false(pollyufc_machine_load("/", &machine, &error));
  assert_mentions(&error, "/: Is a directory");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_cpu_gets_its_built_in_profile_or_none),
      cmocka_unit_test(calibrated_profiles_come_first),
      cmocka_unit_test(the_users_folder_follows_xdg),
      cmocka_unit_test(an_unknown_name_gets_the_choices),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
