/* Instances against closed forms, and what the analysis does with awkward input. */
#include "example.h"

#include <isl/options.h>
#include <stdlib.h>
#include <string.h>

#define TILED_IJK                                                                                  \
  "child: {schedule: '[{S[i,j,k] -> [floor(i/32)]}, {S[i,j,k] -> [floor(j/32)]},"                  \
  "{S[i,j,k] -> [floor(k/32)]}, {S[i,j,k] -> [i mod 32]}, {S[i,j,k] -> [j mod 32]},"               \
  "{S[i,j,k] -> [k mod 32]}]'}"

static const struct example_text product = {
    "{domain: '${S[i,j,k] : 0 <= i,j < n and 0 <= k < m}', " TILED_IJK "}",
    {"S[i,j,k] -> A[i,k]", "S[i,j,k] -> B[k,j]", "S[i,j,k] -> C[i,j]", "=S[i,j,k] -> C[i,j]"}};

static const struct example_text elimination = {
    "{domain: '${S[i,j,k] : 0 <= k < i < n and k < j < n}', " TILED_IJK "}",
    {"S[i,j,k] -> A[i,k]", "S[i,j,k] -> A[k,j]", "=S[i,j,k] -> A[i,j]"}};

static struct pollyufc_work estimate(const struct pollyufc_summary *summary, int64_t n, int64_t m) {
  const int64_t sizes[] = {n, m, n};
  struct pollyufc_work work =
      example_estimate(summary, (struct pollyufc_execution){.sizes = sizes, .threads = 1},
                       example_caches("32K:8,1M:16"));
  assert_true(pollyufc_traffic_bound_operations(summary, sizes) >= work.flops + work.accesses);
  return work;
}

static struct pollyufc_work estimate_text(const struct example_text *text, int64_t n, int64_t m) {
  struct pollyufc_summary *summary = example_summary(text);
  struct pollyufc_work work = estimate(summary, n, m);
  pollyufc_summary_free(summary);
  return work;
}

static uint64_t count(const char *domain, int64_t n, int64_t m) {
  char schedule[256];
  snprintf(schedule, sizeof schedule, "{domain: '${%s}'}", domain);
  return (uint64_t)estimate_text(&(struct example_text){.schedule = schedule}, n, m).instances;
}

static void tiled_nests_have_their_closed_forms(void **state) {
  (void)state;
  for (int64_t n = 1; n < 200000; n = 3 * n + 1) {
    assert_int_equal(estimate_text(&product, n, 77).flops, n * n * 77);
    assert_int_equal(estimate_text(&elimination, n, 0).flops, (n - 1) * n * (2 * n - 1) / 6);
  }
}

static void slanted_domains_have_their_closed_forms(void **state) {
  (void)state;
  int64_t n = 2001;
  int64_t m = 70;
  assert_int_equal(count("S[]", n, m), 1);
  assert_int_equal(count("S[i,j,k] : 0 <= j <= i < n and 0 <= k < m", n, m), m * n * (n + 1) / 2);
  assert_int_equal(count("S[i,j,k] : 0 <= k < j < i < n", n, m), n * (n - 1) * (n - 2) / 6);
  assert_int_equal(count("S[i,j,k,l] : 0 <= l < k < j < i < n", n, m),
                   n * (n - 1) * (n - 2) * (n - 3) / 24);
  assert_int_equal(count("S[i,j] : 0 <= i,j < n and i - m <= j <= i + m", n, m),
                   n * (2 * m + 1) - m * (m + 1));
  assert_int_equal(count("S[i,j] : 0 <= i + j < n and 0 <= i - j < n", n, m), (n * n + 1) / 2);
  assert_int_equal(count("S[i] : 0 <= i < n and i mod 3 = 1", n, m), 667);
  assert_int_equal(count("S[i,j] : 0 <= i < n and 0 <= 4j < i", n, m), 501000);
  assert_int_equal(count("S[i,j] : 0 <= i,j < n and (i < m or j < m)", n, m), 2 * n * m - m * m);
  assert_int_equal(count("S[i] : 0 <= i < n and m = 1", n, m), 0);
}

static void partial_accesses_count_where_they_happen(void **state) {
  (void)state;
  const struct example_text clamped = {"{domain: '${S[i] : 0 <= i < n}',"
                                       "child: {schedule: '[{S[i] -> [i]}]'}}",
                                       {"S[i] -> A[min(i, m - 1)]", "=S[i] -> B[i] : i < m"}};
  struct pollyufc_work work = estimate_text(&clamped, 8000, 800);
  assert_int_equal(work.flops, 8000);
  assert_int_equal(work.accesses, 8800);
  assert_int_equal(work.caches[1].misses, 200);
}

static void copies_of_an_extension_run_for_each_outer_iteration(void **state) {
  (void)state;
  const struct example_text packed = {
      "{domain: '${S[i,j] : 0 <= i < n and 0 <= j < m}', child: {"
      "schedule: '$[{S[i,j] -> [floor(j/64)]}]', child: {"
      "extension: '${[t] -> T[j] : 0 <= j < m and 64t <= j < 64t + 64}', child: {sequence: ["
      "{filter: '{T[j]}'},"
      "{filter: '{S[i,j]}', child: {schedule: '[{S[i,j] -> [i]}, {S[i,j] -> [j]}]'}}]}}}}",
      {"T[j] -> A[j]", "=T[j] -> B[j mod 64]", "S[i,j] -> B[j mod 64]"}};
  struct pollyufc_work work = estimate_text(&packed, 10, 100000);
  assert_int_equal(work.instances, 11 * 100000);
  assert_int_equal(work.caches[0].misses, 100000 / 8 + 8);
}

static void loop_entries_follow_the_innermost_loop(void **state) {
  (void)state;
  assert_int_equal(estimate_text(&product, 64, 128).loop_entries, 64 * 64 * 4);
}

static void bad_sizes_give_nothing_or_saturate(void **state) {
  (void)state;
  static const int64_t sizes[] = {INT64_MIN, -1, 0, 1, INT32_MAX, INT64_C(1) << 45, INT64_MAX};
  for (unsigned i = 0; i < sizeof sizes / sizeof *sizes; i++)
    for (unsigned k = 0; k < sizeof sizes / sizeof *sizes; k++) {
      struct pollyufc_work work = estimate_text(&product, sizes[i], sizes[k]);
      bool is_empty = sizes[i] <= 0 || sizes[k] <= 0;
      double least = fmin((double)sizes[i], 1e12);
      assert_true(is_empty ? work.flops == 0 : work.flops >= least * least);
      assert_true(is_empty ? work.caches[1].misses == 0
                           : work.caches[1].misses >= least * least / 8);
      assert_true(isfinite(work.flops + work.caches[0].misses + work.caches[0].writebacks));
      assert_true(isfinite(estimate_text(&elimination, sizes[i], 0).caches[1].misses));
    }
}

static void past_the_quota_the_summary_is_coarse(void **state) {
  (void)state;
  struct example example;
  example_create(&example, &elimination);
  isl_ctx_set_max_operations(example.ctx, 12345678);
  isl_options_set_on_error(example.ctx, ISL_ON_ERROR_ABORT);
  bool is_coarse = true;
  for (unsigned long quota = 0; is_coarse; quota += 7) {
    struct pollyufc_summary *summary = example_summarize(&example, quota);
    is_coarse = pollyufc_summary_is_coarse(summary);
    assert_true(is_coarse || quota > 0);
    struct pollyufc_work work = estimate(summary, 40, 0);
    assert_int_equal(work.flops, 39 * 40 * 79 / 6);
    assert_near(work.caches[1].misses, 40.0 * 40 / 8, 0.02);
    pollyufc_summary_free(summary);
  }
  assert_int_equal(isl_ctx_get_max_operations(example.ctx), 12345678);
  assert_int_equal(isl_options_get_on_error(example.ctx), ISL_ON_ERROR_ABORT);
  example_destroy(&example);
}

static void an_access_that_is_no_function_makes_it_coarse(void **state) {
  (void)state;
  struct example example;
  example_create(&example, &(struct example_text){"{domain: '${S[i] : 0 <= i < n}'}",
                                                  {"S[i] -> A[k]", "=S[i] -> B[i]"}});
  struct pollyufc_summary *summary = example_summarize(&example, pollyufc_analysis_default_quota());
  assert_true(pollyufc_summary_is_coarse(summary));
  assert_int_equal(estimate(summary, 800, 0).caches[0].misses, 100);
  pollyufc_summary_free(summary);
  example_destroy(&example);
}

static void reuse_pairs_print_as_relations(void **state) {
  (void)state;
  struct example example;
  example_create(&example, &(struct example_text){"{domain: '{S[i] : 0 <= i < 4}',"
                                                  "child: {schedule: '[{S[i] -> [i]}]'}}",
                                                  {"S[i] -> A[4i]"}});
  char *text = pollyufc_nest_describe_reuse(&example.nest, 64, pollyufc_analysis_default_quota());
  assert_memory_equal(text, "A: ", 3);
  *strchr(text, '\n') = '\0';
  isl_map *printed = isl_map_read_from_str(example.ctx, text + 3);
  isl_map *expected = isl_map_read_from_str(example.ctx, "{S[0] -> S[1]; S[2] -> S[3]}");
  assert_int_equal(isl_map_is_equal(printed, expected), isl_bool_true);
  isl_map_free(printed);
  isl_map_free(expected);
  free(text);
  text = pollyufc_nest_describe_reuse(&example.nest, 64, 10);
  assert_non_null(strstr(text, "A: not derived within the quota"));
  free(text);
  example_destroy(&example);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(tiled_nests_have_their_closed_forms),
      cmocka_unit_test(slanted_domains_have_their_closed_forms),
      cmocka_unit_test(partial_accesses_count_where_they_happen),
      cmocka_unit_test(copies_of_an_extension_run_for_each_outer_iteration),
      cmocka_unit_test(loop_entries_follow_the_innermost_loop),
      cmocka_unit_test(bad_sizes_give_nothing_or_saturate),
      cmocka_unit_test(past_the_quota_the_summary_is_coarse),
      cmocka_unit_test(an_access_that_is_no_function_makes_it_coarse),
      cmocka_unit_test(reuse_pairs_print_as_relations),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
