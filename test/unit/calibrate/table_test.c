/* CSV files, through the reader of sweeps. */
#include "../roofline/check.h"
#include "tool/formats/sweep.h"

#include <glib/gstdio.h>

static GPtrArray *sweeps_from(const char *text, struct pollyufc_error *error) {
  g_autofree char *path = NULL;
  g_close(g_file_open_tmp("pollyufc-XXXXXX.csv", &path, NULL), NULL);
  g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL);
  GPtrArray *sweeps = pollyufc_sweeps_read(path, error);
  g_remove(path);
  return sweeps;
}

static void a_spreadsheets_file_reads_as_a_clean_one(void **state) {
  (void)state;
  static const char *const texts[] = {
      "format,program,uncore_khz,seconds,joules\n1,a b,1200000,1.25,1500.5\n1,a b,2400000,1,\n",
      "\xEF\xBB\xBFJoules;Seconds;Uncore GHz;Program\r\n1500,5;1,250;1,2;a b\r\n;1;2,4;a "
      "b\r\n;;;\r\n",
      "sep=;\nuncore_khz;seconds;joules;program\n1.200.000;1,250;1.500,5;a b\n2.400.000;1;#N/A;\n",
      "My sweep\n\nuncore_mhz\tseconds\tjoules\tprogram\r2400\t1\tn/a\ta b\r1200\t1.25\t1500.5\ta "
      "b",
      ("\"uncore_khz\", seconds, joules, program,\n\"1,200,000\", 1.250, \"1,500.5\", \"a b\",\n"
       "# a note\nuncore_khz,seconds,joules,program\n2.4E+06,1,,a b\n"),
      ("uncore_ghz,seconds,joules,program\n1.2,9,9000,a b\n1.2,1.25,1500.5,a b\n1.2,1.1,1,a b\n"
       "2.4,1,,a b\n"),
  };
  for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
    struct pollyufc_error error;
    g_autoptr(GPtrArray) sweeps = sweeps_from(texts[i], &error);
    if (!sweeps)
      fail_msg("%zu: %s", i, error.message);
    const struct pollyufc_sweep *sweep = sweeps->pdata[0];
    assert_int_equal(sweeps->len, 1);
    assert_string_equal(sweep->program, "a b");
    assert_int_equal(sweep->count, 2);
    assert_int_equal(sweep->points[0].uncore_khz, 1200000);
    assert_near(sweep->points[0].seconds, 1.25);
    assert_near(sweep->points[0].joules, 1500.5);
    assert_int_equal(sweep->points[1].uncore_khz, 2400000);
    assert_true(isnan(sweep->points[1].joules));
  }
}

static void a_broken_file_names_line_and_cause(void **state) {
  (void)state;
  static const char *const cases[][2] = {
      {"", "no header row with a column 'uncore_khz'"},
      {"uncore_khz,joules\n1200000,1\n", "no column 'seconds'"},
      {"uncore_khz,seconds\n", "no points below the header"},
      {"uncore_khz,seconds,Seconds\n", ":1: two columns are called 'Seconds'"},
      {"uncore_khz,seconds\n\n1200000,fast\n", ":3: seconds is 'fast', which is not a number"},
      {"uncore_khz,seconds\n1200000,1,5\n", ":2: the row has 3 cells, and the header 2"},
      {"uncore_khz;seconds\n1200000;1,234\n", ":2: seconds is '1,234', which may have a decimal"},
      {"uncore_khz,seconds\n1.2,1\n", ":2: the frequency '1.2' is not from 0.1 to 12.7 GHz"},
      {"uncore_khz,seconds\n1200000,-1\n", ":2: the time '-1' must be a positive number"},
      {"uncore_khz,seconds,joules\n1200000,1,0\n", ":2: the energy '0' must be"},
      {"uncore_khz,seconds\n1200000,\"1\n", "a quoted cell is never closed"},
      {"format,uncore_khz,seconds\n2,1200000,1\n",
       "this is format 2, and this release reads up to format 1"},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
    struct pollyufc_error error;
    assert_null(sweeps_from(cases[i][0], &error));
    assert_mentions(&error, cases[i][1]);
  }
  struct pollyufc_error error;
  g_autofree char *huge = g_strnfill((4 << 20) + 1, '1');
  assert_null(sweeps_from(huge, &error));
  assert_mentions(&error, "larger than the limit of 4 MiB");
}

static void a_programs_name_stays_text(void **state) {
  (void)state;
  static const char *const names[][2] = {
      {"=1+1", "\n1,'=1+1,"}, {"'a", "\n1,''a,"},        {"a,\"b\"\nc", "\n1,\"a,\"\"b\"\"\nc\","},
      {"-x", "\n1,'-x,"},     {"uncore_khz", "\n1,unc"},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
    struct pollyufc_sweep sweep = {.program = (char *)names[i][0],
                                   .is_simulated = true,
                                   .threads = 4,
                                   .dram_bytes = 1e9,
                                   .chosen_khz = 1200000,
                                   .has_policy = i % 2,
                                   .policy = {POLLYUFC_OBJECTIVE_PERFORMANCE, 2.5},
                                   .count = 1,
                                   .points = {{1200000, 0.5, NAN}}};
    g_autofree char *text = pollyufc_sweep_format(&sweep);
    assert_non_null(strstr(text, names[i][1]));
    struct pollyufc_error error;
    g_autoptr(GPtrArray) sweeps = sweeps_from(text, &error);
    assert_non_null(sweeps);
    g_autofree char *again = pollyufc_sweep_format(sweeps->pdata[0]);
    assert_string_equal(again, text);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_spreadsheets_file_reads_as_a_clean_one),
      cmocka_unit_test(a_broken_file_names_line_and_cause),
      cmocka_unit_test(a_programs_name_stays_text),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
