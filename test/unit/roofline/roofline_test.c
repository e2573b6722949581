#include "check.h"
#include "model/roofline/roofline.h"

enum { GHZ = 1000000 };

/* `first` accesses hit in L1, `second` in L2, and `misses` go to DRAM. */
static struct pollyufc_work paper_work(double flops, double first, double second, double misses) {
  return (struct pollyufc_work){.flops = flops,
                                .accesses = first + second + misses,
                                .threads = 4,
                                .caches = {{.misses = second + misses}, {.misses = misses}}};
}

static uint32_t cap_for(const struct pollyufc_machine *machine, const struct pollyufc_work *work) {
  struct pollyufc_policy policy = pollyufc_policy_default();
  return pollyufc_choose_cap_khz(machine, &policy, work, 1);
}

/* W = 6.4e10 and Q = 6.4e8, so I = 100 and B/I = 0.1. On four threads:
 *   T(f) = 6.4e10 / 40e9 + (8e8 * 0.5 + 1e8 * 4 + 1e7 * (64/f + 32)) * 1e-9 / 4
 *        = 1.6 + 0.1 + 0.1 + 0.16/f + 0.08
 *   P(f) = 20 + 30 + 10 f * 0.1 */
static void compute_bound_work_follows_the_paper(void **state) {
  (void)state;
  struct pollyufc_machine machine = machine_parsed(PAPER_PROFILE);
  struct pollyufc_work work = paper_work(6.4e10, 8e8, 1e8, 1e7);
  struct pollyufc_class roofline = pollyufc_classify(&machine, &work, 1);
  assert_near(roofline.intensity, 100);
  assert_near(roofline.balance, 10);
  assert_true(roofline.compute_bound);
  const double expected[][3] = {{1, 2.04, 51}, {1.25, 2.008, 51.25}, {2, 1.96, 52}};
  for (unsigned i = 0; i < 3; i++) {
    struct pollyufc_prediction at = pollyufc_predict(&machine, &work, 1, expected[i][0] * GHZ);
    assert_near(at.seconds, expected[i][1]);
    assert_near(at.watts, expected[i][2]);
    assert_near(at.joules, expected[i][1] * expected[i][2]);
    assert_near(at.dram_bytes_per_second, 6.4e8 / expected[i][1]);
  }
}

/* W = 1.28e10 and Q = 6.4e9, so I = 2 and I/B = 0.2.
 *   T(f) = 0.32 + 1e8 * (64/f + 32) * 1e-9 / 4 = 1.12 + 1.6/f
 *   P(f) = 20 + 30 * 0.2 + 10 f */
static void bandwidth_bound_work_follows_the_paper(void **state) {
  (void)state;
  struct pollyufc_machine machine = machine_parsed(PAPER_PROFILE);
  struct pollyufc_work work = paper_work(1.28e10, 0, 0, 1e8);
  assert_false(pollyufc_classify(&machine, &work, 1).compute_bound);
  const double expected[][3] = {{1, 2.72, 36}, {1.25, 2.4, 38.5}, {2, 1.92, 46}};
  for (unsigned i = 0; i < 3; i++) {
    struct pollyufc_prediction at = pollyufc_predict(&machine, &work, 1, expected[i][0] * GHZ);
    assert_near(at.seconds, expected[i][1]);
    assert_near(at.watts, expected[i][2]);
  }
}

/* T(f) = 2.32 + 0.64/f. In steps of 0.25 GHz from 1 GHz, that is 12.1%, 7.3%, 4.0% and 1.7% more
 * than at 2 GHz. P(f) = 36 + 20 (f - 1) is so steep that the lowest cap allowed is the best. */
static void each_objective_has_its_cap(void **state) {
  (void)state;
  struct pollyufc_machine machine = machine_parsed(PAPER_PROFILE);
  machine.power = (struct pollyufc_power){.constant_watts = 26,
                                          .uncore_idle_watts = {2, {GHZ, 2 * GHZ}, {10, 30}}};
  struct pollyufc_work work = paper_work(8e10, 0, 0, 4e7);
  const struct {
    struct pollyufc_policy policy;
    uint32_t cap_khz;
  } cases[] = {
      {{POLLYUFC_OBJECTIVE_PERFORMANCE, 100}, 2000000}, {{POLLYUFC_OBJECTIVE_ENERGY, 100}, 1000000},
      {{POLLYUFC_OBJECTIVE_EDP, 100}, 1000000},         {{POLLYUFC_OBJECTIVE_EDP, 8}, 1250000},
      {{POLLYUFC_OBJECTIVE_EDP, 5}, 1500000},           {{POLLYUFC_OBJECTIVE_ENERGY, 0}, 2000000},
  };
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
    assert_int_equal(pollyufc_choose_cap_khz(&machine, &cases[i].policy, &work, 1),
                     cases[i].cap_khz);

  /* With P(f) = 36 + 8 (f - 1), energy is least at 1 GHz (106.6 J against 107.6), and EDP at
   * 1.5 GHz (301.8 Js against 304.8 and 302.9 beside it). */
  machine.power.uncore_idle_watts.values[1] = 18;
  assert_int_equal(pollyufc_choose_cap_khz(&machine, &cases[1].policy, &work, 1), 1000000);
  assert_int_equal(pollyufc_choose_cap_khz(&machine, &cases[2].policy, &work, 1), 1500000);
}

static void overlap_hides_the_shorter_time(void **state) {
  (void)state;
  struct pollyufc_machine machine = machine_parsed(PAPER_PROFILE);
  struct pollyufc_work work = paper_work(1.28e10, 0, 0, 1e8);
  machine.overlap = 0.75;
  assert_near(pollyufc_predict(&machine, &work, 1, 2 * GHZ).seconds, 1.6 + 0.32 / 4);
  machine.overlap = 1;
  assert_near(pollyufc_predict(&machine, &work, 1, 2 * GHZ).seconds, 1.6);
}

/* The core takes 1 s, L2 0.4 s and DRAM 1.6 s. */
static void a_level_may_have_an_overlap_of_its_own(void **state) {
  (void)state;
  struct pollyufc_machine machine = machine_parsed(PAPER_PROFILE "[L2]\noverlap = 0.75\n");
  struct pollyufc_work work = paper_work(4e10, 0, 4e8, 1e8);
  assert_near(pollyufc_predict(&machine, &work, 1, 2 * GHZ).seconds, 1 + 0.4 / 4 + 1.6);
  machine.overlap = 0.5;
  assert_near(pollyufc_predict(&machine, &work, 1, 2 * GHZ).seconds, 1.1 / 2 + 1.6);
}

static void misses_in_the_tlb_add_to_those_in_the_caches(void **state) {
  (void)state;
  struct pollyufc_machine machine =
      machine_parsed(PAPER_PROFILE "[tlb]\nentries = 1024\nmiss_ns = 10\n");
  struct pollyufc_work work = paper_work(0, 0, 4e8, 0);
  work.page_misses = 4e8;
  struct pollyufc_prediction prediction = pollyufc_predict(&machine, &work, 1, GHZ);
  assert_near(prediction.seconds, 1 + 0.4);
  assert_string_equal(prediction.limit, "tlb-latency");
}

static void cycles_replace_flops_and_hits(void **state) {
  (void)state;
  struct pollyufc_machine machine = machine_parsed(PAPER_PROFILE);
  struct pollyufc_work work = paper_work(1e12, 1e12, 0, 0);
  work.core_cycles = 8e9;
  assert_near(pollyufc_predict(&machine, &work, 1, GHZ).seconds, 1);
}

static void threads_share_the_socket(void **state) {
  (void)state;
  struct pollyufc_machine machine = machine_named("skylake-sp");
  const double expected[][2] = {{1, 14.32e9}, {2, 28.64e9}, {20, 104.7e9}, {500, 104.7e9}};
  for (unsigned i = 0; i < 4; i++) {
    struct pollyufc_work work = pollyufc_work_from_counts(&machine, 0, 1e9, expected[i][0]);
    assert_near(pollyufc_predict(&machine, &work, 1, 2400000).dram_bytes_per_second,
                expected[i][1]);
  }
  assert_near(pollyufc_roof_bytes_per_second(&machine, 20, 2000000), 100.6e9);
}

static void write_backs_cost_the_socket_in_full(void **state) {
  (void)state;
  struct pollyufc_machine machine = machine_named("skylake-sp");
  struct pollyufc_work work = pollyufc_work_from_counts(&machine, 0, 1e9, 1);
  work.caches[2].writebacks = work.caches[2].misses;
  assert_near(pollyufc_classify(&machine, &work, 1).dram_bytes, 2e9);
  assert_near(pollyufc_predict(&machine, &work, 1, 2400000).seconds, 1.15 / 14.32);
  work.threads = 20;
  assert_near(pollyufc_predict(&machine, &work, 1, 2400000).seconds, 2 / 104.7);
}

static void the_limit_is_named(void **state) {
  (void)state;
  struct pollyufc_machine machine = machine_named("skylake-sp");
  struct pollyufc_work work = {.core_cycles = 1e6, .threads = 1};
  static const char *const names[] = {"core", "L2", "L3", "dram-bandwidth"};
  for (unsigned level = 0; level < 4; level++) {
    if (level > 0)
      work.caches[level - 1].misses = 1e8;
    assert_string_equal(pollyufc_predict(&machine, &work, 1, 2400000).limit, names[level]);
    assert_int_equal(cap_for(&machine, &work), level < 2 ? 1200000 : 2400000);
  }
  for (unsigned level = 0; level < 3; level++)
    work.caches[level].strided_misses = 1e8;
  struct pollyufc_prediction strided = pollyufc_predict(&machine, &work, 1, 2400000);
  assert_string_equal(strided.limit, "dram-latency");
  assert_near(strided.level_seconds[POLLYUFC_DRAM], 1e8 * 90e-9 / 8);
}

/* DRAM's 90 ns are the time of 20.1 lines of a stream, and of 8 late ones. */
static void short_runs_wait_for_dram_and_hide_behind_nothing(void **state) {
  (void)state;
  struct pollyufc_machine machine = machine_named("skylake-sp");
  struct pollyufc_work work = pollyufc_work_from_counts(&machine, 0, 64e6, 1);
  work.core_cycles = 2.4e9;
  for (unsigned level = 0; level < 3; level++)
    work.caches[level].strided_misses = 1e6 / 4;
  assert_near(pollyufc_predict(&machine, &work, 1, 2400000).seconds, 1 + 1e6 * 90e-9 / 8);
  for (unsigned level = 0; level < 3; level++)
    work.caches[level].strided_misses = 1000;
  double late = 1000 * 90 / (64 / 14.32);
  assert_near(pollyufc_predict(&machine, &work, 1, 2400000).seconds,
              1 + 0.3 * (late * 90e-9 / 8 + (1e6 - late) * 64 / 14.32e9));
}

/* A tiled product of matrices of about 1000 by 1000, at two flops a cycle. */
static struct pollyufc_work gemm_work(double threads) {
  return (struct pollyufc_work){
      .flops = 2.6e9,
      .accesses = 5.2e9,
      .core_cycles = 1.3e9,
      .threads = threads,
      .caches = {{.misses = 2e7}, {.misses = 6e6}, {.misses = 4.5e5, .writebacks = 1.4e5}}};
}

static struct pollyufc_work triad_work(double threads) {
  struct pollyufc_level_traffic traffic = {.misses = 3e8 / 8, .writebacks = 1e8 / 8};
  return (struct pollyufc_work){.flops = 2e8,
                                .accesses = 3e8,
                                .core_cycles = 1e8,
                                .threads = threads,
                                .caches = {traffic, traffic, traffic}};
}

static void every_profile_caps_gemm_low_and_a_triad_high(void **state) {
  (void)state;
  for (unsigned i = 0; pollyufc_machine_built_in_name(i); i++) {
    struct pollyufc_machine machine = machine_named(pollyufc_machine_built_in_name(i));
    uint32_t middle_khz = (machine.uncore_min_khz + machine.uncore_max_khz) / 2;
    for (unsigned all = 0; all < 2; all++) {
      double threads = all ? machine.cores : 1;
      struct pollyufc_work gemm = gemm_work(threads), triad = triad_work(threads);
      struct pollyufc_work no_flops = {.accesses = 1e9, .threads = threads};
      assert_true(pollyufc_classify(&machine, &gemm, 1).compute_bound);
      assert_false(pollyufc_classify(&machine, &triad, 1).compute_bound);
      assert_in_range(cap_for(&machine, &gemm), machine.uncore_min_khz, middle_khz - 1);
      assert_in_range(cap_for(&machine, &triad), middle_khz, machine.uncore_max_khz);
      assert_int_equal(cap_for(&machine, &no_flops), machine.uncore_min_khz);
      gemm.core_cycles = 0;
      assert_true(cap_for(&machine, &gemm) < cap_for(&machine, &triad));
    }
  }
}

static void doubt_means_no_cap(void **state) {
  (void)state;
  struct pollyufc_machine machine = machine_named("broadwell");
  struct pollyufc_work nothing = {0}, endless = gemm_work(1), gemm = gemm_work(1);
  endless.core_cycles = INFINITY;
  assert_int_equal(cap_for(&machine, &nothing), machine.uncore_max_khz);
  assert_int_equal(cap_for(&machine, &endless), machine.uncore_max_khz);
  assert_near(pollyufc_classify(&machine, &nothing, 1).intensity, 0);
  machine.uncalibrated = true;
  assert_int_equal(cap_for(&machine, &gemm), machine.uncore_max_khz);
}

static struct pollyufc_work random_work(unsigned short *seed) {
  struct pollyufc_work work = {.threads = 1 + floor(pow(200, erand48(seed)) - 1)};
  work.flops = pow(1e10, erand48(seed));
  work.core_cycles = erand48(seed) < 0.5 ? 0 : pow(1e10, erand48(seed));
  double misses = work.accesses = pow(1e10, erand48(seed));
  for (unsigned level = 0; level < POLLYUFC_MAX_LEVELS; level++) {
    work.caches[level].misses = misses *= erand48(seed);
    work.caches[level].writebacks = misses * erand48(seed);
    work.caches[level].strided_misses = misses * erand48(seed);
  }
  return work;
}

static void any_work_obeys_the_limit_and_gains_from_its_cap(void **state) {
  (void)state;
  unsigned short seed[3] = {1, 2, 3};
  for (unsigned i = 0; pollyufc_machine_built_in_name(i); i++) {
    struct pollyufc_machine machine = machine_named(pollyufc_machine_built_in_name(i));
    for (unsigned trial = 0; trial < 300; trial++) {
      struct pollyufc_work works[] = {random_work(seed), random_work(seed)};
      struct pollyufc_policy policy = {POLLYUFC_OBJECTIVE_EDP, 20 * erand48(seed)};
      uint32_t cap_khz = pollyufc_choose_cap_khz(&machine, &policy, works, 2);
      struct pollyufc_prediction top = pollyufc_predict(&machine, works, 2, machine.uncore_max_khz);
      struct pollyufc_prediction capped = pollyufc_predict(&machine, works, 2, cap_khz);
      assert_true(capped.seconds >= top.seconds && capped.watts <= top.watts);
      assert_true(capped.seconds <= top.seconds * (1.000001 + policy.max_slowdown_percent / 100));
      assert_true(capped.joules * capped.seconds <= top.joules * top.seconds * 1.000001);
      assert_near(pollyufc_predict(&machine, works, 1, cap_khz).joules +
                      pollyufc_predict(&machine, works + 1, 1, cap_khz).joules,
                  capped.joules);
    }
  }
}

static void a_policy_is_read_or_refused(void **state) {
  (void)state;
  struct pollyufc_policy policy = pollyufc_policy_default();
  struct pollyufc_error error;
  assert_true(pollyufc_policy_parse_objective(" Energy", &policy, &error));
  assert_true(pollyufc_policy_parse_max_slowdown("2.5 %", &policy, &error));
  assert_false(pollyufc_policy_parse_objective("speed", &policy, &error));
  assert_mentions(&error, "'speed'; choose from edp, energy, performance");
  static const char *const bad[] = {"", "-1", "2,5", "nan", "inf", "0x10", "5 apples"};
  for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
    assert_false(pollyufc_policy_parse_max_slowdown(bad[i], &policy, &error));
  assert_int_equal(policy.objective, POLLYUFC_OBJECTIVE_ENERGY);
  assert_near(policy.max_slowdown_percent, 2.5);
}

/* A million misses on a core that runs 224 instructions ahead: so many cycles apart, so many at
 * once. */
static void indirect_misses_overlap_only_within_the_window(void **state) {
  (void)state;
  struct pollyufc_machine machine = machine_named("skylake-sp");
  const struct pollyufc_level_speed *dram = &machine.speeds[POLLYUFC_DRAM];
  uint32_t khz = pollyufc_machine_running_khz(&machine, machine.uncore_max_khz);
  double alone = 1e6 * pollyufc_curve_seconds(&dram->latency_seconds, khz);
  const double cases[][2] = {{2240, 1.1}, {224, 2}, {4, dram->parallel_misses}};
  for (unsigned i = 0; i < 3; i++) {
    struct pollyufc_work work = pollyufc_work_from_counts(&machine, 0, 64e6, 1);
    work.core_cycles = 1e6 * cases[i][0];
    for (unsigned level = 0; level < 3; level++)
      work.caches[level].indirect_misses = 1e6;
    struct pollyufc_prediction at = pollyufc_predict(&machine, &work, 1, khz);
    assert_near(at.seconds - at.core_seconds, alone / cases[i][1]);
  }
}

/* The package under LULESH, from RRZE-HPC/LULESH-AD: GHz, and watts with 1 and with 17 threads. */
static void icelake_draws_the_published_power(void **state) {
  (void)state;
  struct pollyufc_machine machine = machine_named("icelake-sp");
  const double published[][3] = {{1, 70, 93}, {1.6, 82, 109}, {2.2, 109, 140}};
  for (unsigned i = 0; i < 3; i++)
    for (unsigned many = 0; many < 2; many++) {
      double threads = many ? 17 : 1;
      struct pollyufc_work work =
          pollyufc_work_from_counts(&machine, 0, many ? 38e9 : 5.8e9, threads);
      work.core_cycles = machine.clock_hz * threads;
      assert_within(pollyufc_predict(&machine, &work, 1, published[i][0] * GHZ).watts,
                    published[i][1 + many], 0.05);
    }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(compute_bound_work_follows_the_paper),
      cmocka_unit_test(bandwidth_bound_work_follows_the_paper),
      cmocka_unit_test(each_objective_has_its_cap),
      cmocka_unit_test(overlap_hides_the_shorter_time),
      cmocka_unit_test(a_level_may_have_an_overlap_of_its_own),
      cmocka_unit_test(misses_in_the_tlb_add_to_those_in_the_caches),
      cmocka_unit_test(cycles_replace_flops_and_hits),
      cmocka_unit_test(threads_share_the_socket),
      cmocka_unit_test(write_backs_cost_the_socket_in_full),
      cmocka_unit_test(the_limit_is_named),
      cmocka_unit_test(short_runs_wait_for_dram_and_hide_behind_nothing),
      cmocka_unit_test(indirect_misses_overlap_only_within_the_window),
      cmocka_unit_test(icelake_draws_the_published_power),
      cmocka_unit_test(every_profile_caps_gemm_low_and_a_triad_high),
      cmocka_unit_test(doubt_means_no_cap),
      cmocka_unit_test(any_work_obeys_the_limit_and_gains_from_its_cap),
      cmocka_unit_test(a_policy_is_read_or_refused),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
