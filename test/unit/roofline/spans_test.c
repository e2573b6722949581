#include "check.h"
#include "model/roofline/plan.h"

/* Each phase is {milliseconds in all, visits}. The result is the number of phases in each stage, as
 * the digits of one number. A change takes 1 ms, so with the governor's wait a cap needs 42. */
static unsigned stages_of(const double (*phases)[2], unsigned count) {
  struct pollyufc_machine machine = machine_parsed(PAPER_PROFILE);
  struct pollyufc_span spans[POLLYUFC_MAX_PHASES];
  for (unsigned i = 0; i < count; i++)
    spans[i] = (struct pollyufc_span){i, 1, phases[i][0] * 1e-3, phases[i][1]};
  unsigned digits = 0, next_phase = 0, stage_count = pollyufc_spans_merge(&machine, spans, count);
  for (unsigned i = 0; i < stage_count; i++) {
    assert_int_equal(spans[i].first_phase, next_phase);
    next_phase += spans[i].phase_count;
    digits = 10 * digits + spans[i].phase_count;
  }
  return digits;
}

static void long_phases_stay_apart(void **state) {
  (void)state;
  assert_int_equal(stages_of((const double[][2]){{500, 1}, {43, 1}, {80, 1}}, 3), 111);
  assert_int_equal(stages_of((const double[][2]){{5000, 100}, {4500, 100}}, 2), 11);
}

static void a_short_region_is_one_stage(void **state) {
  (void)state;
  assert_int_equal(stages_of((const double[][2]){{0.01, 1}}, 1), 1);
  assert_int_equal(stages_of((const double[][2]){{0.1, 1}, {0.2, 1}, {0, 1}}, 3), 3);
}

static void a_short_phase_joins_its_shorter_neighbour(void **state) {
  (void)state;
  assert_int_equal(stages_of((const double[][2]){{500, 1}, {41, 1}, {80, 1}}, 3), 12);
  assert_int_equal(stages_of((const double[][2]){{500, 1}, {22, 1}, {22, 1}, {80, 1}}, 4), 121);
}

static void phases_that_alternate_quickly_share_a_cap(void **state) {
  (void)state;
  assert_int_equal(stages_of((const double[][2]){{500, 1000}, {300, 1000}}, 2), 2);
  assert_int_equal(stages_of((const double[][2]){{49, 1}, {500, 1000}, {300, 1000}, {49, 1}}, 4),
                   121);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(long_phases_stay_apart),
      cmocka_unit_test(a_short_region_is_one_stage),
      cmocka_unit_test(a_short_phase_joins_its_shorter_neighbour),
      cmocka_unit_test(phases_that_alternate_quickly_share_a_cap),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
