/* The guard on made-up devices, with seeded noise. */
#include "client/guard.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

enum { LOWEST_KHZ = 1200000, HIGHEST_KHZ = 2800000, STEP_KHZ = 100000, SEEDS = 50 };

struct device {
  double slowdown; /* At the lowest cap. */
  double exponent; /* Of its fall towards the highest. */
  double noise;    /* Each time is off by up to this share; one in 50 is also preempted. */
};

struct history {
  uint32_t cap_khz;
  unsigned raises;
  double probe_share;
};

static double device_slowdown(struct device device, uint32_t khz) {
  double depth = (double)(HIGHEST_KHZ - khz) / (HIGHEST_KHZ - LOWEST_KHZ);
  return device.slowdown * pow(depth, device.exponent);
}

static struct history device_run(struct device device, double seconds, unsigned count,
                                 unsigned short seed) {
  const struct pollyufc_guard_limits limits = {5, HIGHEST_KHZ, STEP_KHZ};
  unsigned short random[3] = {seed, seed, 1};
  struct pollyufc_guard guard = {0};
  struct history history = {.cap_khz = LOWEST_KHZ};
  double now = 1000 + seed;
  for (unsigned i = 0; i < count && history.cap_khz < HIGHEST_KHZ; i++) {
    bool probes = pollyufc_guard_wants_probe(&guard, 16, now * 1e9);
    double time = seconds * (1 + (probes ? 0 : device_slowdown(device, history.cap_khz))) *
                  (1 + device.noise * (2 * erand48(random) - 1)) *
                  (device.noise > 0 && erand48(random) < 0.02 ? 5 : 1);
    now += time;
    history.probe_share += (double)probes / count;
    uint32_t raised_khz =
        pollyufc_guard_record(&guard, limits, probes ? 0 : history.cap_khz, time).raised_khz;
    if (raised_khz) {
      assert_in_range(raised_khz, history.cap_khz + STEP_KHZ, HIGHEST_KHZ);
      assert_int_equal(raised_khz % STEP_KHZ, 0);
      history.cap_khz = raised_khz;
      history.raises++;
    }
  }
  return history;
}

static void one_raise_suffices_without_noise(void **state) {
  (void)state;
  struct device device = {.slowdown = 0.3, .exponent = 1};
  struct history history = device_run(device, 1.0, 40, 0);
  /* In a straight line, 30% at 1.2 GHz falls to 4.5% at 2.56 GHz. */
  assert_int_equal(history.cap_khz, 2600000);
  assert_int_equal(history.raises, 1);
}

static void the_limit_holds_under_noise(void **state) {
  (void)state;
  for (unsigned seed = 0; seed < SEEDS; seed++) {
    struct device device = {
        .slowdown = 0.1 + 0.01 * seed, .exponent = 1.2 + seed % 3, .noise = 0.1};
    struct history history = device_run(device, 0.005, 10000, seed);
    assert_true(device_slowdown(device, history.cap_khz) <= 0.05);
    assert_in_range(history.raises, 1, 3);
  }
}

static void noise_alone_raises_nothing(void **state) {
  (void)state;
  for (unsigned seed = 0; seed < SEEDS; seed++) {
    struct device device = {.slowdown = 0.01, .exponent = 1, .noise = 0.2};
    struct history history = device_run(device, seed % 2 ? 0.005 : 0.5, 20000, seed);
    assert_int_equal(history.raises, 0);
    assert_true(history.probe_share > 0.01 && history.probe_share < 0.05);
  }
}

static void the_first_executions_are_not_probes(void **state) {
  (void)state;
  struct pollyufc_guard guard = {0};
  assert_false(pollyufc_guard_wants_probe(&guard, 16, 0));
  pollyufc_guard_record(&guard, (struct pollyufc_guard_limits){5, HIGHEST_KHZ, STEP_KHZ},
                        LOWEST_KHZ, 1);
  assert_false(pollyufc_guard_wants_probe(&guard, 16, 0));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(one_raise_suffices_without_noise),
      cmocka_unit_test(the_limit_holds_under_noise),
      cmocka_unit_test(noise_alone_raises_nothing),
      cmocka_unit_test(the_first_executions_are_not_probes),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
