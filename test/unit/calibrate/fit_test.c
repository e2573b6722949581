#include "../roofline/check.h"
#include "tool/calibrate/fit.h"

/* A program that computes for `seconds` and moves 100 GB, swept on the true machine. */
static struct pollyufc_work sweep_add(GPtrArray *sweeps, const struct pollyufc_machine *truth,
                                      double seconds, double threads, GRand *random) {
  struct pollyufc_work work = pollyufc_work_from_counts(truth, 0, 1e11, threads);
  work.core_cycles = seconds * truth->clock_hz * threads;
  struct pollyufc_sweep *sweep = g_new0(struct pollyufc_sweep, 1);
  sweep->program = g_strdup("program");
  sweep->threads = threads;
  sweep->dram_bytes = 1e11;
  for (uint32_t khz = truth->uncore_min_khz; khz <= truth->uncore_max_khz; khz += 100000) {
    struct pollyufc_prediction real = pollyufc_predict(truth, &work, 1, khz);
    sweep->points[sweep->count++] =
        (struct pollyufc_sweep_point){khz, real.seconds * g_rand_double_range(random, 0.99, 1.01),
                                      real.joules * g_rand_double_range(random, 0.99, 1.01)};
  }
  g_ptr_array_add(sweeps, sweep);
  return work;
}

static void a_fit_finds_the_true_machine(void **state) {
  (void)state;
  struct pollyufc_machine truth = machine_named("haswell-ep"), machine = machine_named("broadwell");
  g_autoptr(GPtrArray) sweeps = pollyufc_sweeps_new();
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  /* As after a calibration that could not sweep: right at the top, with the wrong shapes. */
  machine.cores = truth.cores;
  pollyufc_curve_scale(&machine.speeds[POLLYUFC_DRAM].core_bytes_per_second, 8.93 / 15);
  struct pollyufc_work works[3];
  works[0] = sweep_add(sweeps, &truth, 0.1, 10, random);
  works[1] = sweep_add(sweeps, &truth, 30, 10, random);
  works[2] = sweep_add(sweeps, &truth, 1, 1, random);
  struct pollyufc_program_fit fits[3];
  struct pollyufc_error error;
  assert_true(pollyufc_fit(&machine, sweeps, fits, &error));
  assert_int_equal(machine.uncore_max_khz, 3000000);
  assert_within(pollyufc_roof_bytes_per_second(&machine, 10, 2100000) /
                    pollyufc_roof_bytes_per_second(&machine, 10, 3000000),
                59.3 / 60.8, 0.03);
  for (unsigned i = 0; i < 3; i++) {
    assert_int_equal(fits[i].transfer_share > 0.5, i != 1);
    for (uint32_t khz = 1200000; khz <= 3000000; khz += 100000) {
      struct pollyufc_prediction real = pollyufc_predict(&truth, &works[i], 1, khz);
      struct pollyufc_prediction fitted = pollyufc_predict(&machine, &fits[i].work, 1, khz);
      assert_within(fitted.seconds, real.seconds, 0.05);
      assert_within(fitted.joules, real.joules, 0.05);
    }
  }
}

static void curves_that_no_sweep_bears_on_stay(void **state) {
  (void)state;
  struct pollyufc_machine truth = machine_named("skylake-sp"), machine = truth;
  g_autoptr(GPtrArray) sweeps = pollyufc_sweeps_new();
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  sweep_add(sweeps, &truth, 100, 20, random);
  struct pollyufc_sweep *sweep = sweeps->pdata[0];
  for (unsigned i = 0; i < sweep->count; i++)
    sweep->points[i].joules = NAN;
  struct pollyufc_program_fit fit;
  struct pollyufc_error error;
  assert_true(pollyufc_fit(&machine, sweeps, &fit, &error));
  assert_true(isnan(fit.energy_error));
  g_autofree char *before = pollyufc_machine_format(&truth);
  g_autofree char *after = pollyufc_machine_format(&machine);
  assert_string_equal(before, after);
}

static void assert_refused(const double (*points)[2], unsigned count, const char *words) {
  struct pollyufc_sweep sweep = {.program = "p", .count = count};
  for (unsigned i = 0; i < count; i++)
    sweep.points[i] =
        (struct pollyufc_sweep_point){1200000 + 300000 * i, points[i][0], points[i][1]};
  g_autoptr(GPtrArray) sweeps = g_ptr_array_new();
  g_ptr_array_add(sweeps, &sweep);
  struct pollyufc_machine machine = machine_named("skylake-sp");
  struct pollyufc_program_fit fit;
  struct pollyufc_error error;
  assert_false(pollyufc_fit(&machine, sweeps, &fit, &error));
  assert_mentions(&error, words);
  assert_near(machine.power.constant_watts, 38);
}

static void unphysical_points_are_refused(void **state) {
  (void)state;
  assert_refused((const double[][2]){{2, 100}, {1, 90}}, 2, "too few points");
  assert_refused((const double[][2]){{1, 90}, {1.5, 140}, {2, 200}}, 3, "takes longer at 1.8 GHz");
  assert_refused((const double[][2]){{1, 90}, {1, 70}, {1, 50}}, 3, "draws less power");
  assert_refused((const double[][2]){{2, 200}, {1, 100}, {2, 200}, {1, 100}, {2, 200}}, 5,
                 "no physical curve fits 'p': the closest misses its time");
  assert_refused((const double[][2]){{1, 100}, {1, 300}, {1, 100}, {1, 110}}, 4,
                 "no physical curve fits 'p'");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_fit_finds_the_true_machine),
      cmocka_unit_test(curves_that_no_sweep_bears_on_stay),
      cmocka_unit_test(unphysical_points_are_refused),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
