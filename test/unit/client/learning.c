/* Caps from the clock. */
#include "slowed.h"

#include "client/state.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

enum { SEEDS = 20 };

#define assert_settled(phase, truth)                                                               \
  assert_in_range(phase_usual_khz(phase), best_khz(truth) - 2 * STEP_KHZ,                          \
                  best_khz(truth) + 2 * STEP_KHZ)
#define assert_slowdown_below(percent)                                                             \
  assert_in_range(10000 * (1 + run_slowdown()), 9990, 10000 + 100 * (percent))

static const struct truth TRUTHS[] = {{BY_PERIOD, 0},      {BY_PERIOD, 0.07}, {BY_PERIOD, 0.12},
                                      {BY_PERIOD, 0.3},    {BY_PERIOD, 1.33}, {BY_FREQUENCY, 0.1},
                                      {BY_FREQUENCY, 0.5}, {BY_KNEE, 0.3},    {BY_KNEE, 0.7}};
enum { TRUTH_COUNT = sizeof TRUTHS / sizeof *TRUTHS };

/* Three phases in a loop, of which only the last 20 executions are noted. */
static void steps_run(struct phase *phases, const struct truth *truths, double noise, int count) {
  struct phase loop;
  phase_init(&loop, FREE);
  for (int i = 0; i < 3; i++)
    phase_init(&phases[i], truths[i]);
  int64_t left = MARK_ENTER(&loop.mark);
  for (int step = 0; step < count; step++) {
    for (int i = 0; i < 3; i++) {
      if (step == count - 20)
        phase_forget(&phases[i]);
      phase_call(&phases[i], 100 * MS * (1 + noise * normal()));
    }
    LOOP_COUNT(&loop.mark.site, left);
  }
  MARK_EXIT(&loop.mark, left);
}

/* Nothing slows down there, but the clock is stretched as for a stream. The other tests then have
 * a real device. */
static void the_simulated_device_is_not_taken_for_free(void **state) {
  (void)state;
  run_start(0);
  struct phase phase;
  phase_init(&phase, FREE);
  for (int i = 0; i < 100; i++)
    phase_call(&phase, 100 * MS);
  pollyufc_state.settings.backend = POLLYUFC_BACKEND_AUTO;
  assert_in_range(phase_usual_khz(&phase), 2500000, 2700000);
}

static void phases_settle_at_their_best_caps(void **state) {
  (void)state;
  for (unsigned seed = 0; seed < 5 * TRUTH_COUNT; seed++) {
    run_start(seed);
    struct truth truths[] = {FREE, TRUTHS[seed % TRUTH_COUNT], MUCH};
    struct phase phases[3];
    steps_run(phases, truths, 0.002, 100);
    for (int i = 0; i < 3; i++)
      assert_settled(&phases[i], truths[i]);
    assert_slowdown_below(6);
  }
}

static void one_phase_settles_too(void **state) {
  (void)state;
  for (unsigned seed = 0; seed < 5 * TRUTH_COUNT; seed++) {
    run_start(seed);
    struct phase phase;
    phase_init(&phase, TRUTHS[seed % TRUTH_COUNT]);
    for (int i = 0; i < 100; i++) {
      if (i == 80)
        phase_forget(&phase);
      phase_call(&phase, 100 * MS * (1 + 0.002 * normal()));
    }
    assert_settled(&phase, phase.truth);
    assert_slowdown_below(6);
  }
}

/* Its iterations do the work themselves, or in a marked call. */
static void loop_run(struct phase *phase, double seconds, double iteration_ns, bool calls) {
  struct phase loop;
  phase_init(&loop, FREE);
  int64_t count = (int64_t)(seconds * 1e9 / iteration_ns), left = MARK_ENTER(&loop.mark);
  for (int64_t i = 0; i < count; i++) {
    if (i == count * 4 / 5)
      phase_forget(phase);
    (calls ? phase_call : phase_work)(phase, iteration_ns);
    LOOP_COUNT(&loop.mark.site, left);
  }
  MARK_EXIT(&loop.mark, left);
}

static void a_loop_that_runs_once_settles(void **state) {
  (void)state;
  static const double iterations_ns[] = {200 * US, MS, 10 * MS, 100 * MS};
  for (unsigned seed = 0; seed < 4 * TRUTH_COUNT; seed++) {
    run_start(seed);
    struct phase phase;
    phase_init(&phase, TRUTHS[seed % TRUTH_COUNT]);
    loop_run(&phase, 10, iterations_ns[seed % 4], seed % 8 >= 4);
    assert_settled(&phase, phase.truth);
    assert_slowdown_below(6);
  }
}

static void noise_keeps_the_limit(void **state) {
  (void)state;
  for (unsigned seed = 0; seed < 3 * SEEDS; seed++) {
    run_start(seed);
    struct phase phases[3];
    struct truth truth = TRUTHS[seed % TRUTH_COUNT];
    steps_run(phases,
              seed % 2 ? (struct truth[]){FREE, truth, MUCH}
                       : (struct truth[]){truth, truth, truth},
              0.1, 100);
    assert_slowdown_below(7);
  }
}

static void noise_only_delays_the_saving(void **state) {
  (void)state;
  for (unsigned seed = 0; seed < SEEDS; seed++) {
    run_start(seed);
    struct phase phases[3];
    steps_run(phases, (struct truth[]){FREE, SOME, MUCH}, 0.02, 500);
    assert_in_range(phase_usual_khz(&phases[0]), LOWEST_KHZ, LOWEST_KHZ + 2 * STEP_KHZ);
    assert_in_range(phase_usual_khz(&phases[1]), best_khz(SOME) - STEP_KHZ,
                    best_khz(SOME) + 5 * STEP_KHZ);
    assert_slowdown_below(5);
  }
}

/* The profile has a stream lose two thirds at the lowest cap, and computing nothing. */
static void modelled_run(struct phase *phase, const char *kind, int count, int iterations) {
  struct pollyufc_site site = site_make(run.name, kind);
  for (int i = 0; i < count; i++) {
    int64_t left = pollyufc_site_enter(&site, (int64_t[]){0, LONG / 16 * iterations, 0, 0}, 0, 1);
    for (int j = 0; j < iterations; j++) {
      if (i * iterations + j == count * iterations * 4 / 5)
        phase_forget(phase);
      phase_work(phase, 100 * MS * (1 + 0.002 * normal()));
      LOOP_COUNT(&site, left);
    }
    pollyufc_site_exit(&site);
  }
}

static void a_wrong_model_ends_at_the_right_cap(void **state) {
  (void)state;
  static const struct {
    const char *kind;
    double slowdown;
  } cases[] = {{"b", 0.67 / 2}, {"b", 0.67}, {"b", 0.67 * 2}, {"c", 0}, {"c", 0.1}, {"c", 0.5}};
  for (unsigned seed = 0; seed < 60; seed++) {
    run_start(seed);
    struct phase phase;
    phase_init(&phase, (struct truth){BY_PERIOD, cases[seed % 6].slowdown});
    modelled_run(&phase, cases[seed % 6].kind, seed < 30 ? 100 : 1, seed < 30 ? 1 : 100);
    assert_in_range(phase_usual_khz(&phase), best_khz(phase.truth),
                    best_khz(phase.truth) + STEP_KHZ);
  }
}

/* As on a shared CPU: times scatter, and one in five is far longer. */
static void a_noisy_clock_costs_a_right_model_few_turns(void **state) {
  (void)state;
  for (unsigned seed = 0; seed < SEEDS; seed++) {
    run_start(seed);
    struct phase phase;
    phase_init(&phase, FREE);
    struct pollyufc_site site = site_make(run.name, "c");
    for (int i = 0; i < 200; i++) {
      pollyufc_site_enter(&site, (int64_t[]){0, LONG / 16, 0, 0}, 0, 1);
      double stall = erand48(run.random) < 0.2 ? erand48(run.random) : 0;
      phase_work(&phase, 50 * MS * (1 + 0.03 * normal() + stall));
      pollyufc_site_exit(&site);
    }
    assert_true(phase_capped_share(&phase) > 0.93);
  }
}

static void assumed_constants_get_half_of_the_limit_at_first(void **state) {
  (void)state;
  run_start(0);
  struct phase phase;
  phase_init(&phase, (struct truth){BY_PERIOD, 0.667});
  modelled_run(&phase, "b", 1, 1);
  assert_in_range(1000 * truth_slowdown(phase.truth, phase_usual_khz(&phase)), 10, 25);
  modelled_run(&phase, "b", 100, 1);
  assert_int_equal(phase_usual_khz(&phase), best_khz(phase.truth));
}

/* Kernels of 2 to 8 ms, one of them modelled, in a marked loop or none. */
static void short_phases_share_one_cap(void **state) {
  (void)state;
  for (unsigned seed = 0; seed < 12; seed++) {
    run_start(seed);
    struct truth truth = {BY_PERIOD, 0.25 * (seed % 3)};
    struct phase loop, phases[3];
    phase_init(&loop, FREE);
    for (int i = 0; i < 3; i++)
      phase_init(&phases[i], i == 1 ? truth : FREE);
    struct pollyufc_site site = site_make(run.name, "c");
    int64_t left = seed % 2 ? MARK_ENTER(&loop.mark) : 0;
    for (int step = 0; step < 1400; step++) {
      if (step == 1200)
        phase_forget(&phases[1]);
      phase_call(&phases[0], 8 * MS);
      phase_call(&phases[1], 5 * MS);
      pollyufc_site_enter(&site, (int64_t[]){0, 1 << 22, 0, 0}, 0, 1);
      phase_work(&phases[2], 2 * MS);
      pollyufc_site_exit(&site);
      LOOP_COUNT(&loop.mark.site, left);
    }
    MARK_EXIT(&loop.mark, left);
    assert_settled(&phases[1], ((struct truth){BY_PERIOD, truth.slowdown / 3}));
    assert_slowdown_below(6);
  }
}

static void drift_is_no_evidence(void **state) {
  (void)state;
  for (unsigned seed = 0; seed < SEEDS; seed++) {
    run_start(seed);
    struct phase phase;
    phase_init(&phase, seed % 4 < 2 ? SOME : MUCH);
    for (int i = 0; i < 100; i++) {
      if (i == 80)
        phase_forget(&phase);
      phase_call(&phase, 100 * MS * pow(1.02, seed % 2 ? i : 100 - i));
    }
    assert_settled(&phase, phase.truth);
    assert_slowdown_below(6);
  }
}

static void work_that_varies_gets_no_cap(void **state) {
  (void)state;
  for (unsigned seed = 0; seed < SEEDS; seed++) {
    run_start(seed);
    struct phase phase;
    phase_init(&phase, MUCH);
    for (int i = 0; i < 300; i++)
      phase_call(&phase, 50 * MS * (1 + (seed % 4 ? 5 * erand48(run.random) : i % 2 * 3)));
    assert_true(phase_capped_share(&phase) < 0.05);
  }
}

/* Most executions are light and lose nothing, but the rare ones take half of the time. */
static void rare_long_executions_count(void **state) {
  (void)state;
  for (unsigned seed = 0; seed < SEEDS; seed++) {
    run_start(seed);
    struct phase phase;
    phase_init(&phase, FREE);
    int64_t left = MARK_ENTER(&phase.mark);
    for (int i = 0; i < 2000; i++) {
      phase.truth = i % 20 == 19 ? MUCH : FREE;
      phase_work(&phase, i % 20 == 19 ? 1400 * MS : 70 * MS);
      LOOP_COUNT(&phase.mark.site, left);
    }
    MARK_EXIT(&phase.mark, left);
    assert_slowdown_below(6);
  }
}

/* Without a cap all take the same time, and nothing tells them apart. */
static void unlike_work_at_one_site_keeps_the_limit(void **state) {
  (void)state;
  for (unsigned seed = 0; seed < SEEDS; seed++) {
    run_start(seed);
    struct phase phase;
    phase_init(&phase, FREE);
    for (unsigned i = 0; i < 300; i++) {
      phase.truth = i % (2 + seed % 10) ? FREE : MUCH;
      phase_call(&phase, 100 * MS);
    }
    assert_slowdown_below(6);
  }
}

static void callers_of_one_function_get_their_own_caps(void **state) {
  (void)state;
  run_start(0);
  struct phase shared, callers[3];
  const struct truth truths[] = {FREE, SOME, MUCH};
  phase_init(&shared, FREE);
  for (int i = 0; i < 3; i++)
    phase_init(&callers[i], truths[i]);
  for (int i = 0; i < 300; i++) {
    struct phase *caller = &callers[i % 3];
    if (i / 3 == 80)
      phase_forget(caller);
    int64_t left = MARK_ENTER(&caller->mark), inner_left = MARK_ENTER(&shared.mark);
    phase_work(caller, 100 * MS);
    MARK_EXIT(&shared.mark, inner_left);
    MARK_EXIT(&caller->mark, left);
  }
  for (int i = 0; i < 3; i++)
    assert_settled(&callers[i], truths[i]);
  assert_slowdown_below(6);
}

static void a_stopped_process_is_no_evidence(void **state) {
  (void)state;
  for (unsigned seed = 0; seed < 3 * SEEDS; seed++) {
    run_start(seed);
    struct phase phase;
    phase_init(&phase, seed % 2 ? SOME : MUCH);
    for (unsigned i = 0; i < 100; i++) {
      if (i == 80)
        phase_forget(&phase);
      int64_t left = MARK_ENTER(&phase.mark), stop_ns = i == seed ? INT64_C(5000) * MS : 0;
      phase_work(&phase, 100 * MS);
      for (int64_t ns = 0; ns < stop_ns; ns += MS) {
        fake.now_ns += MS;
        fake_governor_step();
      }
      run.start_ns += stop_ns;
      MARK_EXIT(&phase.mark, left);
    }
    assert_settled(&phase, phase.truth);
    assert_slowdown_below(6);
  }
}

/* The caps that it asks for are not in force, and so seem to cost nothing. */
static void a_limit_that_is_held_up_is_no_evidence(void **state) {
  (void)state;
  for (unsigned seed = 0; seed < SEEDS; seed++) {
    run_start(seed);
    fake.floor_khz = seed % 2 ? UINT32_MAX : 2700000;
    struct phase phase;
    phase_init(&phase, seed % 4 < 2 ? SOME : MUCH);
    for (int i = 0; i < 200; i++)
      phase_call(&phase, 100 * MS);
    fake.floor_khz = 0;
    run.start_ns = fake.now_ns;
    run.plain_ns = 0;
    for (int i = 0; i < 300; i++) {
      if (i == 280)
        phase_forget(&phase);
      phase_call(&phase, 100 * MS);
    }
    assert_settled(&phase, phase.truth);
    assert_slowdown_below(6);
  }
}

static void it_starts_over_when_the_work_changes(void **state) {
  (void)state;
  for (unsigned seed = 0; seed < SEEDS; seed++) {
    run_start(seed);
    struct phase phase;
    phase_init(&phase, FREE);
    const struct truth truths[] = {FREE, MUCH, FREE, SOME, FREE};
    for (int part = 0; part < 5; part++) {
      phase.truth = truths[part];
      for (int i = 0; i < 400; i++) {
        if (i == 380)
          phase_forget(&phase);
        phase_call(&phase, (seed % 2 && part % 2 ? 150 : 100) * MS);
      }
      assert_settled(&phase, phase.truth);
      assert_slowdown_below(5);
    }
  }
}

static long resident_pages(void) {
  long pages = 0;
  FILE *file = fopen("/proc/self/statm", "r");
  char line[128];
  assert_non_null(fgets(line, sizeof line, file));
  pages = strtol(strchr(line, ' '), NULL, 10);
  fclose(file);
  return pages;
}

static void weeks_take_no_more_memory(void **state) {
  (void)state;
  run_start(0);
  fake.is_slow = false;
  struct phase phase;
  phase_init(&phase, SOME);
  long pages = 0;
  for (int i = 0; i < 20000; i++) {
    pages = i == 1000 ? resident_pages() : pages;
    int64_t left = MARK_ENTER(&phase.mark);
    double ns = 1e11 * (1 + i / 1000 % 2) * (1 + 0.005 * normal());
    run.plain_ns += ns;
    fake.now_ns += (int64_t)(ns * (1 + truth_slowdown(SOME, fake.applied_khz)));
    MARK_EXIT(&phase.mark, left);
  }
  fake.is_slow = true;
  assert_in_range(resident_pages(), 0, pages + 32);
  assert_in_range(10000 * run_slowdown(), 350, 500);
}

static void a_short_mark_turns_off_and_comes_back(void **state) {
  (void)state;
  run_start(0);
  struct phase loop, phase;
  phase_init(&loop, FREE);
  phase_init(&phase, FREE);
  int64_t left = MARK_ENTER(&loop.mark), entries = 0;
  fake.clock_reads = 0;
  for (int i = 0; i < 1000000; i++) {
    entries += *phase.mark.gate;
    phase_call(&phase, 5 * US);
    LOOP_COUNT(&loop.mark.site, left);
  }
  assert_in_range(entries, 4, 100);
  assert_in_range(fake.clock_reads, 1, 12000);
  for (int i = 0; i < 200; i++) {
    phase_call(&phase, 100 * MS);
    LOOP_COUNT(&loop.mark.site, left);
  }
  assert_true(*phase.mark.gate);
  MARK_EXIT(&loop.mark, left);
}

static void an_outermost_mark_comes_back_by_itself(void **state) {
  (void)state;
  run_start(0);
  struct phase phase;
  phase_init(&phase, FREE);
  fake.clock_reads = 0;
  for (int i = 0; i < 10000; i++)
    phase_call(&phase, 50 * US);
  assert_in_range(fake.clock_reads, 1, 1000);
  for (int i = 0; i < 250; i++) {
    if (i == 230)
      phase_forget(&phase);
    phase_call(&phase, 100 * MS);
  }
  assert_settled(&phase, FREE);
}

/* The same mark within itself, and exits that a jump has skipped. */
// NOLINTNEXTLINE(misc-no-recursion): that is the test.
__attribute__((noinline)) static void descend(struct phase *phases, int depth, bool exits) {
  int64_t left = MARK_ENTER(&phases[depth % 20].mark);
  if (depth < 50)
    descend(phases, depth + 1, exits);
  phase_work(&phases[0], 2 * MS);
  if (exits)
    MARK_EXIT(&phases[depth % 20].mark, left);
}

static void marks_survive_recursion_and_jumps(void **state) {
  (void)state;
  run_start(0);
  static struct phase phases[20];
  for (int i = 0; i < 20; i++)
    phase_init(&phases[i], FREE);
  for (int i = 0; i < 10; i++)
    descend(phases, 0, i % 2);
  descend(phases, 0, false);
  pollyufc_unwound();
  for (int i = 0; i < 20; i++)
    assert_int_equal(pollyufc_progress(&phases[i].mark.site), INT64_MAX);
}

int main(void) {
  clearenv();
  setenv("POLLYUFC_MACHINE", "broadwell", 1);
  setenv("POLLYUFC_OBJECTIVE", "energy", 1);
  setenv("POLLYUFC_BACKEND", "simulate", 1);
  fake.is_slow = true;
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_simulated_device_is_not_taken_for_free),
      cmocka_unit_test(phases_settle_at_their_best_caps),
      cmocka_unit_test(one_phase_settles_too),
      cmocka_unit_test(a_loop_that_runs_once_settles),
      cmocka_unit_test(noise_keeps_the_limit),
      cmocka_unit_test(noise_only_delays_the_saving),
      cmocka_unit_test(a_wrong_model_ends_at_the_right_cap),
      cmocka_unit_test(a_noisy_clock_costs_a_right_model_few_turns),
      cmocka_unit_test(assumed_constants_get_half_of_the_limit_at_first),
      cmocka_unit_test(short_phases_share_one_cap),
      cmocka_unit_test(drift_is_no_evidence),
      cmocka_unit_test(work_that_varies_gets_no_cap),
      cmocka_unit_test(rare_long_executions_count),
      cmocka_unit_test(unlike_work_at_one_site_keeps_the_limit),
      cmocka_unit_test(callers_of_one_function_get_their_own_caps),
      cmocka_unit_test(a_stopped_process_is_no_evidence),
      cmocka_unit_test(a_limit_that_is_held_up_is_no_evidence),
      cmocka_unit_test(it_starts_over_when_the_work_changes),
      cmocka_unit_test(weeks_take_no_more_memory),
      cmocka_unit_test(a_short_mark_turns_off_and_comes_back),
      cmocka_unit_test(an_outermost_mark_comes_back_by_itself),
      cmocka_unit_test(marks_survive_recursion_and_jumps),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
