/* The cost of a loop before it has code, and how a profile's figures move it. */
#include "model/core/estimate.h"

#include "model/core/family.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

static const struct pollyufc_core_limits usual;

/* a[i] += s * b[i], in vectors of four doubles. */
static const struct pollyufc_core_trip vector = {
    .span = 4, .vector_bytes = 32, .loads = 2, .stores = 1, .arithmetic = 1};
static const struct pollyufc_core_trip scalar = {
    .span = 1, .vector_bytes = 8, .loads = 2, .stores = 1, .arithmetic = 1};

static double cycles(const char *cpu, struct pollyufc_core_limits limits,
                     const struct pollyufc_core_trip *body, double iterations) {
  struct pollyufc_core core = pollyufc_core_describe(cpu, limits);
  struct pollyufc_core_cost cost = pollyufc_core_estimate(&core, body, &scalar, 0);
  return pollyufc_core_cost_cycles(&cost, iterations, 1);
}

static void the_busiest_port_sets_the_pace(void **state) {
  (void)state;
  assert_float_equal(cycles("skylake", usual, &vector, 403), 100 + 3, 1e-3);
  assert_float_equal(cycles("haswell", usual, &vector, 400), 100 * 5 / 4.0, 1e-3);
  assert_float_equal(cycles("no such CPU", usual, &vector, 400), 100, 1e-3);
}

static void a_profile_overrides_its_family(void **state) {
  (void)state;
  struct pollyufc_core_limits slow_stores = {.figures[POLLYUFC_STORE_CYCLES] = 3};
  assert_float_equal(cycles("skylake", slow_stores, &vector, 400), 300, 1e-3);
  struct pollyufc_core_limits shared = {.instructions_per_cycle = 1};
  assert_float_equal(cycles("skylake", shared, &vector, 400), 500, 1e-3);
}

static void a_recurrence_takes_its_latency(void **state) {
  (void)state;
  struct pollyufc_core core = pollyufc_core_describe("znver3", usual);
  struct pollyufc_core_trip chain = scalar;
  chain.recurrence =
      pollyufc_core_latency(&core, &(struct pollyufc_operations){.fused = 1, .divides = 1});
  assert_float_equal(cycles("znver3", usual, &chain, 1e6) / 1e6, 4 + 13, 0.01);
}

static void timed_code_follows_the_profile_too(void **state) {
  (void)state;
  struct pollyufc_core_speed timed = {2, 8};
  struct pollyufc_core_limits limits = pollyufc_core_limits_complete("skylake", usual);
  assert_float_equal(pollyufc_core_speed_scale("skylake", limits, timed).cycles, 2, 1e-6);
  for (unsigned f = 0; f < POLLYUFC_CORE_FIGURES; f++)
    limits.figures[f] *= f < POLLYUFC_ARITHMETIC_LATENCY ? 2 : 3;
  assert_float_equal(pollyufc_core_speed_scale("skylake", limits, timed).cycles, 4, 1e-4);
  assert_float_equal(pollyufc_core_speed_scale("skylake", limits, timed).chain_cycles, 24, 1e-4);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(the_busiest_port_sets_the_pace),
                                     cmocka_unit_test(a_profile_overrides_its_family),
                                     cmocka_unit_test(a_recurrence_takes_its_latency),
                                     cmocka_unit_test(timed_code_follows_the_profile_too)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
