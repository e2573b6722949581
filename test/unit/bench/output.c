#include "tool/bench/output.h"

#include <glib.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

static struct pollyufc_error difference;

static bool agree(const char *expected, const char *actual) {
  return pollyufc_outputs_agree(expected, actual, 1e-6, &difference);
}

static void numbers_may_differ_by_the_tolerance(void **state) {
  (void)state;
  assert_true(agree("A 1 2\n", "A  1.0000001\r\n2e0"));
  assert_false(agree("A\n1\n2\n", "A\n1\n2.0001\n"));
  assert_string_equal(difference.message, "line 3 has '2.0001' where the reference has '2'");
}

static void a_cancelled_element_is_judged_by_its_own_array(void **state) {
  (void)state;
  assert_true(agree("A 1 1e-17 1", "A 1 -3e-17 1"));
  assert_false(agree("A 1e9 1e9 B 1e-3 1e-3", "A 1e9 1e9 B 1e-3 2e-3"));
  assert_false(agree("A 0 0", "A 0 1e-30"));
}

static void words_and_lengths_must_be_the_same(void **state) {
  (void)state;
  assert_false(agree("A 1", "B 1"));
  assert_false(agree("1 2", "1"));
  assert_string_equal(difference.message, "line 1 has nothing where the reference has '2'");
  assert_false(agree("1", "1 2"));
  assert_false(agree("0", ""));
  assert_true(agree("", "\n"));
}

static void what_is_not_finite_hides_nothing(void **state) {
  (void)state;
  assert_false(agree("1 2", "1 nan"));
  assert_false(agree("1 2", "1 inf"));
  assert_false(agree("inf 2", "inf 3"));
  assert_true(agree("nan 2", "nan 2"));
}

static void a_figure_is_the_last_of_its_exact_name(void **state) {
  (void)state;
  const char *text = "seconds=9\nwarning\nseconds=0.5 cpu_seconds=0.25\n";
  assert_true(pollyufc_output_figure(text, "seconds") == 0.5);
  assert_true(pollyufc_output_figure(text, "cpu_seconds") == 0.25);
  assert_true(isnan(pollyufc_output_figure("seconds= 1 seconds", "seconds")));
}

static void the_cause_is_the_first_error(void **state) {
  (void)state;
  g_autofree char *error = pollyufc_output_cause("a.c:1: warning: x\na.c:2: error: y\n1 error\n");
  assert_string_equal(error, "a.c:2: error: y");
  g_autofree char *first = pollyufc_output_cause("\nno memory\nbye\n");
  assert_string_equal(first, "no memory");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(numbers_may_differ_by_the_tolerance),
      cmocka_unit_test(a_cancelled_element_is_judged_by_its_own_array),
      cmocka_unit_test(words_and_lengths_must_be_the_same),
      cmocka_unit_test(what_is_not_finite_hides_nothing),
      cmocka_unit_test(a_figure_is_the_last_of_its_exact_name),
      cmocka_unit_test(the_cause_is_the_first_error),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
