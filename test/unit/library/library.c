/* The table of library routines, and the work of their calls. */
#include "model/library/estimate.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

static struct pollyufc_routine routine_get(const char *symbol) {
  struct pollyufc_routine routine;
  assert_true(pollyufc_routine_find(symbol, &routine));
  return routine;
}

static struct pollyufc_work work_get(const char *symbol, const int64_t *sizes, uint64_t warm) {
  struct pollyufc_routine routine = routine_get(symbol);
  struct pollyufc_hierarchy caches;
  struct pollyufc_error error;
  assert_true(pollyufc_hierarchy_parse("32K:8,256K:8,16M:16", &caches, &error));
  struct pollyufc_execution execution = {.sizes = sizes, .threads = 1, .warm_arrays = warm};
  return pollyufc_call_estimate(&routine, &execution, &caches);
}

static void symbols_give_the_type_and_the_interface(void **state) {
  (void)state;
  assert_string_equal(routine_get("cblas_dgemm").parameters, "LoomnkAdBdCd");
  assert_string_equal(routine_get("cblas_cgemm64_").parameters, "LoomnkaAdBdbCd");
  assert_string_equal(routine_get("LAPACKE_dgeqrf").parameters, "LmnCdp");
  assert_int_equal(routine_get("scipy_zherk_64_").element_bytes, 16);
  assert_int_equal(routine_get("idamax_64").interface, POLLYUFC_INTERFACE_FORTRAN_64);
  assert_int_equal(routine_get("mpi_recv_f08ts_").formula, POLLYUFC_FORMULA_MESSAGE);
  static const char *const others[] = {"", "_", "__", "dgemm", "dgem_", "PMPI_Send", "MPI_Init"};
  for (size_t i = 0; i < sizeof others / sizeof *others; i++)
    assert_false(pollyufc_routine_find(others[i], &(struct pollyufc_routine){0}));
}

static void flops_are_the_textbook_s(void **state) {
  (void)state;
  static const struct {
    const char *symbol;
    int64_t sizes[POLLYUFC_CALL_SIZES];
    double flops;
  } calls[] = {
      {"zaxpy_", {0, 100}, 800},         {"zdscal_", {0, 100}, 200},
      {"dznrm2_", {0, 100}, 400},        {"dgbmv_", {100, 100, 2, 3}, 1200},
      {"ssymv_", {0, 100}, 20000},       {"dsyrk_", {0, 99, 10}, 99000},
      {"cgemm_", {10, 20, 30}, 48000},   {"dtrmm_", {10, 20}, 2000},
      {"dgetrf_", {300, 300}, 18000000}, {"dpotrf_", {0, 300}, 9000000},
      {"dgeqrf_", {300, 300}, 36000000}, {"dgetrs_", {0, 100, 3}, 60000},
  };
  for (size_t i = 0; i < sizeof calls / sizeof *calls; i++)
    assert_int_equal(llround(work_get(calls[i].symbol, calls[i].sizes, 0).flops), calls[i].flops);
}

static void a_warm_array_misses_only_where_it_does_not_fit(void **state) {
  (void)state;
  const int64_t sizes[POLLYUFC_CALL_SIZES] = {0, 80000, 0, 0, 1, 1};
  struct pollyufc_work cold = work_get("daxpy_", sizes, 0), warm = work_get("daxpy_", sizes, 7);
  assert_int_equal(cold.caches[2].misses, 20000);
  assert_int_equal(cold.caches[2].writebacks, 10000);
  assert_int_equal(warm.caches[1].misses, 20000);
  assert_int_equal(warm.caches[2].misses + warm.caches[2].writebacks, 0);
}

static void an_unblocked_product_reads_a_factor_for_each_column(void **state) {
  (void)state;
  int64_t sizes[POLLYUFC_CALL_SIZES] = {4000, 4000, 4000};
  double blocked = work_get("dgemm_", sizes, 0).caches[2].misses;
  sizes[POLLYUFC_CALL_OPTIONS] = POLLYUFC_CALL_UNBLOCKED;
  assert_in_range(work_get("dgemm_", sizes, 0).caches[2].misses, 8e9, 8.01e9);
  assert_in_range(blocked, 3e7, 1e8);
}

/* Every formula, at every mix of empty, tiny and absurd sizes. */
static void figures_are_finite_at_any_sizes(void **state) {
  (void)state;
  static const char *const rows[] = {
#define ROUTINE(family, formula, parameters, ...) #__VA_ARGS__,
#include "model/library/routines.def"
#undef ROUTINE
  };
  static const int64_t extents[] = {0, 1, 1000, INT64_MAX};
  for (size_t row = 0; row < sizeof rows / sizeof *rows; row++) {
    char symbol[64];
    snprintf(symbol, sizeof symbol, "%.*s_", (int)strcspn(rows[row], ","), rows[row]);
    struct pollyufc_routine routine;
    if (!pollyufc_routine_find(symbol, &routine) || !pollyufc_routine_is_region(&routine))
      continue;
    for (unsigned mix = 0; mix < 256; mix++) {
      int64_t sizes[POLLYUFC_CALL_SIZES] = {[POLLYUFC_CALL_OPTIONS] = mix * 37 % 256};
      for (unsigned i = 0; i < POLLYUFC_CALL_OPTIONS; i++)
        sizes[i] = extents[mix >> 2 * (i % 4) & 3];
      struct pollyufc_work work = work_get(symbol, sizes, mix % 8);
      for (unsigned level = 0; level < 3; level++)
        if (!isfinite(work.flops + work.caches[level].misses) || work.flops < 0 ||
            work.caches[level].misses < 0)
          fail_msg("%s at mix %u", symbol, mix);
    }
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(symbols_give_the_type_and_the_interface),
      cmocka_unit_test(flops_are_the_textbook_s),
      cmocka_unit_test(a_warm_array_misses_only_where_it_does_not_fit),
      cmocka_unit_test(an_unblocked_product_reads_a_factor_for_each_column),
      cmocka_unit_test(figures_are_finite_at_any_sizes),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
