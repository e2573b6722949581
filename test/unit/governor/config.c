/* The operator's settings. */
#include "governor/config.h"
#include "test.h"

static struct pollyufc_config config;
static struct pollyufc_error error;

static void file_as_people_save_it_reads(void **state) {
  (void)state;
  assert_true(
      pollyufc_config_parse("\xef\xbb\xbf[Governor]\r\n\r\n  Lowest-Cap-kHz = 1500000 ; x\r\n"
                            "OBSERVE_ONLY = True\r\nallow_users = root,1007  12\r\n",
                            "a.ini", &config, &error));
  assert_int_equal(config.lowest_cap_khz, 1500000);
  assert_true(config.observe_only);
  assert_true(pollyufc_config_admits(&config, 1007, NULL, 0));
  assert_true(pollyufc_config_admits(&config, 12, NULL, 0));
  assert_false(pollyufc_config_admits(&config, 1008, NULL, 0));
}

static void key_on_the_headings_line_counts(void **state) {
  (void)state;
  assert_true(pollyufc_config_parse("[governor] observe_only = yes", "a.ini", &config, &error));
  assert_true(config.observe_only);
}

static void empty_list_admits_nobody(void **state) {
  (void)state;
  assert_true(pollyufc_config_parse("allow_groups =", "a.ini", &config, &error));
  assert_false(pollyufc_config_admits(&config, 1000, (gid_t[]){1000}, 1));
}

static void faults_name_the_line_and_the_cause(void **state) {
  (void)state;
  static const char *const cases[][2] = {
      {"\nlowest_cap = 1", "a.ini:2: unknown key 'lowest_cap'; the choices are"},
      {"lowest_cap_khz = 1200", "of kHz from 100000"},
      {"lowest_cap_khz = 1.2 GHz", "of kHz from 100000"},
      {"max_changes_per_second = 1", "max_changes_per_second"},
      {"hold_ms = 7.5", "whole number"},
      {"observe_only = perhaps", "perhaps"},
      {"allow_users = no-such-user", "there is no user 'no-such-user'"},
      {"skip_domains = uncore03; uncore04", "'uncore03;' is not the name of a domain"},
      {"skip_domains = \"uncore03\"", "is not the name of a domain"},
      {"[machine]\nhold_ms = 5", "unknown section [machine]"},
      {"format = 2", "2"},
      {"[observe_only]", "unknown section [observe_only]"},
      {"observe_only = yes\n[governor]\nobserve_only = no", "already set on line 1"},
      {"[governor] observe_only", "a.ini:1"},
      {"reserved_cpus = 0 - 3", "'-' is no CPU"},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
    assert_false(pollyufc_config_parse(cases[i][0], "a.ini", &config, &error));
    assert_contains(error.message, cases[i][1]);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(file_as_people_save_it_reads),
      cmocka_unit_test(key_on_the_headings_line_counts),
      cmocka_unit_test(empty_list_admits_nobody),
      cmocka_unit_test(faults_name_the_line_and_the_cause),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
