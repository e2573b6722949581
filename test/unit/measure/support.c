#include "tool/support/process.h"
#include "tool/support/statistics.h"
#include "tool/support/units.h"

#include <math.h>
#include <setjmp.h>

#include <cmocka.h>

static void near_assert(double value, double expected) {
  assert_true(fabs(value - expected) < 2e-3);
}

/* Student's t is 2.776 for 4 degrees of freedom, and 2.262 for 9. */
static void intervals_match_the_tables(void **state) {
  (void)state;
  static const double samples[] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10};
  near_assert(pollyufc_mean(samples, 5).high, 3 + 2.776 * sqrt(0.5));
  near_assert(pollyufc_mean(samples, 10).low, 5.5 - 2.262 * sqrt(82.5 / 90));
  near_assert(pollyufc_median(samples, 4), 2.5);
  assert_true(isnan(pollyufc_mean(samples, 1).low));
  assert_true(isnan(pollyufc_median(samples, 0)));
}

static void pairing_removes_what_both_sides_share(void **state) {
  (void)state;
  static const double above[] = {2, 20, 200}, below[] = {1, 10, 100}, unknown[] = {1, NAN, 1};
  near_assert(pollyufc_paired_ratio(above, below, 3).low, 2);
  assert_true(isnan(pollyufc_paired_ratio(above, unknown, 3).value));
}

static void quantities_keep_three_digits(void **state) {
  (void)state;
  assert_string_equal(pollyufc_quantity(0.00125, "s").text, "1.25 ms");
  assert_string_equal(pollyufc_quantity(999.7e6, "B").text, "1 GB");
  assert_string_equal(pollyufc_quantity(0, "B").text, "0 B");
  assert_string_equal(pollyufc_quantity(NAN, "J").text, "unavailable");
}

static struct pollyufc_outcome shell_run(const char *script, double timeout_seconds) {
  struct pollyufc_command command = {.argv = (const char *[]){"sh", "-c", script, NULL},
                                     .environment = (const char *[]){"A=b=c", "HOME", NULL},
                                     .output = POLLYUFC_OUTPUT_CAPTURE,
                                     .timeout_seconds = timeout_seconds};
  struct pollyufc_outcome outcome;
  struct pollyufc_error error;
  assert_true(pollyufc_command_run(&command, &outcome, &error));
  return outcome;
}

static void a_child_is_captured(void **state) {
  (void)state;
  g_auto(pollyufc_outcome) outcome = shell_run("echo $A $HOME; seq 100000 >&2; exit 3", 0);
  assert_string_equal(outcome.out, "b=c\n");
  assert_true(g_str_has_suffix(outcome.err, "\n100000\n"));
  assert_int_equal(outcome.status, 3);
}

static void a_timeout_ends_the_child(void **state) {
  (void)state;
  g_auto(pollyufc_outcome) outcome = shell_run("sleep 1000; true", 0.1);
  assert_true(outcome.timed_out && outcome.wall_seconds >= 0.1);
  assert_int_equal(outcome.status, 128 + SIGKILL);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(intervals_match_the_tables),
      cmocka_unit_test(pairing_removes_what_both_sides_share),
      cmocka_unit_test(quantities_keep_three_digits),
      cmocka_unit_test(a_child_is_captured),
      cmocka_unit_test(a_timeout_ends_the_child),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
