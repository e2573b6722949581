#include "model/traffic/traffic.h"

#include <setjmp.h>
#include <stddef.h>

#include <cmocka.h>
#include <math.h>
#include <string.h>

/* Version 1 of `for (i < n) for (j <= i) A[j][i] = ...`, with two flops and the outer loop
 * parallel. Compiled objects hold such bytes, so every later release must read these. */
/* clang-format off */
static const uint8_t triangle[] = {
    1, 0, 1, 1, 1, 1,           /* version, flags, sizes, arrays, statements, phases */
    2, 16, 1, 0, 16, 0,         /* A has the strides 8 n and 8 */
    2, 0, 0,                    /* the statement */
    1, 0, 1, 2, 2, 4, 4,        /* a piece with two variables and four constraints: */
    1, 0, 2, 0,                 /* i */
    2, 0, 1, 2, 2, 1,           /* -i + n - 1 */
    1, 1, 2, 0,                 /* j */
    2, 0, 2, 1, 1, 0,           /* i - j */
    0, 2,                       /* two loops: */
    1, 1, 1, 1, 0, 2, 0,        /* over i */
    0, 2, 1, 1, 1, 2, 0,        /* over j */
    1, 0, 8, 1,                 /* one write, at */
    1, 1, 2, 0,                 /* j */
    1, 0, 2, 0,                 /* i */
    0};

/* Version 2 of `for (i < n) for (j <= i) if (...) A[i][j] = B[map[...]]`, with rows behind pointers.
 * The sizes are the mean n, a locality and a share. */
static const uint8_t irregular[] = {
    2, 2, 1, 3, 2, 1, 1,        /* version, flags, means, sizes, arrays, statements, phases */
    2, 0, 7, 16, 0,             /* A */
    1, 16, 0,                   /* B */
    2, 0, 2, 2, 3, 0, 1,        /* the statement, under a sampled test and another */
    1, 0, 1, 2, 2, 4, 4,        /* the piece and its loops, as above */
    1, 0, 2, 0,  2, 0, 1, 2, 2, 1,  1, 1, 2, 0,  2, 0, 2, 1, 1, 0,
    0, 2,  1, 1, 1, 1, 0, 2, 0,  0, 2, 1, 1, 1, 2, 0,
    2, 0, 8, 1,                 /* a write, at */
    1, 0, 2, 0,  1, 1, 2, 0,    /* i and j */
    1, 8, 4, 3, 2, 0, 0,        /* and an indirect read */
    0};
/* clang-format on */

static struct pollyufc_work works[POLLYUFC_MAX_STATEMENTS];

static void estimate(const struct pollyufc_summary *summary, int64_t size, unsigned threads) {
  struct pollyufc_hierarchy hierarchy;
  struct pollyufc_error error;
  int64_t sizes[POLLYUFC_MAX_SIZES] = {size, size, size};
  assert_true(pollyufc_hierarchy_parse("32K:8,1M:16", &hierarchy, &error));
  assert_true(pollyufc_traffic_estimate(
      summary, &(struct pollyufc_execution){.sizes = sizes, .threads = threads}, &hierarchy,
      works));
  assert_true(isfinite(pollyufc_traffic_bound_operations(summary, sizes)));
}

static void version_1_reads(void **state) {
  (void)state;
  struct pollyufc_error error;
  struct pollyufc_summary *summary = pollyufc_summary_read(triangle, sizeof triangle, &error);
  assert_non_null(summary);
  estimate(summary, 1000, 1);
  assert_int_equal(works[0].flops, 1000 * 1001);
  assert_float_equal(works[0].caches[1].misses, 63000, 630);
  assert_int_equal(pollyufc_traffic_bound_operations(summary, &(int64_t){1000}), 3 * 1000 * 1000);
  pollyufc_summary_free(summary);
}

static void version_2_reads(void **state) {
  (void)state;
  struct pollyufc_error error;
  struct pollyufc_summary *summary = pollyufc_summary_read(irregular, sizeof irregular, &error);
  assert_non_null(summary);
  estimate(summary, 16000, 1);
  assert_int_equal(works[0].flops, 1000 * 1001 / 2);
  pollyufc_summary_free(summary);
}

static void a_newer_version_is_refused_by_name(void **state) {
  (void)state;
  struct pollyufc_error error;
  assert_null(pollyufc_summary_read((const uint8_t[]){7, 0}, 2, &error));
  assert_non_null(strstr(error.message, "version 7; this release reads 1 to 2"));
}

static void a_cut_summary_is_refused(void **state) {
  (void)state;
  struct pollyufc_error error;
  for (size_t length = 0; length < sizeof triangle; length++)
    assert_null(pollyufc_summary_read(triangle, length, &error));
}

static void check_damaged(const uint8_t *whole, size_t length) {
  static const uint8_t values[] = {0, 1, 2, 3, 127, 255};
  unsigned readable = 0;
  for (size_t i = 0; i < length * sizeof values; i++) {
    uint8_t bytes[sizeof irregular];
    memcpy(bytes, whole, length);
    bytes[i / sizeof values] = values[i % sizeof values];
    struct pollyufc_error error;
    struct pollyufc_summary *summary = pollyufc_summary_read(bytes, length, &error);
    if (!summary)
      continue;
    readable++;
    estimate(summary, i % 2 ? 500 : INT64_MAX, 4);
    double sum = works[0].flops + works[0].threads + works[0].caches[1].misses;
    assert_true(isfinite(sum) && sum >= 1);
    pollyufc_summary_free(summary);
  }
  assert_true(readable > length);
}

static void a_damaged_summary_is_refused_or_gives_finite_figures(void **state) {
  (void)state;
  check_damaged(triangle, sizeof triangle);
  check_damaged(irregular, sizeof irregular);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(version_1_reads),
      cmocka_unit_test(version_2_reads),
      cmocka_unit_test(a_newer_version_is_refused_by_name),
      cmocka_unit_test(a_cut_summary_is_refused),
      cmocka_unit_test(a_damaged_summary_is_refused_or_gives_finite_figures),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
