/* Misses of nests that can be worked by hand. */
#include "example.h"

#define RECTANGLE "{domain: '${S[i,j] : 0 <= i < n and 0 <= j < m}', child: "
#define I_THEN_J "{schedule: '[{S[i,j] -> [i]}, {S[i,j] -> [j]}]'}"
#define PARALLEL(band) "{mark: '" POLLYUFC_PARALLEL_MARK "', child: " band "}"

enum { L1_DOUBLES = 4096, L2_DOUBLES = 131072 };

/* n sweeps over m elements. */
static const struct example_text sweeps = {RECTANGLE I_THEN_J "}", {"=S[i,j] -> A[j]"}};

static const struct example_text columns = {RECTANGLE I_THEN_J "}", {"S[i,j] -> A[j,i]"}};

struct run {
  int64_t n, m, ld;
  unsigned threads;
  uint64_t warm_arrays;
};

static struct pollyufc_work estimate_on(const struct example_text *text, struct run run,
                                        struct pollyufc_hierarchy hierarchy) {
  struct pollyufc_summary *summary = example_summary(text);
  const int64_t sizes[] = {run.n, run.m, run.ld};
  struct pollyufc_execution execution = {
      .sizes = sizes, .threads = run.threads ? run.threads : 1, .warm_arrays = run.warm_arrays};
  struct pollyufc_work work = example_estimate(summary, execution, hierarchy);
  pollyufc_summary_free(summary);
  return work;
}

static struct pollyufc_work estimate(const struct example_text *text, struct run run) {
  struct pollyufc_hierarchy hierarchy = example_caches("32K:8,1M:16");
  hierarchy.levels[1].cores = 4;
  return estimate_on(text, run, hierarchy);
}

static void a_sweep_hits_exactly_while_it_fits(void **state) {
  (void)state;
  struct pollyufc_work work = estimate(&sweeps, (struct run){.n = 10, .m = L1_DOUBLES});
  assert_near(work.caches[0].misses, 512, 1e-6);
  assert_near(work.caches[0].writebacks, 512, 1e-6);
  work = estimate(&sweeps, (struct run){.n = 10, .m = 2 * L1_DOUBLES});
  assert_near(work.caches[0].compulsory, 1024, 1e-6);
  assert_near(work.caches[0].capacity, 9 * 1024, 1e-6);
  assert_near(work.caches[0].writebacks, 10 * 1024, 1e-6);
  assert_near(work.caches[1].misses, 1024, 1e-6);
  assert_true(work.caches[0].strided_misses < 0.01 * work.caches[0].misses);
}

static void a_sweep_back_finds_the_end_still_there(void **state) {
  (void)state;
  const struct example_text there_and_back = {
      "{domain: '${S[j] : 0 <= j < m; T[j] : 0 <= j < m}', child: {sequence: ["
      "{filter: '{S[j]}', child: {schedule: '[{S[j] -> [j]}]'}},"
      "{filter: '{T[j]}', child: {schedule: '[{T[j] -> [-j]}]'}}]}}",
      {"=S[j] -> A[j]", "T[j] -> A[j]"}};
  struct pollyufc_work work = estimate(&there_and_back, (struct run){.m = 2 * L2_DOUBLES});
  assert_near(work.caches[1].misses, 3.0 * L2_DOUBLES / 8, 0.02);
  assert_near(work.caches[1].writebacks, 2.0 * L2_DOUBLES / 8, 1e-6);
}

static void a_difference_of_counters_stays_within_its_bounds(void **state) {
  (void)state;
  const struct example_text convolution = {
      "{domain: '${S[i,j] : 0 <= j <= i < n}', child: " I_THEN_J "}",
      {"S[i,j] -> A[i - j]", "S[i,j] -> B[2i - j]"}};
  assert_near(estimate(&convolution, (struct run){.n = 800}).caches[1].misses, 100 + 200, 1e-6);
}

static void columns_of_power_of_two_rows_conflict(void **state) {
  (void)state;
  struct pollyufc_work work = estimate(&columns, (struct run){.n = 1024, .m = 200, .ld = 1024});
  assert_near(work.caches[0].conflict, 1024.0 * 200 * 7 / 8, 0.01);
  assert_near(work.caches[1].conflict, 1024.0 * 200 * 7 / 8, 0.01);
  assert_near(work.caches[0].strided_misses, work.caches[0].misses, 1e-6);
  /* 512 rows of 256 fill their 32 sets of L2 exactly. */
  work = estimate(&columns, (struct run){.n = 256, .m = 512, .ld = 256});
  assert_near(work.caches[1].misses, 256.0 * 512 / 8, 1e-6);
  work = estimate(&columns, (struct run){.n = 1024, .m = 200, .ld = 1032});
  assert_near(work.caches[0].misses, 1024.0 * 200 / 8, 1e-6);
}

static void large_arrays_meet_in_the_same_sets(void **state) {
  (void)state;
  const struct example_text two_columns = {RECTANGLE I_THEN_J "}",
                                           {"S[i,j] -> A[j,i]", "S[i,j] -> B[j,i]"}};
  /* Six lines of each fit a set of L1, but not twelve. */
  struct pollyufc_work work = estimate(&two_columns, (struct run){.n = 8192, .m = 6, .ld = 8192});
  assert_near(work.caches[0].misses, 2 * 6 * 8192, 1e-3);
  /* Small arrays do so in one placement of 64. */
  work = estimate(&two_columns, (struct run){.n = 512, .m = 6, .ld = 512});
  assert_near(work.caches[0].misses, 2 * 6 * 512 * (1 + 7.0 / 64) / 8, 0.01);
  /* Each has twelve lines in each of the sixteen sets of L2 that its pages can reach. */
  work = estimate(&two_columns, (struct run){.n = 512, .m = 192, .ld = 512});
  assert_near(work.caches[1].misses, 2 * 192 * 512, 0.01);
}

/* Compilers count j from 0 where the source starts it at i. */
#define SHIFTED_TRIANGLE                                                                           \
  "{domain: '${S[t,i,j] : 0 <= t < m and 0 <= i and 0 <= j < n - i}', child: "

static void a_column_below_the_diagonal_is_a_column(void **state) {
  (void)state;
  const struct example_text below = {
      SHIFTED_TRIANGLE "{schedule: '[{S[t,i,j] -> [i]}, {S[t,i,j] -> [t]}, {S[t,i,j] -> [j]}]'}}",
      {"S[t,i,j] -> A[i + j, i]"}};
  /* Rows of 511 spread a column over all sets. A diagonal would fall on one. */
  struct pollyufc_work work = estimate(&below, (struct run){.n = 200, .m = 50, .ld = 511});
  assert_near(work.caches[0].misses, 200.0 * 200 / 2 / 8 + 200, 0.1);
}

static void tiles_of_a_sum_of_counters_are_square(void **state) {
  (void)state;
  const struct example_text tiled = {
      SHIFTED_TRIANGLE "{schedule: '[{S[t,i,j] -> [floor(i/32)]}, {S[t,i,j] -> [floor((i+j)/32)]},"
                       "{S[t,i,j] -> [t]}, {S[t,i,j] -> [i]}, {S[t,i,j] -> [i+j]}]'}}",
      {"=S[t,i,j] -> A[i, i + j]"}};
  struct pollyufc_work work = estimate(&tiled, (struct run){.n = 2000, .m = 50, .ld = 2008});
  assert_near(work.caches[0].misses, 2000.0 * 2000 / 2 / 8, 0.02);
  assert_near(work.caches[1].misses, 2000.0 * 2000 / 2 / 8, 0.02);
}

static void a_stencil_loads_each_row_once_while_three_fit(void **state) {
  (void)state;
  const struct example_text stencil = {
      RECTANGLE I_THEN_J "}", {"S[i,j] -> A[i,j]", "S[i,j] -> A[i + 1,j]", "S[i,j] -> A[i + 2,j]"}};
  struct pollyufc_work work = estimate(&stencil, (struct run){.n = 100, .m = 2400, .ld = 2400});
  assert_near(work.caches[0].misses, 3 * 100 * 300, 1e-6);
  assert_near(work.caches[1].misses, 102 * 300, 1e-6);
}

static void hashing_removes_those_conflicts_and_blurs_the_capacity(void **state) {
  (void)state;
  struct pollyufc_hierarchy hierarchy = example_caches("32K:8,1M:16");
  hierarchy.levels[1].indexing = POLLYUFC_INDEXING_HASHED;
  struct run run = {.n = 1024, .m = 200, .ld = 1024};
  assert_near(estimate_on(&columns, run, hierarchy).caches[1].misses, 1024.0 * 200 / 8, 1e-3);
  /* A Poisson variable of mean 16 is at least 16 with probability 0.533. */
  run = (struct run){.n = 2, .m = L2_DOUBLES};
  assert_near(estimate_on(&sweeps, run, hierarchy).caches[1].misses, 1.533 * L2_DOUBLES / 8, 0.01);
}

static void a_victim_cache_adds_to_the_level_above(void **state) {
  (void)state;
  struct pollyufc_hierarchy hierarchy = example_caches("32K:8,32K:8");
  struct run run = {.n = 10, .m = 3 * L1_DOUBLES / 2};
  assert_near(estimate_on(&sweeps, run, hierarchy).caches[1].misses, 10 * 768, 1e-6);
  hierarchy.levels[1].inclusion = POLLYUFC_INCLUSION_VICTIM;
  assert_near(estimate_on(&sweeps, run, hierarchy).caches[1].misses, 768, 1e-6);
}

static void a_fully_associative_cache_has_no_conflicts(void **state) {
  (void)state;
  struct run run = {.n = 1024, .m = 500, .ld = 1024};
  struct pollyufc_hierarchy hierarchy = example_caches("32K:512");
  assert_near(estimate_on(&columns, run, hierarchy).caches[0].misses, 1024.0 * 500 / 8, 0.02);
  run.m = 520;
  assert_near(estimate_on(&columns, run, hierarchy).caches[0].capacity, 1024.0 * 520 * 7 / 8, 0.01);
}

static void warm_arrays_miss_only_where_they_do_not_fit(void **state) {
  (void)state;
  const struct example_text copy = {RECTANGLE I_THEN_J "}", {"S[i,j] -> A[j]", "=S[i,j] -> B[j]"}};
  struct pollyufc_work work = estimate(&copy, (struct run){.n = 1, .m = 8000, .warm_arrays = 3});
  assert_near(work.caches[0].capacity, 2000, 1e-6);
  assert_true(work.caches[1].misses == 0 && work.caches[1].writebacks == 0);
  work = estimate(&copy, (struct run){.n = 1, .m = 8000, .warm_arrays = 2});
  assert_near(work.caches[1].misses, 1000, 1e-6);
}

static void each_thread_loads_shared_data_into_its_own_cache(void **state) {
  (void)state;
  const struct example_text rows = {RECTANGLE PARALLEL(I_THEN_J) "}",
                                    {"S[i,j] -> A[i,j]", "S[i,j] -> B[j]"}};
  struct pollyufc_work work = estimate(&rows, (struct run){16, 800, 800, 4, 0});
  assert_near(work.threads, 4, 1e-6);
  assert_near(work.caches[0].misses, 1600 + 4 * 100, 1e-6);
  assert_near(work.caches[1].misses, 1600 + 100, 1e-6);
  assert_near(estimate(&rows, (struct run){5, 800, 800, 4, 0}).threads, 2.5, 1e-6);
  assert_near(estimate(&rows, (struct run){2, 800, 800, 64, 0}).threads, 2, 1e-6);
}

static void private_caches_add_up_and_a_shared_one_does_not(void **state) {
  (void)state;
  const struct example_text divided = {RECTANGLE "{schedule: '[{S[i,j] -> [i]}]', child: " PARALLEL(
                                           "{schedule: '[{S[i,j] -> [j]}]'}") "}}",
                                       {"=S[i,j] -> A[j]"}};
  assert_near(estimate(&divided, (struct run){10, 12000, 0, 1, 0}).caches[0].misses, 15000, 1e-6);
  assert_near(estimate(&divided, (struct run){10, 12000, 0, 4, 0}).caches[0].misses, 1500, 0.05);

  const struct example_text repeated_rows = {
      "{domain: '${S[i,t,j] : 0 <= i < n and 0 <= t < 10 and 0 <= j < m}', child: " PARALLEL(
          "{schedule: '[{S[i,t,j] -> [i]}, {S[i,t,j] -> [t]}, {S[i,t,j] -> [j]}]'}") "}",
      {"S[i,t,j] -> A[i,j]"}};
  struct run run = {8, L2_DOUBLES / 2, L2_DOUBLES / 2, 1, 0};
  assert_near(estimate(&repeated_rows, run).caches[1].misses, 8 * 8192, 1e-6);
  run.threads = 4;
  assert_near(estimate(&repeated_rows, run).caches[1].misses, 10 * 8 * 8192, 1e-3);
}

static void a_shared_cache_fetches_a_common_stream_once_for_the_team(void **state) {
  (void)state;
  const struct example_text common = {RECTANGLE PARALLEL(I_THEN_J) "}", {"S[i,j] -> B[j]"}};
  struct pollyufc_work work = estimate(&common, (struct run){400, 2 * L2_DOUBLES, 0, 4, 0});
  assert_near(work.caches[0].misses, 400 * 32768, 1e-6);
  assert_near(work.caches[1].misses, 100 * 32768, 0.01);
}

static void threads_bring_no_more_lines_than_an_array_has(void **state) {
  (void)state;
  const struct example_text windows = {RECTANGLE PARALLEL(I_THEN_J) "}", {"S[i,j] -> A[8i + j]"}};
  struct pollyufc_work work = estimate(&windows, (struct run){400, L2_DOUBLES / 2, 0, 4, 0});
  assert_near(work.caches[1].misses, 8192 + 399, 1e-6);
}

static void a_triangle_is_shared_unevenly(void **state) {
  (void)state;
  const struct example_text triangle = {
      "{domain: '${S[i,j] : 0 <= j <= i < n}', child: " PARALLEL(I_THEN_J) "}",
      {"S[i,j] -> A[i,j]"}};
  assert_near(estimate(&triangle, (struct run){4000, 0, 4000, 4, 0}).threads, 16.0 / 7, 0.01);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_sweep_hits_exactly_while_it_fits),
      cmocka_unit_test(a_sweep_back_finds_the_end_still_there),
      cmocka_unit_test(a_difference_of_counters_stays_within_its_bounds),
      cmocka_unit_test(columns_of_power_of_two_rows_conflict),
      cmocka_unit_test(large_arrays_meet_in_the_same_sets),
      cmocka_unit_test(a_column_below_the_diagonal_is_a_column),
      cmocka_unit_test(tiles_of_a_sum_of_counters_are_square),
      cmocka_unit_test(a_stencil_loads_each_row_once_while_three_fit),
      cmocka_unit_test(hashing_removes_those_conflicts_and_blurs_the_capacity),
      cmocka_unit_test(a_victim_cache_adds_to_the_level_above),
      cmocka_unit_test(a_fully_associative_cache_has_no_conflicts),
      cmocka_unit_test(warm_arrays_miss_only_where_they_do_not_fit),
      cmocka_unit_test(each_thread_loads_shared_data_into_its_own_cache),
      cmocka_unit_test(private_caches_add_up_and_a_shared_one_does_not),
      cmocka_unit_test(a_shared_cache_fetches_a_common_stream_once_for_the_team),
      cmocka_unit_test(threads_bring_no_more_lines_than_an_array_has),
      cmocka_unit_test(a_triangle_is_shared_unevenly),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
