/* One cap for short regions that alternate. */
#include "sites.h"

#include "client/thread.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

enum { OPERATIONS = 1 << 22 };

/* The parts of one time step, in microseconds. */
struct step {
  int64_t compute;
  int64_t stream;
  int64_t outside;
  int64_t wait;
  int64_t asleep;
  int64_t preempted; /* Of the longer kernel. */
  uint64_t message_bytes;
};

/* A stream moves 9 GB/s at the lowest cap and 15 at the top, with a byte's time linear in the
 * clock's period. Computing loses nothing. */
static double stream_slowdown(uint32_t khz) {
  khz = khz ? khz : HIGHEST_KHZ;
  return (15.0 / 9 - 1) * (1.0 / khz - 1.0 / HIGHEST_KHZ) / (1.0 / LOWEST_KHZ - 1.0 / HIGHEST_KHZ);
}

static int64_t streamed_ns(int64_t us) {
  return (int64_t)((double)(us * US) * (1 + stream_slowdown(fake.applied_khz)));
}

/* Returns the request that stood in its last region. */
static uint32_t step_run(struct step step) {
  static struct pollyufc_site computes, streams;
  if (!computes.version) {
    computes = site_make("computes", "c");
    streams = site_make("streams", "b");
  }
  fake.stolen_ns += step.compute > step.stream ? step.preempted * US : 0;
  uint32_t khz = step.compute ? site_run(&computes, OPERATIONS, step.compute * US) : 0;
  fake.stolen_ns += step.compute > step.stream ? 0 : step.preempted * US;
  khz = step.stream ? site_run(&streams, OPERATIONS, streamed_ns(step.stream)) : khz;
  fake.now_ns += streamed_ns(step.outside) + step.asleep * US;
  fake.stolen_ns += step.asleep * US;
  pollyufc_wait_begin(step.message_bytes);
  fake.now_ns += step.wait * US;
  pollyufc_wait_end();
  return khz;
}

static uint32_t steps_run(struct step step, int64_t ms) {
  uint32_t khz = 0;
  for (int64_t end_ns = fake.now_ns + ms * MS; fake.now_ns < end_ns;)
    khz = step_run(step);
  return khz;
}

static uint32_t settled_khz(struct step step) {
  fake_thread_reset();
  return steps_run(step, 5000);
}

static void alternating_kernels_hold_one_cap_that_spends_the_limit(void **state) {
  (void)state;
  for (int64_t compute = 1000; compute <= 10000; compute += 3000)
    for (int64_t stream = 1000; stream <= 10000; stream += 3000) {
      struct step step = {.compute = compute, .stream = stream};
      uint32_t khz = settled_khz(step);
      double share = (double)stream / (double)(compute + stream);
      assert_true(share * stream_slowdown(khz) < 0.05);
      assert_true(share * stream_slowdown(khz - 400000) > 0.05);
      for (int i = 0; i < 100; i++) {
        assert_int_equal(step_run(step), khz);
        assert_int_equal(fake.request_khz, khz);
        assert_true(fake.until_ns > fake.now_ns);
      }
    }
}

static void code_outside_regions_counts_as_a_stream(void **state) {
  (void)state;
  uint32_t khz = settled_khz((struct step){.compute = 6000, .stream = 2000});
  assert_in_range(settled_khz((struct step){.compute = 6000, .outside = 2000}), khz - 100000,
                  khz + 100000);
  assert_int_equal(settled_khz((struct step){.compute = 2000, .outside = 6000}), 0);
}

static void waits_and_sleep_do_not_count_but_large_messages_do(void **state) {
  (void)state;
  assert_int_equal(settled_khz((struct step){.compute = 2000, .wait = 50000}), LOWEST_KHZ);
  assert_true(fake.until_ns > fake.now_ns);
  assert_int_equal(settled_khz((struct step){.compute = 2000, .asleep = 20000}), LOWEST_KHZ);
  assert_int_equal(
      settled_khz((struct step){.compute = 2000, .wait = 8000, .message_bytes = 1 << 24}), 0);
}

static void a_preempted_kernel_is_no_new_phase(void **state) {
  (void)state;
  struct step step = {.compute = 5000, .stream = 2000};
  uint32_t khz = settled_khz(step);
  for (int i = 0; i < 20; i++) {
    struct step late = step;
    *(i % 2 ? &late.compute : &late.stream) += 150000;
    late.preempted = i % 2 ? 150000 : streamed_ns(150000) / US;
    step_run(late);
    assert_int_equal(fake.request_khz, khz);
    assert_int_equal(steps_run(step, 50), khz);
  }
}

/* The rank loses its CPU in its waits too, so the time without one says little of the rest. */
static void a_stall_in_the_runtime_is_no_work_outside(void **state) {
  (void)state;
  fake_thread_reset();
  fake.stall_ns = 8 * (int64_t)MS;
  uint32_t khz = 0;
  for (int i = 0; i < 500; i++) {
    khz = step_run((struct step){.compute = 5000, .wait = 10000});
    fake.stolen_ns += 5 * (int64_t)MS;
  }
  fake.stall_ns = 0;
  assert_int_equal(khz, LOWEST_KHZ);
}

/* They may be idle, or lie about their threads. */
static void other_jobs_never_lower_the_cap(void **state) {
  (void)state;
  for (int64_t stream = 1000; stream <= 4000; stream += 1000) {
    struct step step = {.compute = 6000, .stream = stream};
    uint32_t khz = settled_khz(step);
    for (unsigned threads = 1; threads <= 64; threads *= 4) {
      fake_thread_reset();
      fake.neighbour_threads = threads;
      assert_in_range(steps_run(step, 5000), khz, HIGHEST_KHZ);
    }
  }
}

static void a_new_phase_gets_its_speed_back_in_time(void **state) {
  (void)state;
  static const struct step phases[] = {{.stream = 1000},
                                       {.stream = 10000},
                                       {.compute = 2000, .stream = 4000},
                                       {.compute = 100, .outside = 3000}};
  for (unsigned i = 0; i < sizeof phases / sizeof *phases; i++) {
    assert_int_equal(settled_khz((struct step){.compute = 3000}), LOWEST_KHZ);
    steps_run(phases[i], 30);
    step_run(phases[i]);
    assert_true(fake.request_khz == 0 || fake.request_khz > 2200000);
    assert_int_equal(steps_run((struct step){.compute = 3000}, 1000), LOWEST_KHZ);
  }
}

static void the_request_lapses_in_what_the_cap_hurts(void **state) {
  (void)state;
  settled_khz((struct step){.compute = 3000});
  assert_in_range(fake.until_ns - fake.now_ns, 10 * MS, 30 * MS);
  struct pollyufc_site site = site_make(__func__, "b");
  pollyufc_site_enter(&site, (int64_t[]){0, OPERATIONS, 0, 0}, 0, 1);
  assert_in_range(fake.until_ns - fake.now_ns, 10 * MS, 30 * MS);
  pollyufc_site_exit(&site);
}

static void a_long_phase_gets_its_own_cap_at_once(void **state) {
  (void)state;
  uint32_t khz = settled_khz((struct step){.compute = 2000, .stream = 4000});
  struct pollyufc_site site = site_make(__func__, "c");
  assert_int_equal(site_run(&site, 16 * LONG, 500 * MS), LOWEST_KHZ);
  assert_int_equal(fake.request_khz, khz);
}

/* Each burst is a change of phase, and starts under the cap of the kernels before it. */
static void phases_that_keep_changing_keep_the_limit(void **state) {
  (void)state;
  fake_thread_reset();
  int64_t start_ns = fake.now_ns;
  for (int i = 0; i < 200; i++) {
    for (int j = 0; j < 80; j++)
      step_run(j < 65 ? (struct step){.compute = 2000} : (struct step){.stream = 2000});
  }
  assert_in_range((fake.now_ns - start_ns) / 200 / US, 160000 * 1.02, 160000 * 1.052);
}

static void a_small_debt_does_not_set_the_cap_of_hours(void **state) {
  (void)state;
  settled_khz((struct step){.compute = 3000});
  pollyufc_mix_charge(&pollyufc_this_thread->mix, 0.1, 1.5, POLLYUFC_TURN_STANDING);
  struct pollyufc_site site = site_make(__func__, "c");
  assert_true(pollyufc_mix_is_in_debt(&pollyufc_this_thread->mix));
  assert_int_equal(site_run(&site, 10000 * LONG, 500 * MS), LOWEST_KHZ);
}

static void a_fixed_cap_is_a_floor_for_its_mix(void **state) {
  (void)state;
  fake_thread_reset();
  struct pollyufc_site site = site_make(__func__, "b");
  site.fixed_cap_khz = 1500000;
  for (int i = 0; i < 100; i++) {
    site_run(&site, OPERATIONS, 2 * MS);
    step_run((struct step){.compute = 2000});
  }
  assert_int_equal(fake.request_khz, 1500000);
  assert_int_equal(steps_run((struct step){.compute = 2000}, 2000), LOWEST_KHZ);
}

int main(void) {
  clearenv();
  setenv("POLLYUFC_MACHINE", "broadwell", 1);
  setenv("POLLYUFC_GUARD", "off", 1);
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(alternating_kernels_hold_one_cap_that_spends_the_limit),
      cmocka_unit_test(code_outside_regions_counts_as_a_stream),
      cmocka_unit_test(waits_and_sleep_do_not_count_but_large_messages_do),
      cmocka_unit_test(a_preempted_kernel_is_no_new_phase),
      cmocka_unit_test(a_stall_in_the_runtime_is_no_work_outside),
      cmocka_unit_test(other_jobs_never_lower_the_cap),
      cmocka_unit_test(a_new_phase_gets_its_speed_back_in_time),
      cmocka_unit_test(the_request_lapses_in_what_the_cap_hurts),
      cmocka_unit_test(a_long_phase_gets_its_own_cap_at_once),
      cmocka_unit_test(phases_that_keep_changing_keep_the_limit),
      cmocka_unit_test(a_small_debt_does_not_set_the_cap_of_hours),
      cmocka_unit_test(a_fixed_cap_is_a_floor_for_its_mix),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
