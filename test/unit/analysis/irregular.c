/* Indirect accesses against an exact simulator; mean lengths, row pointers and conditions. */
#include "example.h"
#include "model/traffic/sampled.h"
#include "simulator.h"

#include <stdlib.h>

enum { ROWS = 40000, LENGTH = 8, COUNT = ROWS * LENGTH, BURSTS = 16, BURST_LENGTH = 64 };

static const char *const caches = "8K:8,64K:16";

#define LOOP(value, child) "{ schedule: '$[{ S[t, i, k] -> [(" value ")] }]'" child " }"
#define SWEEPS(count)                                                                              \
  "{ domain: '${ S[t, i, k] : 0 <= t < " count " and 0 <= i < n and 0 <= k < m }', child: " LOOP(  \
      "t", ", child: " LOOP("i", ", child: " LOOP("k", ""))) " }"

static uint64_t seed;

static int64_t draw(int64_t count) {
  seed = seed * 6364136223846793005U + 1442695040888963407U;
  return (int64_t)(seed >> 33) % count;
}

static int64_t narrow_band(int64_t row, int64_t k) { return row + 3 * k; }
static int64_t wide_band(int64_t row, int64_t k) { return row + k + draw(3000); }
static int64_t scattered(int64_t row, int64_t k) { return (row + k + draw(ROWS)) % ROWS; }
static int64_t few_bins(int64_t row, int64_t k) { return (row + k + draw(300)) % 300; }
static int64_t some_bins(int64_t row, int64_t k) { return (row + k + draw(10000)) % 10000; }
static int64_t mixed(int64_t row, int64_t k) { return k ? row + k : draw(ROWS); }
static int64_t mesh(int64_t row, int64_t k) {
  return row + (k & 1) + (k & 2) * 35 + (k & 4) * 1225;
}
static int64_t flat_mesh(int64_t row, int64_t k) {
  return row + (k & 1) + (k & 2) * 10 + (k & 4) * 100;
}
static int64_t blocks(int64_t row, int64_t k) {
  return row / 16 * 7919 % 2500 * 128 + row % 16 * 8 + k;
}

/* Most accesses go to a few bins, which lie far apart. */
static int64_t skewed(int64_t row, int64_t k) {
  return (row + k + draw(ROWS)) % 5 ? draw(400) * 97 : draw(ROWS);
}

static int64_t indices[COUNT];

/* Fills the indices, and returns their locality as the first of some threads samples it. */
static int64_t make_indices(int64_t (*pattern)(int64_t, int64_t), unsigned threads) {
  seed = 1;
  for (int64_t i = 0; i < COUNT; i++)
    indices[i] = pattern(i / LENGTH, i % LENGTH);
  int64_t addresses[BURSTS][BURST_LENGTH];
  for (int64_t burst = 0; burst < BURSTS; burst++)
    for (int64_t i = 0; i < BURST_LENGTH; i++)
      addresses[burst][i] =
          8 * indices[burst * (COUNT / threads - BURST_LENGTH) / (BURSTS - 1) + i];
  return pollyufc_locality_measure(addresses[0], BURSTS, BURST_LENGTH, 1, threads);
}

static struct pollyufc_work estimate(struct example *example, const int64_t *sizes,
                                     unsigned threads) {
  struct pollyufc_summary *summary = example_summarize(example, pollyufc_analysis_default_quota());
  struct pollyufc_work work =
      example_estimate(summary, (struct pollyufc_execution){.sizes = sizes, .threads = threads},
                       example_caches(caches));
  assert_true(pollyufc_traffic_bound_operations(summary, sizes) >= work.flops + work.accesses);
  pollyufc_summary_free(summary);
  example_destroy(example);
  return work;
}

/* B[A[i][k]] += 1, where the size ld holds the locality. */
static struct pollyufc_work estimate_scatter(const char *schedule, int64_t locality,
                                             unsigned threads) {
  struct example example;
  example_create(&example, &(struct example_text){
                               schedule, {"S[t, i, k] -> A[8i + k]", "=S[t, i, k] -> B[0]"}});
  example.accesses[0][1].index_loops = 6;
  example.accesses[0][1].locality = 3;
  return estimate(&example, (int64_t[]){ROWS, LENGTH, locality}, threads);
}

/* The misses and write-backs of one thread's part of the rows. */
static double simulate_scatter(unsigned sets, unsigned ways, int64_t first, int64_t end) {
  struct simulator simulator = simulator_create(sets, ways, 64);
  for (int64_t i = first; i < end; i++) {
    simulator_access(&simulator, 8 * i, false);
    simulator_access(&simulator, (1 << 28) + 8 * indices[i], true);
  }
  double lines = (double)(simulator.misses + simulator.writebacks);
  simulator_destroy(&simulator);
  return lines;
}

static double moved(const struct pollyufc_work *work, unsigned level) {
  return work->caches[level].misses + work->caches[level].writebacks;
}

static void scatters_follow_the_simulator(void **state) {
  (void)state;
  int64_t (*const patterns[])(int64_t, int64_t) = {narrow_band, wide_band, scattered, few_bins,
                                                   some_bins,   mixed,     mesh,      flat_mesh,
                                                   blocks,      skewed};
  static const char parallel[] =
      "{ domain: '${ S[t, i, k] : t = 0 and 0 <= i < n and 0 <= k < m }', child: " LOOP(
          "t", ", child: { mark: '" POLLYUFC_PARALLEL_MARK
               "', child: " LOOP("i", ", child: " LOOP("k", "")) " }") " }";
  for (unsigned i = 0; i < sizeof patterns / sizeof *patterns; i++)
    for (unsigned threads = 1; threads <= 4; threads *= 4) {
      struct pollyufc_work work =
          estimate_scatter(parallel, make_indices(patterns[i], threads), threads);
      double simulated[2] = {0, 0};
      for (int64_t first = 0; first < COUNT; first += COUNT / threads) {
        simulated[0] += simulate_scatter(16, 8, first, first + COUNT / threads);
        simulated[1] += simulate_scatter(64, 16, first, first + COUNT / threads);
      }
      double errors[] = {moved(&work, 0) / simulated[0] - 1, moved(&work, 1) / simulated[1] - 1};
      print_message("pattern %u, %u threads: L1 %+.0f%%, L2 %+.0f%%\n", i, threads, 100 * errors[0],
                    100 * errors[1]);
      /* A sample misses some of the popular bins. */
      double limit = patterns[i] == skewed ? 0.5 : 0.25;
      assert_true(fabs(errors[0]) < limit && fabs(errors[1]) < limit);
    }
}

static void only_jumps_are_indirect_misses(void **state) {
  (void)state;
  struct pollyufc_work work = estimate_scatter(SWEEPS("1"), make_indices(scattered, 1), 1);
  assert_near(work.caches[1].indirect_misses, work.caches[1].misses - ROWS, 0.05);
  work = estimate_scatter(SWEEPS("1"), make_indices(mesh, 1), 1);
  assert_true(work.caches[1].indirect_misses + work.caches[1].strided_misses < 0.01 * ROWS);
}

static void each_sweep_misses_again(void **state) {
  (void)state;
  int64_t locality = make_indices(scattered, 1);
  struct pollyufc_work once = estimate_scatter(SWEEPS("1"), locality, 1);
  struct pollyufc_work often = estimate_scatter(SWEEPS("10"), locality, 1);
  assert_near(moved(&often, 1), 10 * moved(&once, 1), 0.02);
}

static void an_unsampled_index_is_taken_for_a_band(void **state) {
  (void)state;
  assert_near(estimate_scatter(SWEEPS("1"), 0, 1).caches[1].misses, ROWS * 1.125, 0.01);
}

static void any_locality_gives_finite_figures(void **state) {
  (void)state;
  int64_t wild[] = {INT64_MIN, INT64_MAX, 0, -1, 5, 5};
  const int64_t localities[] = {1,
                                -1,
                                INT64_MAX,
                                INT64_MIN,
                                3000,
                                pollyufc_locality_measure(wild, 2, 3, 0, 1),
                                pollyufc_locality_measure(wild, 1, 1, 1, 1)};
  for (unsigned i = 0; i < sizeof localities / sizeof *localities; i++) {
    struct pollyufc_work work = estimate_scatter(SWEEPS("3"), localities[i], 1);
    assert_true(isfinite(moved(&work, 0)) && moved(&work, 1) > 2.9 * ROWS);
  }
  assert_int_equal(pollyufc_locality_measure(NULL, 0, 64, 1, 1), 0);
}

/* B[A[i]][k], with rows of four lines. */
static void a_gather_of_rows_fetches_each_whole(void **state) {
  (void)state;
  int64_t addresses[BURSTS * BURST_LENGTH];
  for (unsigned i = 0; i < BURSTS * BURST_LENGTH; i++)
    addresses[i] = 256 * draw(ROWS / 4);
  struct example example;
  example_create(&example, &(struct example_text){SWEEPS("1"), {"S[t, i, k] -> B[k]"}});
  example.accesses[0][0].index_loops = 2;
  example.accesses[0][0].locality = 3;
  int64_t locality = pollyufc_locality_measure(addresses, BURSTS, BURST_LENGTH, 1, 1);
  assert_near(estimate(&example, (int64_t[]){ROWS, 32, locality}, 1).caches[1].misses, 4 * ROWS,
              0.08);
}

static void a_mean_length_need_not_be_whole(void **state) {
  (void)state;
  struct example example;
  example_create(&example, &(struct example_text){SWEEPS("1"), {"S[t, i, k] -> A[i, k]"}});
  example.arrays[0].strides[0].factors[0] = 1;
  example.nest.mean_sizes = 2;
  struct pollyufc_work work =
      estimate(&example, (int64_t[]){ROWS, 9 * POLLYUFC_MEAN_SCALE / 4, 0}, 1);
  assert_near(work.flops, 2.25 * ROWS, 1e-9);
  assert_near(work.caches[1].misses, 2.25 * ROWS / 8, 0.01);
}

static void rows_behind_pointers_follow_each_other(void **state) {
  (void)state;
  struct example example;
  example_create(&example, &(struct example_text){SWEEPS("1"), {"S[t, i, k] -> A[i, k]"}});
  example.arrays[0].strides[0].is_row_pointer = true;
  assert_near(estimate(&example, (int64_t[]){ROWS, 27, 0}, 1).caches[1].misses, 28.0 * ROWS / 8,
              0.01);
}

/* A test that passes once in 16 times, in runs of some length. */
static struct pollyufc_work estimate_guarded(int64_t run, struct pollyufc_condition condition) {
  enum { TESTS = 2048, TEST_BURST = 4 };
  bool passed[TESTS];
  seed = 1;
  for (int64_t i = 0; i < TESTS; i++)
    passed[i] = i % run ? passed[i - 1] : run == 1 ? draw(16) == 0 : i == 0;
  int64_t share = pollyufc_share_measure(passed, TESTS / TEST_BURST, TEST_BURST);
  struct example example;
  example_create(&example, &(struct example_text){SWEEPS("1"), {"S[t, i, k] -> A[8i + k]"}});
  example.statements[0].condition = condition;
  return estimate(&example, (int64_t[]){ROWS, LENGTH, share}, 1);
}

static void a_condition_thins_flops_more_than_lines(void **state) {
  (void)state;
  struct pollyufc_condition sampled = {.depth = 3, .share = 3};
  struct pollyufc_work work = estimate_guarded(1, sampled);
  assert_near(work.flops, COUNT / 16.0, 0.15);
  assert_near(work.caches[1].misses, ROWS * (1 - pow(15 / 16.0, 8)), 0.15);
  assert_near(estimate_guarded(128, sampled).caches[1].misses, ROWS / 16.0, 0.02);
  sampled.is_else = true;
  assert_near(estimate_guarded(128, sampled).flops, COUNT * 15 / 16.0, 1e-9);
  work = estimate_guarded(1, (struct pollyufc_condition){.depth = 2, .halvings = 2});
  assert_near(work.flops, COUNT / 4.0, 1e-9);
  assert_near(work.caches[1].misses, ROWS / 4.0, 0.01);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(scatters_follow_the_simulator),
      cmocka_unit_test(only_jumps_are_indirect_misses),
      cmocka_unit_test(each_sweep_misses_again),
      cmocka_unit_test(an_unsampled_index_is_taken_for_a_band),
      cmocka_unit_test(any_locality_gives_finite_figures),
      cmocka_unit_test(a_gather_of_rows_fetches_each_whole),
      cmocka_unit_test(a_mean_length_need_not_be_whole),
      cmocka_unit_test(rows_behind_pointers_follow_each_other),
      cmocka_unit_test(a_condition_thins_flops_more_than_lines),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
