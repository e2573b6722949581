#include "check.h"
#include "model/core/family.h"

#include <ctype.h>
#include <locale.h>

enum { TEXT_BYTES = 4096 };

/* The paper's profile with one piece replaced. */
static const char *profile_with(const char *old, const char *new) {
  static char text[TEXT_BYTES];
  const char *whole = PAPER_PROFILE, *place = strstr(whole, old);
  assert_non_null(place);
  snprintf(text, sizeof text, "%.*s%s%s", (int)(place - whole), whole, new, place + strlen(old));
  return text;
}

static void assert_same_profile(const struct pollyufc_machine *a,
                                const struct pollyufc_machine *b) {
  char *first = pollyufc_machine_format(a), *second = pollyufc_machine_format(b);
  assert_string_equal(first, second);
  free(first);
  free(second);
}

static void units_and_notes_are_read(void **state) {
  (void)state;
  struct pollyufc_machine machine =
      machine_parsed(profile_with("size = 1M", "size = 1.25 MiB (Published: a (good) book)\n"
                                               "inclusion = Victim (measured)"));
  assert_int_equal(machine.hierarchy.level_count, 2);
  assert_int_equal(machine.hierarchy.levels[1].bytes, 1310720);
  assert_int_equal(machine.hierarchy.levels[1].inclusion, POLLYUFC_INCLUSION_VICTIM);
  assert_int_equal(machine.uncore_step_khz, 250000);
  assert_near(machine.change_seconds, 0.001);
  assert_near(pollyufc_curve_watts(&machine.power.uncore_busy_watts, 1500000), 15);
  assert_int_equal(pollyufc_machine_count_basis(&machine, POLLYUFC_BASIS_PUBLISHED), 1);
  assert_int_equal(pollyufc_machine_count_basis(&machine, POLLYUFC_BASIS_MEASURED), 1);
  assert_int_equal(pollyufc_machine_count_basis(&machine, POLLYUFC_BASIS_ASSUMED), 20);
}

static void letter_case_does_not_count(void **state) {
  (void)state;
  char text[] = PAPER_PROFILE;
  for (char *c = text; *c; c++)
    *c = (char)toupper(*c);
  struct pollyufc_machine upper = machine_parsed(text);
  struct pollyufc_machine plain = machine_parsed(profile_with("paper", "PAPER"));
  assert_same_profile(&upper, &plain);
}

static void a_broken_profile_names_line_and_cause(void **state) {
  (void)state;
  static const char *const cases[][3] = {
      {"cores = 4", "cors = 4", "p.ini:3: unknown key 'cors' in [machine]; choose from name, "},
      {"cores = 4", "cores = 4.5", "p.ini:3: cores is '4.5', but must be a whole number"},
      {"cores = 4", "cores = 0", "p.ini:3: cores is '0', but must be a number from 1 to"},
      {"cores = 4\n", "", "p.ini: [machine] lacks the key 'cores'"},
      {"cores = 4", "cores = 4 (guessed)", "p.ini:3: unknown basis 'guessed'; choose from assumed"},
      {"[core]", "[cpu]", "p.ini:6: unknown section [cpu]; choose from machine, core, uncore, "},
      {"overlap = 0", "overlap = nan", "p.ini:9: overlap is 'nan'"},
      {"min_ghz = 1", "min_ghz = 3", "p.ini:11: min_ghz is above max_ghz"},
      {"min_ghz = 1", "min_ghz = 1200", "p.ini:11: min_ghz is '1200'"},
      {"1:10, 2:20", "2:10, 1:20", "p.ini:19: the frequencies of uncore_busy_watts must rise"},
      {"1:10, 2:20", "1:10,5, 2:20", "p.ini:19: uncore_busy_watts has '5' where a point"},
      {"size = 1M", "size = big", "p.ini:25: size is 'big', but must be a size such as 32K"},
      {"ways = 16", "ways = 7", "p.ini:25: L2's 1048576 bytes"},
      {"[L2]", "[L3]", "p.ini: [L2] lacks the key 'size'"},
      {"ways = 8", "indexing = odd", "p.ini:22: indexing is 'odd'; choose from modulo, hashed"},
      {"cores = 4", "new_key = 4\nformat = 2",
       "p.ini:4: this is format 2, and this release reads up to format 1"},
  };
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    struct pollyufc_machine machine;
    struct pollyufc_error error;
    assert_false(
        pollyufc_machine_parse(profile_with(cases[i][0], cases[i][1]), "p.ini", &machine, &error));
    assert_mentions(&error, cases[i][2]);
  }
}

static void built_in_profiles_name_their_sources_and_write_back(void **state) {
  (void)state;
  unsigned count = 0;
  for (; pollyufc_machine_built_in_name(count); count++) {
    struct pollyufc_machine machine = machine_named(pollyufc_machine_built_in_name(count));
    assert_string_equal(machine.name, pollyufc_machine_built_in_name(count));
    assert_string_equal(machine.doubt, "");
    assert_int_equal(pollyufc_core_family_find(machine.name),
                     pollyufc_core_family_find(machine.cpu));
    for (unsigned i = 0; i < POLLYUFC_MAX_CONSTANTS; i++)
      assert_true(machine.provenance[i].basis <= POLLYUFC_BASIS_ASSUMED ||
                  machine.provenance[i].source[0]);
    char *text = pollyufc_machine_format(&machine);
    struct pollyufc_machine reread = machine_parsed(text);
    free(text);
    assert_same_profile(&machine, &reread);
    assert_near(reread.socket_flops_per_second, machine.socket_flops_per_second);
  }
  assert_int_equal(count, 17);
}

static void what_has_no_effect_is_named(void **state) {
  (void)state;
  static const char *const cases[][2] = {
      {"cpu = icelake-sp", ""},
      {"cpu = Gracemont", ""},
      {"cpu = lunarlake", ""},
      {"cpu = znver1", ""},
      {"cpu = icelak", ":3: cpu 'icelak' has no scheduling model"},
      {"cpuid = GenuineIntel-6-55, GenuineIntel-6-143",
       ":3: cpuid 'GenuineIntel-6-143' matches no"},
      {"cpuid = AuthenticAMD-25-A0-AF", ":3: cpuid 'AuthenticAMD-25-A0-AF' matches no"},
      {"[uncalibrated]", ":3: the section [uncalibrated] has no keys"},
      {"[L4]", ":3: the section [L4] has no keys"},
      {"[L1]\nsocket_gb_per_s = 1.2:9 ; 2.4:14", ":4: socket_gb_per_s has one point"},
  };
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    char text[4096];
    snprintf(text, sizeof text, "[machine]\nname = n\n%s\n[machine]\n%s", cases[i][0],
             strstr(PAPER_PROFILE, "cores"));
    struct pollyufc_machine machine = machine_parsed(text);
    assert_non_null(strstr(machine.doubt, cases[i][1]));
    assert_int_equal(!*machine.doubt, !*cases[i][1]);
  }
}

static void the_hosts_locale_changes_nothing(void **state) {
  (void)state;
  struct pollyufc_machine plain = machine_named("skylake-sp");
  if (!setlocale(LC_ALL, "de_DE.UTF-8"))
    skip();
  struct pollyufc_machine local = machine_named("skylake-sp");
  char *text = pollyufc_machine_format(&local);
  setlocale(LC_ALL, "C");
  assert_non_null(strstr(text, "clock_ghz = 2.4 "));
  free(text);
  assert_same_profile(&plain, &local);
}

static void other_caches_keep_the_first_and_last_speeds(void **state) {
  (void)state;
  static const char *const shapes[] = {"32K:8", "32K:8,1M:16", "32K:8,256K:8,1M:16,8M:16"};
  const struct pollyufc_machine old = machine_named("skylake-sp");
  for (size_t i = 0; i < 3; i++) {
    struct pollyufc_machine machine = old;
    struct pollyufc_hierarchy hierarchy;
    struct pollyufc_error error;
    assert_true(pollyufc_hierarchy_parse(shapes[i], &hierarchy, &error));
    pollyufc_machine_set_hierarchy(&machine, &hierarchy);
    assert_near(machine.speeds[0].core_bytes_per_second.values[0], 255.9e9);
    assert_near(machine.speeds[POLLYUFC_DRAM].socket_bytes_per_second.values[0], 45.4e9);
    if (i > 0)
      assert_near(machine.speeds[hierarchy.level_count - 1].core_bytes_per_second.values[1], 24e9);
  }
}

static void a_job_may_have_only_part_of_the_last_cache(void **state) {
  (void)state;
  struct pollyufc_machine machine = machine_parsed(PAPER_PROFILE);
  assert_int_equal(pollyufc_machine_usable_caches(&machine).levels[1].bytes, 1 << 20);
  machine = machine_parsed(PAPER_PROFILE "[machine]\nlast_cache_share = 0.25\n");
  assert_int_equal(pollyufc_machine_usable_caches(&machine).levels[1].bytes, 256 << 10);
  machine.last_cache_share = 0.001;
  struct pollyufc_hierarchy usable = pollyufc_machine_usable_caches(&machine);
  assert_int_equal(usable.levels[1].bytes, 32 << 10);
  pollyufc_machine_set_hierarchy(&machine, &usable);
  assert_near(machine.last_cache_share, 1);
}

static void delays_grow_below_a_curve_and_stay_above_it(void **state) {
  (void)state;
  struct pollyufc_curve curve = {2, {1000000, 2000000}, {3, 2}};
  assert_near(pollyufc_curve_seconds(&curve, 500000), 5);
  assert_near(pollyufc_curve_seconds(&curve, 1600000), 2.25);
  assert_near(pollyufc_curve_seconds(&curve, 4000000), 2);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(units_and_notes_are_read),
      cmocka_unit_test(letter_case_does_not_count),
      cmocka_unit_test(a_broken_profile_names_line_and_cause),
      cmocka_unit_test(built_in_profiles_name_their_sources_and_write_back),
      cmocka_unit_test(what_has_no_effect_is_named),
      cmocka_unit_test(the_hosts_locale_changes_nothing),
      cmocka_unit_test(other_caches_keep_the_first_and_last_speeds),
      cmocka_unit_test(a_job_may_have_only_part_of_the_last_cache),
      cmocka_unit_test(delays_grow_below_a_curve_and_stay_above_it),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
