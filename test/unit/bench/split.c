#include "tool/bench/split.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* `retiring` is a share of the slots, most of the rest being the back end's. */
static struct pollyufc_counts counts(double instructions, double cycles, double retiring) {
  struct pollyufc_counts made = {0};
  made.values[POLLYUFC_COUNT_INSTRUCTIONS] = instructions;
  made.values[POLLYUFC_COUNT_CYCLES] = cycles;
  made.values[POLLYUFC_COUNT_SLOTS] = 4 * cycles;
  made.values[POLLYUFC_COUNT_RETIRING_SLOTS] = 4 * cycles * retiring;
  made.values[POLLYUFC_COUNT_BACKEND_SLOTS] = 4 * cycles * (0.9 - retiring);
  return made;
}

/* Against a baseline of 600 instructions in 1,200 cycles. */
static struct pollyufc_split split(double speedup, struct pollyufc_counts variant) {
  struct pollyufc_counts baseline = counts(600, 1200, 0.25);
  return pollyufc_split_make((struct pollyufc_statistic){speedup, speedup * 0.9, speedup * 1.1},
                             &baseline, &variant);
}

/* A third of the instructions at half the cycles each: 6 = 1 + 2 + 1 + 2. */
static void the_parts_add_up(void **state) {
  (void)state;
  struct pollyufc_split parts = split(6, counts(200, 200, 0.5));
  assert_float_equal(parts.instructions, 2, 1e-6);
  assert_float_equal(parts.cpi, 1, 1e-6);
  assert_float_equal(parts.interaction, 2, 1e-6);
  assert_true(parts.clock == 0);
  assert_int_equal(parts.cause, POLLYUFC_CAUSE_INSTRUCTIONS);
  assert_false(parts.hidden_from_topdown);
}

static void equal_shares_hide_a_change_of_instructions(void **state) {
  (void)state;
  assert_true(split(2, counts(300, 600, 0.26)).hidden_from_topdown);
  assert_true(split(0.5, counts(1200, 2400, 0.25)).hidden_from_topdown);
  assert_false(split(2, counts(300, NAN, 0.25)).hidden_from_topdown);
}

static void the_cause_goes_the_way_of_the_speedup(void **state) {
  (void)state;
  assert_int_equal(split(2, counts(2400, 600, 0.8)).cause, POLLYUFC_CAUSE_CPI);
  assert_int_equal(split(0.5, counts(4800, 2400, 0.8)).cause, POLLYUFC_CAUSE_INSTRUCTIONS);
  assert_int_equal(split(1.08, counts(300, 1111, 0.25)).cause, POLLYUFC_CAUSE_NONE);
}

static void equal_cycles_in_less_time_are_the_clock(void **state) {
  (void)state;
  struct pollyufc_split parts = split(4, counts(600, 1200, 0.25));
  assert_float_equal(parts.clock, 3, 1e-6);
  assert_int_equal(parts.cause, POLLYUFC_CAUSE_CLOCK);
}

static void without_cycles_the_clock_is_taken_as_equal(void **state) {
  (void)state;
  struct pollyufc_split parts = split(4, counts(600, NAN, NAN));
  assert_float_equal(parts.cpi, 3, 1e-6);
  assert_true(parts.clock == 0);
  assert_true(isnan(split(4, counts(NAN, NAN, NAN)).instructions));
  assert_true(isnan(split(4, counts(-5, 10, 0.5)).instructions));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_parts_add_up),
      cmocka_unit_test(equal_shares_hide_a_change_of_instructions),
      cmocka_unit_test(the_cause_goes_the_way_of_the_speedup),
      cmocka_unit_test(equal_cycles_in_less_time_are_the_clock),
      cmocka_unit_test(without_cycles_the_clock_is_taken_as_equal),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
