/* Calibrates simulated devices. This tests the logic, and says nothing about hardware. */
#include "../roofline/check.h"
#include "model/roofline/roofline.h"
#include "tool/calibrate/calibration.h"

struct test_uncore {
  struct pollyufc_uncore uncore;
  unsigned holds_left;
};

static bool test_hold(struct pollyufc_uncore *uncore, uint32_t khz, uint32_t *applied_khz,
                      struct pollyufc_error *error) {
  *applied_khz = khz;
  return ((struct test_uncore *)uncore)->holds_left-- > 0 || pollyufc_fail(error, "refused");
}

/* Returns whether the sweep was taken. */
static bool calibrate(const struct pollyufc_machine *truth, double noise, unsigned holds,
                      struct pollyufc_machine *machine, struct pollyufc_error *error) {
  struct test_uncore uncore = {{truth->uncore_min_khz, truth->uncore_max_khz, test_hold, false},
                               holds};
  struct pollyufc_calibration calibration = {
      .backend = pollyufc_microbench_open_simulated(truth, noise), .machine = machine};
  pollyufc_calibration_set_range(machine, truth->uncore_min_khz, truth->uncore_max_khz);
  pollyufc_calibration_survey(&calibration);
  bool is_swept = pollyufc_calibration_sweep(&calibration, &uncore.uncore, error);
  calibration.backend->free(calibration.backend);
  return is_swept;
}

/* The largest relative error in the time and power of some work, over all frequencies. */
static double work_error(const struct pollyufc_machine *machine,
                         const struct pollyufc_machine *truth, struct pollyufc_work work) {
  double worst = 0;
  for (uint32_t khz = truth->uncore_min_khz; khz <= truth->uncore_max_khz; khz += 100000) {
    struct pollyufc_prediction found = pollyufc_predict(machine, &work, 1, khz);
    struct pollyufc_prediction real = pollyufc_predict(truth, &work, 1, khz);
    worst = fmax(worst, fabs(found.seconds / real.seconds - 1));
    worst = fmax(worst, fabs(found.watts / real.watts - 1));
  }
  return worst;
}

/* Over work that the core limits, and over streams and strides from each level with and without
 * arithmetic beside them, on one core and on all. */
static double machine_error(const struct pollyufc_machine *machine,
                            const struct pollyufc_machine *truth) {
  double worst = 0;
  for (unsigned kind = 0; kind < 8; kind++) {
    struct pollyufc_work work = {.threads = kind & 1 ? truth->cores : 1,
                                 .core_cycles = kind & 2 ? 10 : 0.01};
    for (unsigned level = 0; level <= truth->hierarchy.level_count; level++) {
      worst = fmax(worst, work_error(machine, truth, work));
      work.caches[level] =
          (struct pollyufc_level_traffic){.misses = 1, .strided_misses = kind & 4 ? 1 : 0};
    }
  }
  return worst;
}

static void true_curves_are_recovered(void **state) {
  (void)state;
  for (unsigned i = 0; pollyufc_machine_built_in_name(i); i++) {
    struct pollyufc_machine truth = machine_named(pollyufc_machine_built_in_name(i));
    struct pollyufc_machine machine =
        machine_named(strcmp(truth.name, "broadwell") ? "broadwell" : "skylake-sp");
    struct pollyufc_error error;
    assert_true(machine_error(&machine, &truth) > 0.3);
    assert_true(calibrate(&truth, 0.005, 100, &machine, &error));
    print_message("%s: within %.1f%%\n", truth.name, 100 * machine_error(&machine, &truth));
    assert_true(machine_error(&machine, &truth) < 0.05);
    assert_true(machine.simulated && !machine.noisy);
    assert_int_equal(pollyufc_machine_count_basis(&machine, POLLYUFC_BASIS_MEASURED), 0);
  }
}

static void write_backs_and_overlap_are_recovered(void **state) {
  (void)state;
  struct pollyufc_machine truth = machine_named("haswell-ep"), machine = machine_named("genoa");
  struct pollyufc_error error;
  assert_true(calibrate(&truth, 0, 100, &machine, &error));
  assert_near(machine.overlap, 0.7);
  assert_near(machine.speeds[POLLYUFC_DRAM].writeback_cost, 0.29);
  assert_near(machine.speeds[POLLYUFC_DRAM].socket_writeback_cost, 1);
}

static void a_shared_host_is_told_from_a_lone_one(void **state) {
  (void)state;
  struct pollyufc_machine lone = machine_named("skylake-sp"), shared = lone, machine = lone;
  shared.last_cache_share = 0.3;
  shared.core_limits =
      (struct pollyufc_core_limits){.instructions_per_cycle = 2.5, .gather_cycles = 40};
  shared.tlb = (struct pollyufc_tlb){1536, 8e-9};
  shared.speeds[1].overlap = 0.9;
  struct pollyufc_error error;
  assert_true(calibrate(&shared, 0.005, 100, &machine, &error));
  assert_within(machine.last_cache_share, 0.3, 0.05);
  assert_within(machine.core_limits.instructions_per_cycle, 2.5, 0.05);
  assert_within(machine.core_limits.gather_cycles, 40, 0.05);
  assert_within(machine.tlb.entries, 1536, 0.05);
  assert_within(machine.tlb.miss_seconds, 8e-9, 0.05);
  assert_within(machine.speeds[1].overlap, 0.9, 0.05);
  assert_true(calibrate(&lone, 0.005, 100, &machine, &error));
  assert_near(machine.last_cache_share, 1);
  assert_int_equal(machine.tlb.entries, 0);
}

static void noise_is_told_and_makes_no_curve_fall(void **state) {
  (void)state;
  struct pollyufc_machine truth = machine_named("haswell-ep"), machine = machine_named("genoa");
  struct pollyufc_error error;
  assert_true(calibrate(&truth, 0.15, 100, &machine, &error));
  assert_true(machine.noisy);
  const struct pollyufc_curve *curve = &machine.speeds[POLLYUFC_DRAM].socket_bytes_per_second;
  for (unsigned i = 1; i < curve->count; i++)
    assert_true(curve->values[i] >= curve->values[i - 1]);
}

/* Broadwell's shape for one core's bandwidth falls to 9/15. */
static void assert_shape_is_kept(const struct pollyufc_machine *machine) {
  assert_within(pollyufc_roof_bytes_per_second(machine, 1, 2400000), 14.32e9, 0.011);
  assert_within(pollyufc_roof_bytes_per_second(machine, 1, 1200000), 14.32e9 * 9 / 15, 0.011);
}

static void a_refused_hold_keeps_the_assumed_shapes(void **state) {
  (void)state;
  struct pollyufc_machine truth = machine_named("skylake-sp"), machine = machine_named("broadwell");
  struct pollyufc_error error;
  assert_false(calibrate(&truth, 0.01, 4, &machine, &error));
  assert_mentions(&error, "refused");
  assert_shape_is_kept(&machine);
}

static void a_limit_without_effect_does_not_make_caps_free(void **state) {
  (void)state;
  struct pollyufc_machine truth = machine_named("skylake-sp"), machine = machine_named("broadwell");
  truth.speeds[2] = truth.speeds[1];
  truth.speeds[POLLYUFC_DRAM] = (struct pollyufc_level_speed){
      .core_bytes_per_second = {.count = 1, .values = {14.32e9}}, .parallel_misses = 1};
  struct pollyufc_error error;
  assert_false(calibrate(&truth, 0.01, 100, &machine, &error));
  assert_mentions(&error, "slowed neither");
  assert_shape_is_kept(&machine);
}

static void curves_that_were_never_swept_stay_unused(void **state) {
  (void)state;
  struct pollyufc_machine truth = machine_named("skylake-sp"), machine = machine_named("broadwell");
  machine.uncalibrated = true;
  struct pollyufc_error error;
  assert_false(calibrate(&truth, 0, 0, &machine, &error));
  assert_true(machine.uncalibrated);
  assert_true(calibrate(&truth, 0, 100, &machine, &error));
  assert_false(machine.uncalibrated);
}

static void a_fabric_has_three_assumed_states(void **state) {
  (void)state;
  struct pollyufc_machine machine = machine_named("skylake-sp");
  struct pollyufc_microbench_backend host = {0};
  struct pollyufc_calibration calibration = {.backend = &host, .machine = &machine};
  struct pollyufc_limits range = {1200000, 2400000};
  pollyufc_calibration_take_range(&calibration, range, false);
  unsigned measured = pollyufc_machine_count_basis(&machine, POLLYUFC_BASIS_MEASURED);
  pollyufc_calibration_take_range(&calibration, range, true);
  assert_int_equal(pollyufc_machine_count_basis(&machine, POLLYUFC_BASIS_MEASURED), measured - 2);
  assert_int_equal(machine.uncore_step_khz, 600000);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(true_curves_are_recovered),
      cmocka_unit_test(curves_that_were_never_swept_stay_unused),
      cmocka_unit_test(a_fabric_has_three_assumed_states),
      cmocka_unit_test(write_backs_and_overlap_are_recovered),
      cmocka_unit_test(a_shared_host_is_told_from_a_lone_one),
      cmocka_unit_test(noise_is_told_and_makes_no_curve_fall),
      cmocka_unit_test(a_refused_hold_keeps_the_assumed_shapes),
      cmocka_unit_test(a_limit_without_effect_does_not_make_caps_free),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
